"""`--budget` and `--budgets`: what fails, what is an error, and files as people save them."""
import json

import pytest

pytestmark = pytest.mark.python_only
RUN = ("ui/text FS SIMD8: 10 inst, 100 cycles, 8 waves, 3 peak registers",
       "ui/text FS SIMD16: 12 inst, 501 cycles, 4 waves, 6 peak registers",
       "world/lit VS SIMD8: 40 inst, 500 cycles, 8 waves, 9 peak registers",
       "world/lit FS SIMD8: 90 inst, 2000 cycles, 8 waves, 30 peak registers")
TEXT, WIDE = "ui/text.shader_test FS SIMD8", "ui/text.shader_test FS SIMD16"
VERTEX, LIT = "world/lit.shader_test VS SIMD8", "world/lit.shader_test FS SIMD8"


@pytest.fixture
def judge(command, log, tmp_path):
    def run(text, *options, name="budgets.txt", lines=RUN):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return command("budgets", "--budgets", name, *options, log("run.log", *lines))
    return run


def named(result):
    return [line.strip().partition(": ")[0] for line in result.err.splitlines() if line[0] == " "]


def test_a_failure_names_the_shader_its_value_and_the_limit(command, log):
    assert command("budgets", "--budget", "cycles=500", log("run.log", *RUN)) == (
        1, "budgets: FAILED; 4 shaders judged\n",
        "FAILED: cycles over the budget of 500 (--budget) in 2 shaders:\n"
        f"    {LIT}: 2000 cycles, limit 500\n    {WIDE}: 501 cycles, limit 500\n")


@pytest.mark.parametrize("text, options, failing", [
    ("* cycles=2000", (), []),
    ("ui cycles=500", (), [WIDE]),
    ("ui cycles=9999\n* inst=40", (), [LIT]),
    ("* cycles=400\nworld cycles=9999", (), [LIT, WIDE, VERTEX]),
    ("* cycles=400 except=ui stage=fragment", (), [LIT]),
    ("* stage='FS SIMD8' cycles=99.5", (), [LIT, TEXT]),
    ("* cycles=400", ("-S", "VS"), [VERTEX]),
    ("ui cycles=1", ("-S", "VS"), []),
    ("* waves=8", (), [WIDE]),
    ("* peak registers=9 cycles=5000", (), [LIT]),
    ("* cost=112", ("--derive", "cost=inst+cycles", "-S", "SIMD16"), [WIDE]),
])
def test_what_is_judged(judge, text, options, failing):
    result = judge(text, *options)
    assert (result.status, named(result)) == (int(bool(failing)), failing)


@pytest.mark.parametrize("text", [
    "\ufeffui/* cycles=500 inst=11\r\n", "ui/* cycles=500 inst=11".encode("utf-16"),
    "# Limits\n\n  ui/*\t cycles = 500 ,  inst=11  # why\n", "ui/*,cycles=500,inst=11,,\n,,,\n",
    'sep=;\n"# Limits";;\n"ui/*";"cycles=500";"inst=11"\n', '"ui/* cycles=500 inst=11",\n',
    "\u201cui/*\u201d\xa0Cycles=500.0 Instructions=11", "ui\\* cycles=500 inst=11",
    b"# caf\xe9\nui/*\tcycles=500\tinst=11\n", "'ui/*' 'cycles'=500 inst=\"11\""])
def test_a_file_as_people_save_it(judge, text):
    result = judge(text)
    assert (result.status, named(result)) == (1, [WIDE, WIDE])


@pytest.mark.parametrize("text, message", [
    ("* cycles=1\nsky cycles=1", "budgets.txt:2: 'sky' matches no shader"),
    ("ui stage=VS cycles=1", "'ui stage=VS' matches no shader"),
    ("* gpu=tgl cycles=1", "'* gpu=tgl' matches no shader; no run is known to be for that GPU"),
    ("shader,cycles,inst\nui,500,11", "a row of headings begins with #"),
    ("*:A=vec2(0,1) cycles=1", "'*:A=vec2(0,1)' matches no shader"),
    ("* cycels=1", "budgets.txt:1: no measure is called 'cycels'"),
    ("* cycles=1,500", "may mark thousands"), ("* cycles=1.500", "may be a fraction"),
    ("* cycles=1 500", "'500' is not like"), ("* cycles=5%", "--fail-above"),
    ("* cycles=-1", "not a number"), ("* cycles=nan", "not a number"),
    ("* cycles=", "is not like"), ("*,500", "is not like"),
    ("cycles=500", "expected a pattern"), ("* stage=FS", "expected a pattern"),
    ("# nothing", "has no budget"), pytest.param("#" * 2 ** 21, "limit of 1 MB", id="large")])
