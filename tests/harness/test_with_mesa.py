"""The harness and the reports on the installed Mesa's drivers."""
import pathlib
import re

import pytest

from tests.harness.mesa.pipelines import Archive


@pytest.fixture
def mesa(real, build):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    archive = Archive()
    archive.compute("kernel")
    archive.graphics("draw")
    pathlib.Path("a.foz").write_bytes(bytes(archive))
    return lambda *words, **options: real("run", "--driver=mesa", *words, **options)


def test_radv_debug_gives_one_report_with_totals(mesa, real):
    options = "--option=gpu=navi10,navi21", "--option=assembly=1", "a.foz"
    mesa("--name=before", *options)
    mesa("--name=after", "--env=RADV_DEBUG=nongg", *options)
    report = real("compare").stdout
    assert "navi10" in report and "navi21" in report
    totals = report.partition("Totals from affected shaders:\n")[2]
    assert re.search(r"(?m)^VGPRs: [1-9]\d* -> [1-9]", totals)
    assert re.search(r"(?m)^Code size: .* bytes$", totals)
    assert "Subgroup size:" not in totals and "hash:" not in totals
    assert '<details class="diff">' in real("compare", "--format=html").stdout
    assert "s_endpgm" in real("show", "--asm", "after", "ragment").stdout


def test_measures_and_stages_need_only_be_some_gpus(mesa, real):
    for name in "before", "after":
        mesa(f"--name={name}", "--option=gpu=navi21,tgl", "a.foz")
    radv, anv = real("compare", "-m", "vgprs,sends").stdout.split("\ntgl\n")
    assert "VGPRs" in radv and "SEND" not in radv and "SEND" in anv and "VGPRs" not in anv
    real("compare", "-S", "SIMD8", "--fail-above=instructions=0")


def test_one_measure_keeps_the_values_of_both_apis(mesa, real):
    pathlib.Path("a.frag").write_text("void main() { gl_FragColor = gl_FragCoord; }\n")
    mesa("--name=a", "--option=gpu=tgl", "a.foz", "a.frag")
    (total,), = real.query("SELECT sum(value) FROM shader_values WHERE measure LIKE 'instruction%'")
    assert f"programs: {total} -> {total} " in real("compare", "-minstructions", "a", "a").stdout


@pytest.mark.parametrize("gpus, message", [("tgl,navi99", "navi99"), ("tgl,tu102", "OpenGL")])
def test_a_gpu_that_cannot_be_measured_stops_the_run_at_once(mesa, real, root, gpus, message):
    result = mesa(f"--option=gpu={gpus}", root / "shaders/arena/metal.shader_test", status=2)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert not real.query("SELECT * FROM runs")


def test_gpus_says_what_is_there_and_what_is_missing(mesa, real):
    lines = real("gpus", "--option=gpu=kbl,navi21").stdout.splitlines()
    assert "iris" in lines[1] and "ANV" in lines[1] and "genc" in lines[1]
    assert "RADV" in lines[2] and "genc" not in lines[2]
    pathlib.Path("empty").mkdir()
    listing = real("gpus", "--option=gpu=navi21", "--option=build=empty").stdout
    assert "nothing here" in listing and "missing for Vulkan: " in listing


def test_a_mistyped_measure_is_refused_before_any_run(mesa, real, repository, installed_folder):
    repository.commit()
    words = ("--option=gpu=tgl,navi21", "--against=HEAD", f"--repo={repository.path}", "a.foz",
             f"--build=ln -sfn {installed_folder} mesa", "--option=build=mesa")
    assert "VGPRs" in mesa(*words, "-m", "vgpr", status=2).stderr
    assert not real.query("SELECT * FROM runs")
    assert "total VGPRs" in mesa(*words, "-m", "vgprs,subgroups per SIMD,sends").stdout


@pytest.fixture
def installed_folder(tmp_path):
    """A build folder with the system's ANV and RADV."""
    (tmp_path / "installed").mkdir()
    for driver in "intel", "radeon":
        library = next(pathlib.Path("/usr/lib").glob(f"*/libvulkan_{driver}.so"))
        (tmp_path / "installed" / library.name).symlink_to(library)
    return tmp_path / "installed"
