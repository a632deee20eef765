"""A database of release 1.0 stays whole and usable.

That release, commit f77f19c, wrote release-1.0/shaderstat.db.gz from the corpus beside it, and
printed shown.txt with `show`. Neither must ever be made again.
"""
import gzip
import json
import pathlib
import shutil

import pytest

RELEASE = pathlib.Path(__file__).with_name("release-1.0")
TABLES = ("runs", "run_properties", "programs", "shaders", "outcomes", "results", "measurements",
          "verdicts", "rule_firings", "listings")


@pytest.fixture(autouse=True)
def released(workplace):
    pathlib.Path("shaderstat.db").write_bytes(
        gzip.decompress((RELEASE / "shaderstat.db.gz").read_bytes()))
    shutil.copytree(RELEASE / "corpus", "corpus")


def test_it_opens_whole_and_reading_leaves_it_alone(real):
    contents = pathlib.Path("shaderstat.db").read_bytes()
    shown = "".join(real("show", run).stdout for run in ("before", "after", "wrong", "few"))
    assert shown == (RELEASE / "shown.txt").read_text()
    assert "2 WRONG" in real("list").stdout
    assert "WRONG: 2 " in real("compare", "after", "wrong", status=1).stdout
    assert "\n-" in real("diff", "before", "after", "FS SIMD8").stdout
    assert "iand" in real("show", "--ir", "after", "FS SIMD8").stdout
    assert "careless" in real("rules", "wrong").stdout
    assert "Max warps/SM helped:" in real("compare", "few", "many").stdout
    assert pathlib.Path("shaderstat.db").read_bytes() == contents


def test_it_takes_a_new_run_and_compares_with_it(real):
    rows = {table: set(real.query(f"SELECT * FROM {table}")) for table in TABLES}
    assert all(rows.values())
    assert real("run", "--name=new", "--check", "corpus").stdout.endswith("WRONG: 0\n")
    for table in TABLES:
        assert rows[table] <= set(real.query(f"SELECT * FROM {table}"))

    result = real("compare", "--format=json", "--fail-above=instructions=0", "before", "new")
    report, = json.loads(result.stdout)["comparisons"]
    assert (report["shared"], report["lost"], report["gained"]) == (3, [], [])
    assert report["measures"][0]["helped"]["count"] >= 2 and "glslang" not in result.stderr
    text = real("compare", "after", "new").stdout
    mention, = (line for line in text.splitlines() if "peak registers" in line)
    assert mention == ("3 shaders left out of peak registers, weighted cycles, which 'after' does "
                       "not measure")
    assert "different source" not in text and "\nglslang: " in real("show", "new").stdout
    assert real.query("SELECT effect FROM changes WHERE before_run = 'few' AND "
                      "after_run = 'many'") == [("helped",)]
