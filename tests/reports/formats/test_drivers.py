"""Each driver's form gives the right shaders and values, and survives import and export."""
import pytest

from reports.comparison import Selection, measures_of
from reports.database import Database

pytestmark = pytest.mark.python_only
A = "a.shader_test"
PIPELINE = "one.foz:00ab00000000c001"

# For each sample: how many shaders it has, one of them, and some of that one's fields.
EXPECTED = {
    "intel.log": (3, ("g/" + A, "FS SIMD16", 1), {
        "instructions": 301, "spills": 3, "fills": 7, "scheduler mode": "non-lifo",
        "promoted constants": 4, "bytes": 3600}),
    "intel-old.log": (1, (A, "FS SIMD8", 1), {"instructions": 61, "bytes": 720, "cycles": None}),
    "intel-vec4.log": (1, (A, "VS vec4", 1), {"cycles": 250, "bytes": 480}),
    "intel-jay.log": (1, ("blit", "FS SIMD16", 1), {
        "vrt threads": 8, "source hash": "12e4", "scheduler mode": "top-down"}),
    "ir3.log": (2, (A, "FRAG", 2), {"non-nops": 70, "cat0": 21, "(ss)": 4, "early-preamble": 0}),
    "v3d.log": (1, (A, "MESA_SHADER_VERTEX_BIN", 1), {"inst-and-stalls": 56, "instructions": 55}),
    "r300.log": (1, (A, "FS", 1), {"flowcontrol": 1, "loops": 2}),
    "lima.log": (1, (A, "MESA_SHADER_FRAGMENT", 1), {"spills": 4, "fills": 6}),
    "etnaviv-old.log": (1, (A, "FRAG", 1), {"instructions": 31, "immediates": 8}),
    "etnaviv.log": (1, (A, "FS", 1), {"instrs": 31, "uniforms used": 2, "code size": 496}),
    "asahi-old.log": (1, ("", "MESA_SHADER_FRAGMENT", 1), {"halfregs": 18, "threads": 896}),
    "asahi.log": (1, (A, "FS", 1), {"instrs": 47, "preamble inst": 7}),
    "midgard.log": (1, ("", "PAN_SHADER_BLEND", 1), {"bundles": 6}),
    "bifrost.log": (1, (A, "MESA_SHADER_FRAGMENT", 1), {"cycles": 1, "arith": 0.916667}),
    "valhall.log": (1, (A, "MESA_SHADER_POSITION", 1), {"cycles": 0.3125, "v": 0.125, "t": 0}),
    "very-old.log": (2, (A, "FRAG", 1), {"instructions": 19, "dwords": 40, "full": 4}),
    "radeonsi.log": (1, (A, "PS", 1), {
        "SGPRS": 48, "Code Size": 2044, "Max Waves": 7, "PrivMem VGPRs": 3, "wave size": 64,
        "Wait states": 4}),
    "radeonsi-no-stage.log": (2, (A, "", 2), {"SGPRS": 24, "Wait states": None}),
    "radeonsi-commas.log": (1, (A, "VS", 1), {"ParamExports": 3, "wave size": 32}),
    "nvc0.log": (1, (A, "FS", 1), {"gpr": 11, "instructions": 58, "cached": 999}),
    "nv50.log": (1, (A, "VS", 1), {"local": 4, "loops": 1, "bytes": 200}),
    "radv.csv": (4, ("f/" + PIPELINE, "fragment", 1), {
        "VGPRs": 12, "VOPD": None, "Hash": "12345", "Driver pipeline hash": "0xf00dfeed00000001"}),
    "anv.csv": (1, (PIPELINE, "SIMD16 fragment", 1), {"SENDs": 5, "Max dispatch width": 32}),
    "anv-old.csv": (1, (PIPELINE, "SIMD16 fragment", 1), {"Cycle Count": 2600}),
    "turnip.csv": (1, (PIPELINE, "FS", 1), {"Early preamble": 1, "Occupancy": 0.625}),
}


def test_every_sample_is_covered(samples):
    assert samples.keys() == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_reads(name, samples, read, contents):
    count, shader, fields = EXPECTED[name]
    run = read(samples[name])
    assert (len(run.shaders), run.unread, run.remarks) == (count, [], [])
    assert {field: contents(run)[shader].get(field) for field in fields} == fields


@pytest.mark.parametrize("form", ["log", "csv"])
@pytest.mark.parametrize("name", EXPECTED)
def test_import_export_import(name, form, samples, read, contents, command, tmp_path):
    (tmp_path / name).write_text(samples[name])
    assert command("import", "--name", "first", name).status == 0
    assert command("export", "first", "-o", f"out.{form}") == (0, "", "")
    assert command("import", "--name", "second", f"out.{form}").err == ""
    original, database = read(samples[name]), Database(tmp_path / "shaderstat.db")
    for run in map(database.load, ("first", "second")):
        assert contents(run) == contents(original)
        assert list(run.measures) == list(original.measures)
        assert (run.failures, run.cpu_seconds) == (original.failures, original.cpu_seconds)
    database.close()


