"""-D, -I, --constant and --vary on the command line, and as part of a run's identity."""
import pathlib
import re
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest

from reports.program_inputs import ProgramInput, program_input

VARY = "--vary=B=10,1", "--vary=A=100,200"
COSTS = {f"x.shader_test:A={a}:B={b}": 5 + a + b for a in (100, 200) for b in (1, 10)}
LOOP = """#version 450
layout(constant_id = 3) const int ROUNDS = 1;
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 colour;
void main() {
    colour = position;
    for (int i = 0; i < ROUNDS; i++)
        colour = sin(colour);
#ifdef GLOW
    colour = exp(colour * float(GLOW));
#endif
}
"""


def test_each_permutation_is_a_program_named_in_order_of_macro(fake, corpus):
    corpus(x="5 A B C")
    fake("run", "--name=one", "--log=one.log", *VARY, "corpus/x.shader_test")
    assert fake.costs("one") == COSTS
    assert "\ncorpus/x.shader_test:A=200:B=10 - FS" in pathlib.Path("one.log").read_text()
    fake("run", "--name=two", "--vary=A=200,100", "--vary=B=1,10", "corpus")
    assert "differ" not in fake("compare", "one", "two").stderr
    fake("run", "--name=three", *VARY, "-DC=1000", "corpus")
    assert fake.costs("three") == {name: cost + 1000 for name, cost in COSTS.items()}
    assert re.search("differ in options: .* -> .*-DC=1000", fake("compare", "two", "three").stderr)
    fake("export", "one", "-o", "one.csv")
    fake("import", "--name=back", "one.csv")
    assert fake.costs("back") == COSTS


def test_values_that_are_undefined_or_hold_punctuation(fake, corpus):
    corpus(x="5 A B")
    fake("run", "--name=run", "--vary=A", "--vary=B=f(1, 2),1/2", "corpus")
    assert fake.costs("run") == {f"x.shader_test:A={a}:B={b}": 5 + (a == "1")
                                 for a in ("undefined", "1") for b in ("f(1,%202)", "1%2F2")}


def test_a_stored_run_says_how_to_compile_each_program_again(fake, corpus, tmp_path):
    corpus(x=":one 5 A")
    pathlib.Path("my includes").mkdir()
    fake("run", "-Imy includes", '--vary=A="a/b",2', "corpus")
    assert fake.query("SELECT options FROM runs") == [('-I../my includes\n--vary=A="a/b",2',)]
    with closing(sqlite3.connect("shaderstat.db")) as connection:
        assert program_input(connection, 1, 'x.shader_test:A="a%2Fb":one') == ProgramInput(
            f"{tmp_path}/corpus/x.shader_test", ['-DA="a/b"', f"-I{tmp_path}/my includes"], ":one")


@pytest.mark.parametrize("options, message", [
    (["--vary=A=1,2,1"], "A has the value '1' twice"),
    (["--vary=A=,1"], "a value is empty; to leave the macro undefined"),
    (["--vary=A=f(1,2"], "parentheses"),
    (["--vary=A B=1"], "cannot vary 'A B'"),
    (["--vary=A=1", "--vary=A=2"], "names A twice"),
    (["--vary=A=1,2", "-DA"], "both by -D and by --vary"),
    (["--constant=3=1", "--vary=3=1,2"], "both by --constant and by --vary"),
    (["--vary=3=1,many"], "not a number"),
    ([f"--vary=M{each}" for each in range(13)], "8192 permutations"),
    (["-Inowhere"], "-I nowhere: there is no such folder"),
    (["--constant=4=1"], "constant 4, which no shader has"),
])
def test_mistakes_are_refused_before_any_work(fake, options, message):
    pathlib.Path("a.frag").write_text(LOOP)
    assert message in fake("run", *options, "a.frag", status=2).stderr
    assert not pathlib.Path("shaderstat.db").exists()


def test_all_files_together_have_a_limit_too(fake, corpus):
    corpus({f"x{each}": 1 for each in range(65)})
    vary = [f"--vary=M{each}" for each in range(12)]
    assert "266240 permutations" in fake("run", *vary, "corpus", status=2).stderr


def test_macros_that_can_do_nothing_are_reported(fake, corpus):
    corpus(x="5 SHADOWS")
    pathlib.Path("corpus/y.spv").write_text("7\n")
    errors = fake("run", "--name=run", "--vary=SHADOW=1,2", "-DSHADOWS=0", "corpus").stderr
    assert "macro SHADOW, which no shader mentions" in errors and "SHADOWS" not in errors
    assert "SPIR-V has no macros" in errors
    assert fake.costs("run") == {"x.shader_test:SHADOW=1": 6, "x.shader_test:SHADOW=2": 7,
                                 "y.spv": 7}
    assert "all SPIR-V" in fake("run", "-DA", "corpus/y.spv", status=2).stderr


