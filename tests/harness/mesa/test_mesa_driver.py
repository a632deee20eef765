"""genc-mesa against the installed Mesa. Counts vary with its version, so only relations are
asserted."""
import os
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
VULKAN_PROGRAM = """#version 450
layout(local_size_x = 8) in;
layout(set = 0, binding = 0) buffer Data { int n; };
void main() { n = 1; }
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


@pytest.fixture
def installed():
    driver = next(pathlib.Path("/usr/lib").glob("*/dri/iris_dri.so"))
    if list(driver.parent.parent.glob("libgallium*.so")):
        pytest.skip("this Mesa keeps its compiler in a library of its own")
    return driver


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
            for gpu in ("hsw", "bdw", "kbl", "tgl", "dg2", "polaris10", "navi21")}
    assert len(logs) == 7 and all(logs)


def test_our_corpus_is_valid_glsl(mesa, root):
    files = sorted((root / "shaders").rglob("*.shader_test"))
    result = mesa(*files)
    assert result.stderr == ""
    assert {line.split(" - ")[0] for line in result.stdout.splitlines()} == set(map(str, files))
    assert set(re.findall(r" - (\w+) ", result.stdout)) == {"VS", "TCS", "TES", "GS", "FS", "CS"}


def test_refusals_name_the_line_and_cost_one_file(mesa):
    pathlib.Path("bad.shader_test").write_text(PROGRAM % "nothing")
    pathlib.Path("bad.frag").write_text('#version 130\n#include "bad.h"\n')
    pathlib.Path("bad.h").write_text("\n\nfloat f() { return x; }\n")
    result = mesa("bad.shader_test", "bad.frag", "small.shader_test")
    assert "bad.shader_test:6: `nothing' undeclared" in result.stderr
    assert "bad.h:3: `x' undeclared" in result.stderr
    assert result.returncode == 0 and instructions(result.stdout, "FS SIMD8")


@pytest.mark.parametrize("arguments, message", [
    (["--option", "gpu=z80"], "no GPU 'z80'"),
    (["--option", "speed=1"], "no option 'speed=1'"),
    (["--option", "gpu=gfx1999"], "does not know gfx1999"),
    (["--option", "gpu=tu102", "--option", "build=."], "-Dvulkan-drivers=nouveau"),
    (["--skip", "algebraic"], "--skip does not apply"),
    (["--option", "build=absent"], "absent: No such file"),
    (["--option", "build=."], "has no iris driver"),
])
def test_bad_options_stop_the_job(mesa, arguments, message):
    result = mesa(*arguments, "small.shader_test")
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_build_folder_is_the_one_that_is_loaded(mesa, installed):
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


def test_shards_of_two_builds_of_one_version_are_not_merged(mesa, build, installed):
    pathlib.Path("mesa").mkdir()
    for database, shard, patch in ("first", 1, b""), ("same", 2, b""), ("patched", 2, b"patch"):
        pathlib.Path("mesa/iris_dri.so").write_bytes(installed.read_bytes() + patch)
        subprocess.run([build / "shaderstat", "run", f"--db={database}.db", f"--shard={shard}/2",
                        "--name=all", "--driver=mesa", "--option=build=mesa", "."], check=True)
    assert [subprocess.run([build / "shaderstat", "merge", f"--db=with-{other}.db", "--name=all",
                            "first.db", f"{other}.db"]).returncode
            for other in ("same", "patched")] == [0, 2]


def test_a_measure_that_mesa_lacks_is_refused_before_any_run(mesa, real, repository, installed):
    repository.commit()
    result = real("run", "--driver=mesa", "--repo", repository.path, "--option=build=mesa",
                  f"--build=mkdir -p mesa && ln -sf {installed} mesa", "--against=HEAD", "-mspeed",
                  "small.shader_test", status=2)
    assert "promoted constants" in result.stderr and not real.query("SELECT * FROM runs")


@pytest.mark.parametrize("gpu", ["kbl", "navi21"])
def test_the_environment_picks_no_other_driver_gpu_or_cache(mesa, monkeypatch, tmp_path, gpu):
    arguments = "--option", f"gpu={gpu}", "large.shader_test"
    plain = mesa(*arguments).stdout
    for name, value in dict(
            LIBGL_ALWAYS_SOFTWARE="1", MESA_LOADER_DRIVER_OVERRIDE="zink", GALLIUM_NOOP="1",
            GALLIUM_DRIVER="llvmpipe", LIBGL_DRIVERS_PATH="/absent", DRI_PRIME="1",
            __EGL_VENDOR_LIBRARY_FILENAMES="/absent.json", INTEL_DEVID_OVERRIDE="tgl",
            INTEL_NO_HW="1", SI_FORCE_FAMILY="tahiti", AMD_FORCE_FAMILY="tahiti",
            MESA_SHADER_CACHE_DISABLE="false", MESA_SHADER_CACHE_DIR=tmp_path / "cached").items():
        monkeypatch.setenv(name, str(value))
    assert mesa(*arguments).stdout == plain != ""
    assert not (tmp_path / "cached").exists()


def test_the_users_flags_reach_the_compiler_beside_ours(mesa, monkeypatch):
    arguments = "--option", "assembly=1", "small.shader_test", "large.shader_test"
    assert len(instructions(mesa(*arguments).stdout, "FS SIMD16")) == 2
    monkeypatch.setenv("INTEL_DEBUG", "no16")
    log = mesa(*arguments).stdout
    assert len(instructions(log, "FS SIMD8")) == 2 and not instructions(log, "FS SIMD16")


def test_a_folder_is_not_made_up_from_the_system(mesa, installed):
    pathlib.Path("mesa").mkdir()
    pathlib.Path("mesa/iris_dri.so").symlink_to(installed)
    result = mesa("--option=build=mesa", "--option=gpu=navi21", "small.shader_test")
    assert (result.returncode, result.stdout) == (2, "")
    assert "-Dgallium-drivers=radeonsi" in result.stderr
    pathlib.Path("any.comp").write_text(VULKAN_PROGRAM)
    result = mesa("--option=build=mesa", "any.comp", "small.shader_test")
    assert "any.comp: mesa has no ANV driver" in result.stderr
    assert result.returncode == 2 and instructions(result.stdout, "FS SIMD8")


def test_the_newest_copy_in_a_folder_is_used(mesa, installed):
    for folder in "a", "z":
        pathlib.Path("mesa", folder).mkdir(parents=True)
    pathlib.Path("mesa/z/iris_dri.so").symlink_to(installed)
    stale = pathlib.Path("mesa/a/iris_dri.so")
    stale.write_text("a failed build")
    assert mesa("--option=build=mesa", "small.shader_test").returncode == 2
    os.utime(stale, (1, 1))
    assert instructions(mesa("--option=build=mesa", "small.shader_test").stdout, "FS SIMD8")


def test_the_probe_starts_what_a_folder_has_and_explains_the_rest(mesa, installed):
    pathlib.Path("mesa").mkdir()
    pathlib.Path("mesa/crocus_dri.so").symlink_to(installed.with_name("crocus_dri.so"))
    pathlib.Path("mesa/libvulkan_intel_hasvk.so").write_text("a failed build")
    result = mesa("--probe", "--option=build=mesa")
    rows = {(gpu, api): rest for gpu, _, api, *rest in
            (line.split("\t") for line in result.stdout.splitlines())}
    assert (result.returncode, result.stderr) == (0, "")
    assert {key for key, (_, state, _) in rows.items() if state == "ok"} == {
        ("ivb", "OpenGL"), ("hsw", "OpenGL")}
    assert re.fullmatch(r"Mesa \d+\.\d+\.\d\S*", rows["hsw", "OpenGL"][2])
    assert "does not start" in rows["hsw", "Vulkan"][2]
    assert "-Dvulkan-drivers=amd" in rows["gfx1201", "Vulkan"][2]
    assert rows["tu102", "OpenGL"][:2] == ["-", "missing"]


def test_an_older_name_of_a_family_is_the_same_gpu(mesa):
    new, old = (mesa(f"--option=gpu={name}", "large.shader_test").stdout
                for name in ("navi31", "gfx1100"))
    assert new == old and " - PS shader: " in new


def test_radeonsi_keeps_listings_of_a_repeated_shader_and_its_log_reads_back(mesa, real):
    real("run", "--name=amd", "--driver=mesa", "--option=gpu=navi21", "--option=assembly=1", "-j1",
         "--log=amd.log", "small.shader_test", "large.shader_test")
    for name in "small", "large":  # They have the same vertex shader.
        assert "impl " in real("show", "--ir", "amd", f"{name}.shader_test VS").stdout
    assert "v_sin_f32" in real("show", "--asm", "amd", "large.shader_test PS").stdout
    assert "v_sin_f32" not in real("show", "--asm", "amd", "small.shader_test PS").stdout
    real("import", "--name=read", "amd.log")
    stored, read = (real.query(
        "SELECT shader, measure, value FROM measurements JOIN runs ON runs.id = run "
        "WHERE runs.name = ? ORDER BY 1, 2", name) for name in ("amd", "read"))
    assert stored == read != []
    assert real.query("SELECT direction FROM measures WHERE name = 'Max Waves' COLLATE NOCASE") == [
        ("higher",)]


def test_a_run_stores_the_version_of_either_driver(mesa, real, installed):
    pathlib.Path("mesa").mkdir()
    pathlib.Path("mesa/libvulkan_intel.so").symlink_to(installed.parents[1] / "libvulkan_intel.so")
    pathlib.Path("any.comp").write_text(VULKAN_PROGRAM)
    real("run", "--name=both", "--driver=mesa", "--option=gpu=tgl", "any.comp", "small.shader_test")
    real("run", "--name=vulkan", "--driver=mesa", "--option=gpu=tgl", "--option=build=mesa",
         "any.comp")
    both, vulkan = real.query("SELECT compiler FROM runs")
    assert both == vulkan and re.fullmatch(r"Mesa \d+\.\d+\.\d+ tgl", both[0])


def test_listings_of_opengl_do_not_make_vulkan_print(mesa):
    pathlib.Path("any.comp").write_text(VULKAN_PROGRAM)
    result = mesa("--option=assembly=1", "small.shader_test", "any.comp", "large.shader_test")
    assert (result.returncode, result.stderr) == (0, "")
    assert {line.split(" - ")[0] for line in result.stdout.splitlines()} == {
        "small.shader_test", "any.comp", "large.shader_test"}
