"""`run --only-changed`, and reports on the runs that it makes."""
import json
import os

import pytest

GATE = "--fail-above=instructions=0"


@pytest.fixture(autouse=True)
def two_runs(fake, corpus):
    corpus({"app/grows": 1, "app/shrinks": 5, "other/same": 1, "other/archive": ":a 1\n:b 2"})
    fake("run", "--name=a", "corpus")
    corpus({"app/grows": 2, "app/shrinks": 4})
    fake("run", "--name=b", "corpus")


def check_left_out(fake, part, shaders=6):
    for names in ("b", part), (part, "b"):
        result = fake("compare", GATE, "--format=json", *names)
        report, = json.loads(result.stdout)["comparisons"]
        assert (report["lost"], report["gained"], result.stderr) == ([], [], "")
        assert [(note["kind"], len(note["items"])) for note in report["notes"]] == [
            ("left_out", shaders)]


def test_what_was_never_asked_for_is_not_lost(fake):
    fake("run", "--name=c", "--log=c.log", "--only-changed", "a", "b")
    assert fake("compare", "b", "c").stdout.endswith("\n6 shaders left out by --only-changed\n")
    assert "left out: 2 files" in fake("show", "c").stdout
    for name in "exported.log", "exported.csv":
        fake("export", "-o", name, "c")
    fake("import", "--name=imported", "exported.csv")
    for part in "c", "c.log", "exported.log", "exported.csv", "imported":
        check_left_out(fake, part)
    assert "grows" in fake("compare", GATE, "a", "c", status=1).stderr


def test_shards_of_it_merge(fake):
    for index in 1, 2, 3:
        fake("merge", f"--db={index}.db", "shaderstat.db")
        fake("run", f"--db={index}.db", "--name=c", f"--shard={index}/3", "--only-changed", *"ab")
        fake("remove", f"--db={index}.db", "a", "b")
    fake("merge", "1.db", "2.db", "3.db")
    check_left_out(fake, "c")


def test_what_was_asked_for_is_still_judged(fake, corpus):
    corpus({"app/grows": "2 narrow"})
    os.remove("corpus/app/shrinks.shader_test")
    assert "no longer in" in fake("run", "--name=c", "--only-changed", "a", "b").stderr
    errors = fake("compare", GATE, "b", "c", status=1).stderr
    assert "1 shader LOST:\n    corpus/app/grows.shader_test FS SIMD16\n" in errors
    assert "1 program that 'c' lacks:\n    corpus/app/shrinks.shader_test\n" in errors


def test_a_named_run_is_made_though_nothing_differs(fake):
    result = fake("run", "--name=c", "--log=c.log", "--only-changed", "b", "b")
    assert result.stdout.startswith("nothing differs")
    for part in "c", "c.log":
        check_left_out(fake, part, shaders=10)


def test_nothing_differs_is_never_a_guess(fake):
    fake("run", "--name=elsewhere", "corpus/app")
    assert "share no program" in fake("run", "--only-changed", "a", "elsewhere", status=2).stderr
    for name in "grows", "shrinks":
        os.remove(f"corpus/app/{name}.shader_test")
    assert "none of the files" in fake("run", "--only-changed", "a", "b", status=2).stderr


def compiled_by(fake, name):
    return {path.partition(".")[0] for path in fake.costs(name)}


def test_a_new_program_is_a_change(fake, corpus):
    corpus({"other/new": "1 wrong"})
    os.remove("corpus/other/same.shader_test")
    fake("run", "--name=c", "corpus")
    result = fake("run", "--name=d", "--check", "--only-changed", "b", "c", status=1)
    assert compiled_by(fake, "d") == {"other/new"} and "no longer" not in result.stderr


def test_what_was_left_out_before_is_not_new(fake):
    fake("run", "--name=c", "--only-changed", "a", "b")
    assert fake("run", "--only-changed", "c", "b").stdout.startswith("nothing differs")


@pytest.mark.parametrize("runs", ["b", "ab"])
def test_what_an_unfinished_run_did_not_reach_is_not_left_out(fake, runs):
    for name in runs:
        fake.query(f"UPDATE runs SET finished = 0 WHERE name = '{name}'")
        fake.query(f"DELETE FROM outcomes WHERE run = (SELECT id FROM runs WHERE name = '{name}') "
                   "AND program = (SELECT id FROM programs WHERE path GLOB '*same*')")
    fake("run", "--name=c", "--only-changed", "a", "b")
    assert compiled_by(fake, "c") == {"app/grows", "app/shrinks", "other/same"}
