"""The back end's pass table as genc shows it, and the machine IR's text over shaders/."""
import re
import subprocess

import pytest

OPTIONAL = ["coalesce", "reduce_pressure", "schedule", "halts", "predicate_accesses",
            "pair_moves"]
HEADING = re.compile(r"^# (\w+ SIMD\d+) (after|unchanged by) (\w+)$", re.M)
LOGGED = re.compile(r" - (\w+ SIMD\d+) shader: .* (\d+):\d+ spills")


@pytest.fixture
def genc(build, root):
    def run(*arguments, files="*/*.shader_test"):
        paths = sorted((root / "shaders").glob(files))
        done = subprocess.run([build / "genc", *arguments, *paths], capture_output=True, text=True,
                              timeout=600)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout
    return run


@pytest.mark.parametrize("registers", [128, 32])
def test_the_text_after_every_pass_compiles_to_the_same_code(genc, registers):
    """validate=2 goes on from the parsed text each time, and refuses one that prints otherwise."""
    options = "--dump", "asm", "--option", f"registers={registers}"
    plain = genc(*options)
    assert "EOT" in plain and genc(*options, "--option", "validate=2") == plain


@pytest.mark.parametrize("name", OPTIONAL)
def test_skipping_a_pass_changes_the_code_and_keeps_it_right(genc, name):
    options = "--option", "registers=64", "--option", "validate=1", "--dump", "asm"
    files = "[apk]*/[b-l]*.shader_test"
    assert genc(*options, "--skip", name, files=files) != genc(*options, files=files)
    assert "WRONG" not in genc(*options, "--skip", name, "--check", files=files)


def test_the_required_passes_cannot_be_skipped(build):
    for name in "select", "join_phis", "spill", "allocate", "expand_sends", "layout", "workarounds":
        done = subprocess.run([build / "genc", "--skip", name, "--worker"], capture_output=True,
                              text=True, stdin=subprocess.DEVNULL, timeout=60)
        assert done.returncode == 2 and f"cannot do without the pass '{name}'" in done.stderr


@pytest.mark.parametrize("registers", [128, 32])
def test_only_what_is_kept_is_dumped(genc, registers):
    text = genc("--dump", "select", "--dump", "spill", "--option", f"registers={registers}",
                files="[as]*/*.shader_test")
    logged = LOGGED.findall(text)
    assert [(shader, name) for shader, _, name in HEADING.findall(text)] == \
        [(shader, name) for shader, _ in logged for name in ("select", "spill")]
    assert len(re.findall(r"^machine ", text, re.M)) == 2 * len(logged)
    assert registers == 128 or " after spill\n" in text


def test_all_names_each_pass_and_lists_those_that_changed_something(genc):
    names = re.findall(r"^pass (\w+):", genc("--list"), re.M)
    text = genc("--dump", "all", files="pocket/text.shader_test")
    headings = HEADING.findall(text)
    assert [name for shader, _, name in headings if shader == "FS SIMD16"] == \
        names[names.index("select"):]
    assert text.count("\nmachine ") == [how for _, how, _ in headings].count("after")