def test_a_budget_that_could_not_fail_is_an_error(judge, text, message):
    result = judge(text)
    assert result.status == 2 and message in result.err


@pytest.mark.parametrize("line, status, message", [
    ("ERROR: ui/new.frag: refused: no", 1, "1 program with a budget did not compile"),
    ("ERROR: sky/new.frag: refused: no", 0, ""),
    ("UNFINISHED: run", 1, "1 run unfinished"),
    ("ui/cut FS: 9 inst,", 1, "could not be read"),
    ("ui/few FS: 9 inst", 0, "does not apply to 1 shader with no value of cycles"),
    (f"WRONG: {LIT}: differs", 1, "1 shader WRONG")])
def test_what_has_no_value(judge, line, status, message):
    result = judge("ui cycles=600", lines=(*RUN, line))
    assert result.status == status and message in result.err


def test_a_permutation_that_failed_fails_its_budget(judge):
    result = judge("*:A=1 cycles=600", lines=(*RUN, "ERROR: a.frag:A=1: refused: a.frag:2: no"))
    assert result.status == 1 and "did not compile:\n    a.frag:A=1\n" in result.err


def test_a_shard_may_lack_a_budgets_shaders(judge):
    result = judge("sky cycles=1\nui cycles=500", lines=(*RUN, "SHARD: 1/2"))
    assert (result.status, named(result)) == (1, [WIDE]) and "partial run" in result.err


def test_a_report_judges_the_later_run_and_forgives_a_deleted_shader(compare, tmp_path):
    (tmp_path / "budgets").write_text("world cycles=1\nui cycles=500\n")
    result = compare(RUN, RUN[:2], "--budgets", "budgets", "--format", "json")
    failure, = json.loads(result.out)["comparisons"][0]["failed_gates"]
    assert result.status == 1 and "'world' matches no shader any more" in result.err
    assert failure == {"kind": "budget", "items": [f"{WIDE}: 501 cycles, limit 500"],
                       "text": "cycles over the budget of 500 (budgets:2) in 1 shader"}


def test_a_series_is_judged_where_it_ends(command, log):
    files = [log(f"{at}.log", f"a FS: {count} inst") for at, count in enumerate((5, 9, 6))]
    assert [command("series", "--budget", f"inst={limit}", *files).status
            for limit in (6, 5)] == [0, 1]


def test_each_gpu_is_held_to_the_measures_that_it_has(command, log, tmp_path):
    log("run@kbl.log", "a FS: 9 inst, 90 cycles")
    log("run@navi21.log", "a FS: 20 inst, 70 VGPRs")
    (tmp_path / "budgets").write_text("* VGPRs=64\n* gpu=kbl inst=10\n")
    result = command("budgets", "--budgets", "budgets", "run.log")
    assert result.status == 1 and result.err.count("FAILED") == 1
    assert "FAILED (navi21): VGPRs over" in result.err


def test_a_projects_patterns_start_at_its_folder(command, store, tmp_path):
    store("run", {"ui/a.frag": {"cycles": 9}, "b.frag": {"cycles": 9}},
          corpus=str(tmp_path / "shaders"), prefix="/home/ui/shaders/")
    (tmp_path / "shaderstat.toml").write_text(
        '[budgets]\n"./shaders/b.frag" = { cycles = 9 }\n'
        '"ui" = [{ cycles = 8.5, stage = "FS" }]\n')
    result = command("budgets", "--budgets", "shaderstat.toml")
    assert named(result) == ["/home/ui/shaders/ui/a.frag FS SIMD8"]
    assert "(shaderstat.toml:3)" in result.err


def test_an_unquoted_pattern_in_a_project_is_explained(judge):
    result = judge("[budgets]\nlit.frag = { cycles = 5 }\n", name="shaderstat.toml")
    assert result.status == 2 and "shaderstat.toml:2: expected a pattern in quotes" in result.err


@pytest.mark.parametrize("gpus, status", [('"kbl"', 2), ('["kbl", "mesa:navi21"]', 0)])
def test_a_part_of_a_project_may_lack_only_another_gpus_measure(command, store, tmp_path, gpus,
                                                                status):
    store("run", {"a.frag": {"cycles": 9}}, corpus=str(tmp_path), compiler="genc")
    store.connection.execute("INSERT INTO run_properties VALUES (1, 'partial project', 1)")
    (tmp_path / "shaderstat.toml").write_text(f'gpus = {gpus}\n[budgets]\n"*" = {{ VGPRs = 1 }}\n')
    result = command("budgets", "--budgets", "shaderstat.toml")
    assert result.status == status and "no measure is called 'VGPRs'" in result.err
