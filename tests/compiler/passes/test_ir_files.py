"""`genc FILE.ir`: dumps compile to the same code, and hand-written IR is checked and compiled."""
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

LOG_NAME = re.compile(r"(?m)^.*(?= - \w+ SIMD\d+ shader: )")
WRITTEN = """# Twice the input.
shader FS
%centre = barycentric pixel
%u = interpolate 20.x, %centre
%two = fadd 1.0, 1.0
%negated = fneg %u
%again = fneg %negated
%twice = fmul %two, %again
output 0.x, %twice
"""


@pytest.fixture
def genc(build, tmp_path):
    def run(*arguments, text=None):
        if text is not None:
            (tmp_path / "a.ir").write_text(text)
            arguments += ("a.ir",)
        return subprocess.run([build / "genc", *arguments], cwd=tmp_path, capture_output=True,
                              text=True, timeout=120)
    return run


@pytest.fixture
def water(root):
    return root / "shaders/arena/water.shader_test"


def code(done):
    assert done.returncode == 0 and not done.stderr
    return LOG_NAME.sub("", done.stdout)


@pytest.mark.parametrize("dump", ["translate", "input", "algebraic", "flatten", "unroll", "final"])
def test_our_shaders_compile_from_their_dumps_to_the_same_code(genc, root, dump):
    text = genc("--dump", dump, *sorted(root.glob("shaders/**/*.shader_test"))).stdout
    dumped = re.findall(r"(?ms)^#: dump .*?^([^\n]*) - \w+ SIMD\d+ shader: ", text)
    assert len(dumped) > 1
    assert code(genc("--dump", "asm", text=text)) == code(genc("--dump", "asm", *dumped))


def test_compilation_resumes_after_every_step(genc, water):
    whole = genc("--dump", "all", water).stdout
    ends = [match.start() for match in re.finditer(r"(?m)^#(: resume| \w+ unchanged by) ", whole)
            if "\n#: resume " in whole[:match.start()]]
    ends = {len(re.search(r"(?s).*\n#: resume .*?\n#: order [^\n]*\n(#: state [^\n]*\n)?",
                          whole[:end])[0]) for end in ends[::4]}
    assert len(ends) > 5
    text = "".join(whole[:end] for end in ends)
    assert code(genc("--dump", "asm", text=text)) == code(genc("--dump", "asm", water)) * len(ends)


@pytest.mark.parametrize("dumps", [["algebraic"], ["input", "all", "rules", "final", "asm"]])
def test_binaries_are_the_same_also_from_the_dump_of_a_dump(genc, water, tmp_path, dumps):
    text = genc("--binary", "first", *(f"--dump={each}" for each in dumps), water).stdout
    done = genc("--binary", "second", "--check", text=genc("--dump", "input", text=text).stdout)
    assert done.returncode == 0
    first, second = ({file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}
                     for folder in ("first", "second"))
    assert first and first == second


def test_written_ir_is_optimised_and_checked(genc):
    done = genc("--check", "--dump", "final", text=WRITTEN)
    assert done.returncode == 0 and not done.stderr
    assert "a.ir - FS SIMD8 shader: " in done.stdout and "fneg" not in done.stdout


def test_check_names_the_wrong_rule_after_resuming(genc):
    text = genc("--dump", "algebraic", text=WRITTEN).stdout
    done = genc("--check", "--rule", "[late] wrong: fmul(a, 2.0) -> a", text=text)
    assert done.returncode == 1 and "first wrong after: the rule wrong" in done.stderr


def test_an_edit_counts_and_a_final_dump_is_not_optimised_again(genc):
    text = genc("--dump", "final", text=WRITTEN).stdout
    edited = re.sub(r"output 0.x, (%\d+)",
                    r"%a = fneg \1\n%dead = fsin %a\n%b = fneg %a\noutput 0.x, %b", text)
    final = genc("--check", "--dump", "final", text=edited)
    assert final.returncode == 0 and final.stdout.count("fneg") == 2 and "fsin" not in final.stdout


@pytest.mark.parametrize("dumps", [["fuse_mad"], ["input", "final"]])
def test_an_edit_that_a_later_dump_would_undo_is_refused(genc, water, dumps):
    lines = genc(*(f"--dump={dump}" for dump in dumps), water).stdout.splitlines(keepends=True)
    start = lines.index("shader FS\n")
    lines.insert(start + 1, "%extra = input 80\n")
    done = genc(text="".join(lines))
    assert done.returncode == 2 and f"a.ir:{start + 1}: this shader was edited" in done.stderr


def test_a_dump_of_a_pass_without_its_directives_is_refused(genc, water):
    done = genc(text=re.sub(r"(?m)^#:.*\n", "", genc("--dump", "unroll", water).stdout))
    assert done.returncode == 2 and "has lost its `#:` lines" in done.stderr


@pytest.mark.parametrize("text, message", [
    ("\n%a = input 0\n%b = fnag %a\n", "a.ir:3: there is no opcode `fnag`"),
    ("%c = input 0\nif %c\n%inner = fneg %c\nend_if\noutput 0, %inner\n",
     "a.ir:5: %inner is out of scope"),
    ("if 2\nend_if\n", "a.ir:1: 2 is no boolean"),
    ("shader VS\n\n%p = barycentric pixel\n", "a.ir:3: this stage cannot have it"),
    ("\nresource 1 table\nshader VS\n", "a.ir:2: a table needs whole words of data"),
    ("\nsymbol member resource=4\nshader VS\n", "a.ir:2: there is no resource 4"),
    ("\n%v = load_ubo 0, 6\n", "a.ir:2: its offset is no multiple of 4"),
    ("shader FS\nshader FS\n", "a.ir:2: the program already has a FS"),
    ("\nshader CS\n", "a.ir:2: the `program` line must give local_size_x"),
    ("shader VS\nshader CS\n", "a.ir:2: a CS cannot be linked with another stage"),
    ("shader TCS\n", "a.ir:1: the `program` line must give patch_vertices from 1 to 32"),
    ("program vulkan\n", "a.ir:1: the program has no shader"),
    ("#: resume FS gone loop 0\nshader FS\n", "a.ir:1: cannot resume: this compiler has no pass"),
    ("#: future\nshader FS\n", "a.ir:1: there is no directive `future`"),
    ("", "a.ir: the file holds no IR"),
])
def test_mistakes_are_refused_with_their_line(genc, text, message):
    done = genc(text=text)
    assert done.returncode == 2 and message in done.stderr and not done.stdout


@pytest.mark.parametrize("dump", ["asm", "unroll"])
def test_a_dump_without_ir_is_refused(genc, dump):
    assert "holds no IR" in genc(text=genc("--dump", dump, text=WRITTEN).stdout).stderr


def test_an_order_cannot_change_what_the_text_says(genc):
    text = genc("--dump", "final", text=WRITTEN).stdout
    assert " =40000000" in text
    done = genc(text=text.replace(" =40000000", " =40400000"))
    assert done.returncode == 2 and "this order does not fit the FS above it" in done.stderr


def test_run_takes_a_named_file(build, tmp_path):
    (tmp_path / "a.ir").write_text(WRITTEN)
    subprocess.run([build / "shaderstat", "run", "--db", "a.db", "--name", "one", "a.ir"],
                   cwd=tmp_path, capture_output=True, check=True)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        assert database.execute("select distinct stage from shaders").fetchall() == [("FS",)]
