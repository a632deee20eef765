"""genc-mesa against the installed Mesa. Counts vary with its version, so only relations are
asserted."""
import pathlib
import re
import subprocess

import pytest

PROGRAM = """[require]
GLSL >= 1.30
[vertex shader passthrough]
[fragment shader]
uniform vec4 a, b;
void main() { gl_FragColor = %s; }
"""


@pytest.fixture
def mesa(build, tmp_path, monkeypatch):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    monkeypatch.chdir(tmp_path)
    pathlib.Path("small.shader_test").write_text(PROGRAM % "a")
    pathlib.Path("large.shader_test").write_text(PROGRAM % "mix(a, sin(b), gl_FragCoord)")
    return lambda *arguments: subprocess.run([build / "genc-mesa", *arguments],
                                             capture_output=True, text=True)


def instructions(log, shader):
    return [int(count) for count in re.findall(rf" - {shader} shader: (\d+) inst", log)]


def test_counts_follow_the_shader_and_not_the_order(mesa):
    result = mesa("small.shader_test", "large.shader_test", "small.shader_test")
    small, large, again = instructions(result.stdout, "FS SIMD8")
    assert (result.returncode, result.stderr) == (0, "")
    assert 0 < small == again < large
    assert re.match(r"small.shader_test - VS SIMD8 shader: \d+ inst, 0 loops, \d+ cycles, "
                    r"0:0 spills:fills, \d+ sends, .* \d+ bytes", result.stdout)


def test_each_gpu_has_its_own_code(mesa, root):
    logs = {mesa("--option", f"gpu={gpu}", root / "shaders/arena/metal.shader_test").stdout
            for gpu in ("bdw", "kbl", "icl", "tgl")}
    assert len(logs) == 4 and all(logs)


def test_our_corpus_is_valid_glsl(mesa, root):
    files = sorted((root / "shaders").rglob("*.shader_test"))
    result = mesa(*files)
    assert result.stderr == ""
    assert {line.split(" - ")[0] for line in result.stdout.splitlines()} == set(map(str, files))
    assert set(re.findall(r" - (\w+) ", result.stdout)) == {"VS", "TCS", "TES", "GS", "FS", "CS"}


def test_refusals_name_the_line_and_cost_one_file(mesa, root):
    pathlib.Path("bad.shader_test").write_text(PROGRAM % "nothing")
    pathlib.Path("bad.frag").write_text('#version 130\n#include "bad.h"\n')
    pathlib.Path("bad.h").write_text("\n\nfloat f() { return x; }\n")
    result = mesa("bad.shader_test", "bad.frag", root / "shaders/vulkan/fog.frag",
                  "small.shader_test")
    assert "bad.shader_test:6: `nothing' undeclared" in result.stderr
    assert "bad.h:3: `x' undeclared" in result.stderr
    assert result.returncode == 0 and instructions(result.stdout, "FS SIMD8")


@pytest.mark.parametrize("arguments, message", [
    (["--option", "gpu=z80"], "no GPU 'z80'"),
    (["--skip", "algebraic"], "--skip does not apply"),
    (["--option", "build=absent"], "absent: No such file"),
    (["--option", "build=."], "has no iris driver"),
])
def test_bad_options_stop_the_job(mesa, arguments, message):
    result = mesa(*arguments, "small.shader_test")
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_a_build_folder_is_the_one_that_is_loaded(mesa):
    installed = next(pathlib.Path("/usr/lib").glob("*/dri/iris_dri.so"))
    if list(installed.parent.parent.glob("libgallium*.so")):
        pytest.skip("this Mesa keeps its compiler in a library of its own")
    driver = pathlib.Path("my mesa/src/gallium/targets/dri/iris_dri.so")
    driver.parent.mkdir(parents=True)
    driver.symlink_to(installed)
    arguments = "--option", "build=my mesa", "small.shader_test"
    assert mesa(*arguments).stdout == mesa("small.shader_test").stdout != ""
    driver.unlink()
    driver.write_text("a failed build")
    result = mesa(*arguments)
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize("gpu", ["bdw", "tgl"])
def test_each_shader_and_width_has_its_own_listing(mesa, build, root, gpu):
    def shaderstat(*words):
        return subprocess.check_output([build / "shaderstat", *words], text=True)

    files = [min(path for path in (root / "shaders").rglob("*.shader_test")
                 if f"[{stage} shader]" in path.read_text())
             for stage in ("tessellation control", "geometry", "compute")]
    assert " 0 refused" in shaderstat("run", "--name=mesa", "--driver=mesa", f"--option=gpu={gpu}",
                                      "--option=assembly=1", *files)
    shaders = re.findall(r"(?m)^(.*) - (\w+) (\w+) shader: .* (\d+) uncompacted",
                         shaderstat("export", "mesa"))
    assert {stage for _, stage, _, _ in shaders} == {"VS", "TCS", "TES", "GS", "FS", "CS"}
    assert {"SIMD8", "SIMD16"} <= {width for _, stage, width, _ in shaders if stage == "FS"}
    for path, stage, width, size in shaders:
        listing = shaderstat("show", "--asm", "mesa", f"{path} {stage} {width}")
        assert len(re.findall(r"(?m)(?:;|^nop.*)$", listing)) == int(size) // 16
        assert "NIR" not in listing


@pytest.mark.parametrize("header", ["[fragment_shader]", "[fragment shader", "[fragment\tshader]"])
def test_a_mistyped_header_drops_no_stage(mesa, header):
    pathlib.Path("typo.shader_test").write_text(PROGRAM.replace("[fragment shader]", header) % "a")
    result = mesa("typo.shader_test")
    if result.stdout:
        assert instructions(result.stdout, "FS SIMD8")
    else:
        assert "typo.shader_test:4: " in result.stderr


def test_shards_of_two_builds_of_one_version_are_not_merged(mesa, build):
    installed = next(pathlib.Path("/usr/lib").glob("*/dri/iris_dri.so"))
    if list(installed.parent.parent.glob("libgallium*.so")):
        pytest.skip("this Mesa keeps its compiler in a library of its own")
    pathlib.Path("mesa").mkdir()
    for database, shard, patch in ("first", 1, b""), ("same", 2, b""), ("patched", 2, b"patch"):
        pathlib.Path("mesa/iris_dri.so").write_bytes(installed.read_bytes() + patch)
        subprocess.run([build / "shaderstat", "run", f"--db={database}.db", f"--shard={shard}/2",
                        "--name=all", "--driver=mesa", "--option=build=mesa", "."], check=True)
    assert [subprocess.run([build / "shaderstat", "merge", f"--db=with-{other}.db", "--name=all",
                            "first.db", f"{other}.db"]).returncode
            for other in ("same", "patched")] == [0, 2]


def test_a_measure_that_mesa_lacks_is_refused_before_any_run(mesa, real, repository):
    installed = next(pathlib.Path("/usr/lib").glob("*/dri/iris_dri.so"))
    if list(installed.parent.parent.glob("libgallium*.so")):
        pytest.skip("this Mesa keeps its compiler in a library of its own")
    repository.commit()
    result = real("run", "--driver=mesa", "--repo", repository.path, "--option=build=mesa",
                  f"--build=mkdir -p mesa && ln -sf {installed} mesa", "--against=HEAD", "-mspeed",
                  "small.shader_test", status=2)
    assert "promoted constants" in result.stderr and not real.query("SELECT * FROM runs")
