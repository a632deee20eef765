"""genc's options, exit statuses and log lines."""
import re
import subprocess

import pytest

PROGRAM = """[require]
GLSL >= 1.30

[vertex shader]
in vec4 position;
out vec2 uv;
void main() { gl_Position = position; uv = position.xy * 1.0 + 0.5; }

[fragment shader]
uniform sampler2D image;
in vec2 uv;
void main() { gl_FragColor = texture(image, -(-uv)); }
"""
LINE = re.compile(r"(.*) - (\w+) (SIMD\d+) shader: (\d+) inst, 0 loops, (\d+) cycles, "
                  r"0:0 spills:fills, \d+ sends, \d+ registers, \d+ ir, (\d+) bytes, "
                  r"\d+ peak registers, \d+ weighted cycles")


@pytest.fixture
def genc(build, tmp_path):
    (tmp_path / "a.shader_test").write_text(PROGRAM)

    def run(*arguments):
        return subprocess.run([build / "genc", *arguments], cwd=tmp_path, capture_output=True,
                              text=True, timeout=60)
    return run


def test_log_lines_describe_the_binaries(genc, tmp_path):
    done = genc("--binary", "out", "a.shader_test")
    lines = [LINE.fullmatch(line).groups() for line in done.stdout.splitlines()]
    assert [line[:3] for line in lines] == [("a.shader_test", "VS", "SIMD8"),
                                            ("a.shader_test", "FS", "SIMD8"),
                                            ("a.shader_test", "FS", "SIMD16")]
    for _, stage, width, instructions, cycles, size in lines:
        binary = f"out/{stage}-{width}.bin"
        assert (tmp_path / binary).stat().st_size == int(size)
        assert genc("--estimate", binary).stdout == \
            f"{binary}: {instructions} inst, {cycles} cycles\n"


def test_code_does_not_depend_on_path_order_or_cache(genc, root, tmp_path):
    others = sorted(map(str, (root / "shaders" / "pocket").glob("*.shader_test")))
    (tmp_path / "b c.shader_test").write_text(PROGRAM)
    alone = genc("--dump", "asm", "--no-cache", "a.shader_test").stdout
    last = genc("--dump", "asm", *others, "b c.shader_test").stdout
    assert "EOT" in alone and last.endswith(alone.replace("a.shader_test", "b c.shader_test"))


def test_the_default_gpu_can_be_named(genc):
    assert genc("--option", "gpu=kbl", "a.shader_test").stdout == genc("a.shader_test").stdout != ""


def test_dumps(genc):
    assert "fneg" in genc("--dump", "input", "a.shader_test").stdout
    assert "fneg" not in genc("--dump", "final", "a.shader_test").stdout
    assert "fneg" in genc("--dump", "final", "--skip", "algebraic", "a.shader_test").stdout
    assert re.search(r"^rule \w+ \d+$", genc("--dump", "rules", "a.shader_test").stdout, re.M)


def test_everything_that_is_listed_can_be_skipped_or_says_why_not(genc):
    passes = re.findall(r"^pass (\w+):", genc("--list").stdout, re.M)
    assert {"algebraic", "load_combine", "split_structs", "split_arrays",
            "extract_byte", "select", "schedule"} <= set(passes)
    for name in passes:
        done = genc("--skip", name, "--check", "--option", "validate=1", "a.shader_test")
        assert (done.returncode, done.stderr) == (0, "") or "cannot do without" in done.stderr


def test_time_table_has_steps_and_passes(genc):
    names = set(re.findall(r"^\w+", genc("--time", "a.shader_test").stderr, re.M))
    assert {"translate", "schedule", "algebraic", "pair_moves", "total"} <= names


@pytest.mark.parametrize("arguments, message", [
    ([], "no files"),
    (["a.shader_test", "b.frag"], "b.frag: No such file"),
    (["--frob", "a.shader_test"], "no option --frob"),
    (["a.shader_test", "--skip"], "--skip needs a value"),
    (["--skip", "algebra", "a.shader_test"], "no pass or rule 'algebra'"),
    (["--dump", "assembly", "a.shader_test"], "not 'assembly'"),
    (["--option", "register=32", "a.shader_test"], "there are validate, registers"),
    (["--option", "gpu=voodoo", "a.shader_test"], "no GPU 'voodoo'; genc compiles for kbl"),
    (["--option", "registers=4", "a.shader_test"], "from 24 to 128"),
    (["--option", "registers", "a.shader_test"], "from 24 to 128"),
    (["--binary", "out", "a.shader_test", "a.shader_test"], "one file"),
    (["--binary", "a.shader_test/out", "a.shader_test"], "Not a directory"),
    (["--test", "--binary", "out", "a.shader_test"], "cannot be combined"),
    (["--test", "--estimate", "a.shader_test"], "cannot be combined"),
])
def test_mistakes(genc, arguments, message):
    done = genc(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("name, source, message", [
    ("wide.vert", "#version 330\nin vec4 a[31];\nvoid main() { gl_Position = "
     + " + ".join(f"a[{at}]" for at in range(31)) + "; }\n", "limit of 30"),
    ("deep.frag", "#version 330\nuniform int i, j;\nout float color;\n"
     "void main() { float a[70000]; a[i] = 1.0; a[j + 1] = 2.0; color = a[j]; }\n", "limit of"),
])
def test_a_refusal_names_the_limit_and_spares_the_other_files(genc, tmp_path, name, source,
                                                              message):
    (tmp_path / name).write_text(source)
    done = genc(name, "a.shader_test")
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 3
    assert name in done.stderr and message in done.stderr


def test_a_run_that_compiles_nothing_fails(genc, tmp_path):
    (tmp_path / "broken.frag").write_text("#version 330\nvoid main() { nonsense }\n")
    (tmp_path / "notes.txt").write_text("no shader\n")
    for names in ["broken.frag"], ["notes.txt"], ["."], ["broken.frag", "notes.txt"]:
        done = genc(*names)
        assert (done.returncode, done.stdout) == (2, "")
        assert "no program was compiled" in done.stderr


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_binary_replaces_a_binary_and_never_a_shader(genc, tmp_path, link):
    assert [genc("--binary", "out", "a.shader_test").returncode for _ in range(2)] == [0, 0]
    binary = tmp_path / "out" / "FS-SIMD8.bin"
    binary.unlink()
    getattr(binary, link)(tmp_path / "a.shader_test")
    done = genc("--binary", "out", "a.shader_test")
    assert done.returncode == 2 and "out/FS-SIMD8.bin: this is not machine code" in done.stderr
    assert (tmp_path / "a.shader_test").read_text() == PROGRAM