@pytest.mark.parametrize("name, key, direction, unit", [
    ("v3d.log", "threads", "higher", ""), ("ir3.log", "waves", "higher", ""),
    ("ir3.log", "early-preamble", "lower", ""), ("nvc0.log", "cached", "none", ""),
    ("radeonsi.log", "max waves", "higher", ""), ("radeonsi.log", "lds", "lower", "bytes"),
    ("radeonsi-no-stage.log", "lds", "lower", "blocks"), ("asahi.log", "scratch", "lower", ""),
    ("radeonsi.log", "scratch", "lower", "bytes per wave"), ("radv.csv", "vopd", "higher", ""),
    ("radv.csv", "subgroups per simd", "higher", ""), ("radv.csv", "subgroup size", "none", ""),
    ("radv.csv", "code size", "lower", "bytes"), ("turnip.csv", "code size", "lower", "dwords"),
    ("radv.csv", "pso duration (ns)", "none", "ns"), ("intel-jay.log", "vrt threads", "higher", ""),
])
def test_direction_and_unit(name, key, direction, unit, samples, read):
    measure = measures_of([read(samples[name])], Selection())[key]
    assert (measure.direction, measure.unit) == (direction, unit)


def test_old_and_new_names_of_a_measure_pair(samples, compare):
    out = compare(samples["anv-old.csv"].splitlines(), samples["anv.csv"].splitlines()).out
    assert "total Instruction Count in shared programs: 150 -> 130 (-13.33%)" in out


def test_cpu_time_is_the_sum_over_threads(samples, read):
    assert read(samples["intel.log"]).cpu_seconds == 3.75


@pytest.mark.parametrize("name", ["a.frag:A=1", "a b.fs:A=0.5:B=vec2(0,1)", "a.spv:main:FS",
                                  "a.foz:byte-16", "v1.2/sky", "sky:A=1"])
def test_a_failure_keeps_its_whole_name(read, name):
    run = read(f"ERROR: {name}: timed out: b.h:2: no\n")
    assert {path: (failure.status, failure.message) for path, failure in run.failures.items()} == {
        name: ("timed out", "b.h:2: no")}


def test_failures(read):
    run = read("ERROR: a.shader_test failed to compile:\nERROR: b c.frag: b c.frag:3: no\n"
               "\n => CRASHED <= while processing these shaders:\n\n    d.shader_test\n\n"
               "e.shader_test - FS shader: 1 inst\nmake: *** Error 1\n")
    assert {path: failure.status for path, failure in run.failures.items()} == {
        A: "refused", "b c.frag": "refused", "d.shader_test": "crashed"}
    assert not run.finished
    assert "file:9: 'make: *** Error 1' is not statistics" in run.remarks


def test_export_keeps_formulas_as_text(command, log, read):
    name = log("a.log", "=cmd|x FS: 1 inst, -2 slack", "@b FS: 2 inst", "'c FS: 3 inst")
    out = command("export", "--format", "csv", name).out
    assert [line.split(",")[0] for line in out.splitlines()[1:]] == [
        "'=cmd|x.shader_test", "'@b.shader_test", "''c.shader_test"]
    assert ",-2" in out
    assert [shader[0][:2] for shader in read(out).shaders] == ["=c", "@b", "'c"]


def test_export_refuses_a_log_that_would_not_read_back(command, log, samples):
    name = log("a.csv", *samples["anv.csv"].replace("SENDs", '"a, b"').splitlines())
    result = command("export", name)
    assert (result.status, result.out) == (2, "") and "use --format csv" in result.err


@pytest.mark.parametrize("form", ["log", "csv"])
def test_export_keeps_verdicts_and_failures(form, store, command, read):
    store("a", {"x.frag": {"instructions": 1, "wrong": "0 for 1"},
                "y.frag": {"status": "timed out", "message": "after 5 s"}}, prefix="in/")
    run = read(command("export", "--format", form).out)
    assert run.wrong == {("in/x.frag", "FS SIMD8", 1): "0 for 1"}
    assert [(path, each.status, each.message) for path, each in run.failures.items()] == [
        ("in/y.frag", "timed out", "after 5 s")]


@pytest.mark.parametrize("second, message", [
    ("b FS: 2 message", "two columns would be called 'message'"),
    ("b FS: 2 inst, some zest", "two columns would be called 'zest'")])
def test_export_refuses_columns_of_one_name(second, message, command, log):
    result = command("export", "--format", "csv", log("a.log", "a FS: 1 zest", second))
    assert result.status == 2 and message in result.err


def test_export_of_a_label_named_like_a_number(command, log, samples, read):
    name = log("a.csv", *samples["anv.csv"].replace("Source hash", "0").splitlines())
    assert len(read(command("export", "--format", "csv", name).out).shaders) == 1