def test_a_constant_is_looked_for_in_spirv_but_not_in_an_archive(fake):
    spec_id_5 = [0x07230203, 0x10000, 0, 9, 0, 4 << 16 | 71, 8, 1, 5]
    pathlib.Path("a.spv").write_bytes(struct.pack("<9I", *spec_id_5))
    assert "constant 8, which" in fake("run", "--constant=5=1", "--constant=8=1", "a.spv",
                                       status=2).stderr
    pathlib.Path("a.foz").write_text(":p 1\n")
    assert "is not searched" in fake("run", "--name=run", "--vary=8=1,2", "a.foz").stderr
    assert set(fake.costs("run")) == {"a.foz:8=1:p", "a.foz:8=2:p"}


def test_a_crash_costs_one_permutation(fake, corpus):
    corpus(x="5 A B -DA=2?crash")
    errors = fake("run", "--name=run", "-j1", "--vary=A=1,2,3", "corpus", status=1).stderr
    assert "crashed: corpus/x.shader_test:A=2: " in errors
    assert fake.costs("run") == {"x.shader_test:A=1": 6, "x.shader_test:A=3": 8}


def test_shards_share_a_files_permutations_and_must_agree(fake, corpus):
    corpus(x="5 A B C")
    for shard in 1, 2:
        fake("run", "--name=run", f"--db={shard}.db", f"--shard={shard}/2", *VARY, "corpus")
        assert len(fake.costs("run", f"{shard}.db")) == 2
    fake("run", "--name=run", "--db=other.db", "--shard=2/2", *VARY, "-DC", "corpus")
    assert "options" in fake("merge", "1.db", "other.db", status=2).stderr
    fake("merge", "1.db", "2.db")
    assert fake.costs("run") == COSTS
    assert fake.query("SELECT count(*) FROM run_properties WHERE key GLOB 'settings *'") == [(4,)]


def test_resuming_recalls_the_settings_and_refuses_others(fake, corpus, trace):
    corpus(x="5 A B C")
    fake("run", "--name=run", *VARY, "corpus")
    fake.query("UPDATE runs SET finished = 0")
    last = "SELECT id FROM programs WHERE path = 'x.shader_test:A=100:B=1'"
    fake.query(f"DELETE FROM outcomes WHERE program = ({last})")
    for table in "results", "measurements":
        fake.query(f"DELETE FROM {table} WHERE shader IN "
                   f"(SELECT id FROM shaders WHERE program = ({last}))")
    trace()
    assert "other options" in fake("run", "--resume", *VARY, "-DC", status=2).stderr
    fake("run", "--resume")
    assert trace() == ["x"] and fake.costs("run") == COSTS


def test_only_changed_takes_just_the_permutations_that_differ(fake, corpus):
    corpus(x="5 A B")
    fake("run", "--name=before", *VARY, "corpus")
    corpus(x="5 A B -DB=10?3")
    fake("run", "--name=after", *VARY, "corpus")
    fake("run", "--name=third", "--only-changed", "before", "after")
    assert fake.costs("third") == {"x.shader_test:A=100:B=10": 118, "x.shader_test:A=200:B=10": 218}
    assert "LOST:   0" in fake("compare", "after", "third").stdout


def test_a_baseline_is_kept_for_each_setting(fake, corpus, repository, trace):
    corpus(x="5 A")
    repository.commit()
    for value, compiled in ("1", 2), ("1", 1), ("2", 2):
        fake("run", *repository.options, "--against=HEAD", f"-DA={value}", "corpus")
        assert len(trace()) == compiled


def test_bisect_names_the_permutation(fake, corpus, repository):
    corpus(x="5 A")
    commits = repository.history(3, {1: {"x": "-DA=2?9"}})
    found = fake("bisect", *repository.options, "--vary=A=1,2", commits[0], commits[2], "corpus")
    assert f"first bad commit: {commits[1]}" in found.stdout
    assert "x.shader_test:A=2" in found.stdout and "A=1" not in found.stdout


def test_a_worker_that_would_ignore_settings_is_refused(fake, corpus):
    corpus(x="5 A")
    fake("run", "--env=OLD=1", "corpus")
    assert "too old to take -DA=1" in fake("run", "--env=OLD=1", "-DA", "corpus", status=2).stderr


def test_genc_gives_the_same_by_itself_as_through_the_harness(real, build):
    pathlib.Path("a.frag").write_text(LOOP)
    options = "--vary=GLOW", "--vary=3=1,2", "a.frag"
    real("run", "--name=run", "--log=run.log", *options)
    costs = real.costs("run")
    assert (costs["a.frag:3=1:GLOW=undefined"] + 4 == costs["a.frag:3=2:GLOW=undefined"]
            < costs["a.frag:3=2:GLOW=1"])
    alone = subprocess.check_output([build / "genc", *options], text=True)
    assert sorted(alone.splitlines()) == sorted(pathlib.Path("run.log").read_text().splitlines())
    real("run", "--name=fixed", "-DGLOW", "--constant=3=2", "a.frag")
    assert real.costs("fixed") == {"a.frag": costs["a.frag:3=2:GLOW=1"]}
