"""`run` takes the report's options, and refuses a mistake in them before it compiles anything."""
import json
import os
import pathlib
import re

import pytest

# Prints the same measures for each file, and one more for a file that says so.
COMPILER = """for file; do
    echo "$file" >>"$TRACE"
    echo "$file - FS shader: 3 inst, 7 bubbles$(grep -q rare "$file" && echo ', 1 hiccups')"
done
"""


def test_run_has_every_option_of_a_report(fake):
    def options(command):
        return set(re.findall(r"(?<=\s)--?[A-Za-z][a-z-]*", "\n".join(
            line for line in fake(command, "--help").stdout.splitlines() if line[:3] == "  -")))

    assert {"-S", "--output", "--split"} < options("series") < options("run")


def test_a_report_of_one_stage_goes_to_a_file(real, root):
    result = real("run", "--without=algebraic", "-S", "VS", "-o", "out", "--format", "json",
                  root / "shaders/arena")
    text = pathlib.Path("out").read_text()
    assert json.loads(text) and " VS " in text and " FS " not in text and not result.stdout


@pytest.mark.parametrize("words, message", [
    (["--format", "nonsense"], "invalid choice: 'nonsense'"),
    (["--derive=cost"], "is not like cost="),
    (["-o", "absent/report"], "cannot write absent/report"),
    (["-o", "corpus"], "Is a directory"),
    (["-o", "corpus/a.shader_test"], "overwrite the shader"),
    (["-o", "shaderstat.db"], "overwrite the database"),
    (["-o", "both", "--log", "./both"], "two outputs"),
])
def test_a_mistake_leaves_nothing_behind(fake, corpus, trace, words, message):
    corpus(a=1)
    files = sorted(os.listdir())
    assert message in fake("run", "--without=busy", *words, "corpus", status=2).stderr
    assert not trace() and sorted(os.listdir()) == files


@pytest.mark.parametrize("option, message", [
    ("--fail-above=speed=1", "'speed'; the known ones are: instructions"),
    ("-mspeed", "'speed'"), ("-mmax waves", "'max waves'"), ("--derive=cost=2*speed", "'speed'"),
    ("--higher-is-better=speed", "'speed'"), ("--derive=cost=2*(", "expected"),
    ("-SFX", "no shader has the stage 'FX'"), ("-SFS SIMD61", "no shader has the stage"),
])
def test_a_name_that_genc_lacks_is_refused_before_any_run(real, root, option, message):
    result = real("run", "--without=algebraic", option, root / "shaders/arena", status=2)
    assert message in result.stderr and not real.query("SELECT * FROM runs")


@pytest.fixture
def other(repository, corpus, trace):
    """The options for a compiler that is not ours, with a corpus of 40 files."""
    corpus({f"p{number:02}": 1 for number in range(40)})
    (repository.path / "compile.sh").write_text(COMPILER)
    repository.history(2, {})
    return *repository.options, "--compiler=sh compile.sh"


@pytest.mark.parametrize("words", [
    ["run", "--against=HEAD", "-mbubles"], ["run", "--against=HEAD~..", "--fail-above=bubles=0"],
    ["bisect", "--db=shaderstat.db", "--measure=bubles", "HEAD~", "HEAD"]])
def test_another_compilers_measures_are_learnt_from_a_sample(fake, other, trace, words):
    assert "known ones are: instructions, bubbles" in fake(*words, *other, "corpus",
                                                           status=2).stderr
    assert len(trace()) < 20 and not fake.query("SELECT * FROM runs")


def test_a_sample_with_uneven_measures_refuses_none(fake, other, corpus, repository):
    corpus(p00="rare", p01="rarer")
    script = repository.path / "compile.sh"
    script.write_text(COMPILER.replace("hiccups')", "hiccups'; grep -q rarer \"$file\" && "
                                       "echo ', 2 sneezes')").replace("echo ',", "printf ',"))
    repository.commit()
    report = fake("run", "--against=HEAD", "-mbubbles,sneezes", *other, "corpus")
    assert "total sneezes" in report.stdout
