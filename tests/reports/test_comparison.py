"""The figures of a report, and everything that it says it left out."""
import json

import pytest

from reports.intervals import t_quantile

pytestmark = pytest.mark.python_only


def ends(figures):
    return figures["before"], figures["after"]


def counts(measure):
    return measure["helped"]["count"], measure["hurt"]["count"]


def shaders(values, name="inst"):
    return [f"s{index} FS: {value} {name}" for index, value in enumerate(values)]


@pytest.mark.parametrize("freedom, value", [(1, 12.7062), (2, 4.3027), (3, 3.1824), (4, 2.7764),
                                            (9, 2.2622), (30, 2.0423), (500, 1.9647),
                                            (501, 1.9647), (1000, 1.9623), (10 ** 7, 1.9600)])
def test_t_quantile(freedom, value):
    assert t_quantile(freedom) == pytest.approx(value, abs=6e-5)


def test_repeats_of_a_stage_pair_in_order(compare_json):
    measure = compare_json(["a VS: 5 inst", "a VS: 20 inst"],
                           ["a VS: 7 inst", "a VS: 20 inst"])["measures"]["instructions"]
    assert (ends(measure["shared"]), counts(measure)) == ((25, 27), (0, 1))


def test_interval_covers_only_affected_shaders(compare_json):
    measure = compare_json(shaders([20] * 30),
                           shaders([18, 18, 22, 22] + [20] * 26))["measures"]["instructions"]
    assert measure["interval"] == pytest.approx({"low": -3.6748, "high": 3.6748}, abs=1e-4)
    assert measure["verdict"].startswith("Inconclusive result (value mean")


@pytest.mark.parametrize("name, before, after, verdict", [
    ("inst", [10] * 4, [9] * 4, "Instructions are helped."),
    ("inst", [10] * 4, [12] * 4, "Instructions are HURT."),
    ("waves", [10] * 4, [12] * 4, "Waves are helped."),
    ("waves", [10] * 4, [9] * 4, "Waves are HURT."),
    ("stalls", [0] * 4, [3] * 4, "Stalls are HURT."),
    ("inst", [10] * 3, [9] * 3, None),
    ("inst", [1000] * 9 + [1], [900] * 9 + [2],
     "Inconclusive result (%-change mean confidence interval includes 0)."),
    ("inst", [1000] * 20 + [1] * 20, [900] * 20 + [2] * 20, "Inconclusive result (value mean "
     "confidence interval and %-change mean confidence interval disagree)."),
])
def test_verdict(name, before, after, verdict, compare_json):
    measure, = compare_json(shaders(before, name), shaders(after, name))["measures"].values()
    assert measure["verdict"] == verdict


def test_absent_is_not_zero(compare_json):
    result = compare_json(["a VS: 4 inst", "a FS: 9 inst, 5 tex", "b FS: 9 inst, 7 tex"],
                          ["a VS: 4 inst", "a FS: 9 inst, 4 tex", "b FS: 9 inst"])
    tex = result["measures"]["tex"]
    assert (ends(tex["shared"]), tex["count"]) == ((5, 4), 1)
    assert result["notes"] == {"one_sided": ["b.shader_test FS"]}


@pytest.mark.parametrize("form", ["text", "totals", "markdown"])
def test_measure_of_one_run_has_no_total(compare, form):
    out = compare(["a FS: 9 inst"], ["a FS: 8 inst, 4 tex"], "--format", form).out
    mention, = (line for line in out.splitlines() if "tex" in line.lower())
    assert "left out of tex" in mention


def test_rise_from_zero_has_no_relative_figure(compare, compare_json):
    logs = shaders([0, 4], "stalls"), shaders([6, 5], "stalls")
    hurt = compare_json(*logs)["measures"]["stalls"]["hurt"]
    assert (hurt["count"], hurt["from_zero"], hurt["relative"]["mean"]) == (2, 1, 0.25)
    assert "0 -> 6 (from zero)" in compare(*logs).out


def test_huge_totals_are_exact_and_keep_their_sign(compare):
    out = compare(shaders([10 ** 17] * 200), shaders([10 ** 17] * 199 + [10 ** 17 - 1])).out
    assert f"shared programs: {2 * 10 ** 19} -> {2 * 10 ** 19 - 1} (-<.01%)" in out


def test_small_fractions_stay_apart(compare):
    assert "0.125 -> 0.122 (-2.50%)" in compare(["a FS: 0.125000 v"], ["a FS: 0.121875 v"]).out


def test_changed_loops(compare_json):
    logs = (["a FS: 10 inst, 1 loops", "b FS: 5 inst, 0 loops"],
            ["a FS: 40 inst, 0 loops", "b FS: 4 inst, 0 loops"])
    result = compare_json(*logs)
    assert ends(result["measures"]["instructions"]["shared"]) == (5, 4)
    assert counts(result["measures"]["loops"]) == (1, 0)
    assert result["notes"] == {"loops_changed": ["a.shader_test FS"]}
    result = compare_json(*logs, "--ignore-loops", "-m", "inst")
    assert (ends(result["measures"]["instructions"]["shared"]), result["notes"]) == ((15, 44), {})


@pytest.mark.parametrize("stage, total", [("FS", 30), ("fs simd16", 20), ("SIMD8", 11), ("VS", 1)])
def test_stage(stage, total, compare_json):
    lines = ["a VS SIMD8: 1 inst", "a FS SIMD8: 10 inst", "a FS SIMD16: 20 inst"]
    result = compare_json(lines + ["a GS: 7 inst"], lines, "-S", stage)
    assert (result["measures"]["instructions"]["shared"]["after"], result["lost"]) == (total, [])


@pytest.mark.parametrize("options, message", [
    (["-m", "cycels"], "no measure is called 'cycels'; the known ones are: instructions, cycles"),
    (["-S", "GS"], "the stages are: FS"), (["--fail-above", "x=1"], "known ones"),
    (["--fail-above", "cycles"], "is not like"), (["--labels", "a,b"], "for 1 pair"),
    (["--derive", "cycles=1"], "already a measure"), (["--derive", "a=a+1"], "known ones"),
    (["--derive", "a=cycles**2"], "cycles**2\n           ^"), (["--derive", "a=(1"], "')'"),
    (["--derive", "a=__import__('os')"], "no measure is called '__import__'"),
    (["--derive", "a=" + "(" * 5000], "limit of 200"), (["-o", "after.log"], "is an input"),
])
def test_mistakes(options, message, compare):
    result = compare(["a FS: 1 inst, 2 cycles"], ["a FS: 1 inst, 2 cycles"], *options)
    assert (result.status, result.out) == (2, "") and message in result.err


def test_names_in_any_case_and_spelling(compare_json):
    lines = ["a FS: 1 inst, 2 cycles, 3 code size, 4 max-temps"]
    assert list(compare_json(lines, lines, "-m", "CYCLES,Inst, bytes,max_temps")["measures"]) == [
        "cycles", "instructions", "code size", "max-temps"]


@pytest.mark.parametrize("expression, before, after", [
    ("instructions+stalls", 70, 63), ("inst + 2*STALLS", 80, 64), ("-(inst - 2) / 4", -14.5, -15),
    ("code size - max-temps-(ss)", 193, 193), ("code_size*.5", 100, 100), ("10-3-2", 5, 5),
    ("inst / (stalls - 1)", 0, 0)])
def test_derive(expression, before, after, compare_json):
    rest = ", 200 code size, 4 max-temps, 3 (ss)"
    result = compare_json(["a FS: 60 inst, 10 stalls" + rest], ["a FS: 62 inst, 1 stalls" + rest],
                          "--derive", f"cost={expression}", "--derive", "twice=cost*2")
    assert ends(result["measures"]["cost"]["shared"]) == (before, after)
    assert ends(result["measures"]["twice"]["shared"]) == (2 * before, 2 * after)


def test_direction_of_a_new_measure(compare_json):
    logs = ["a FS: 1 zest"], ["a FS: 2 zest"]
    assert counts(compare_json(*logs)["measures"]["zest"]) == (0, 1)
    assert counts(compare_json(*logs, "--higher-is-better", "Zest")["measures"]["zest"]) == (1, 0)


@pytest.mark.parametrize("old, new", [("/home/a/db/", "shaders/"), ("", "./"), ("x/y/", "")])
def test_logs_from_different_folders_pair(old, new, compare_json):
    result = compare_json(
        [f"{old}one/1 FS: 10 inst", f"{old}two/1 FS: 20 inst", f"{old}two/2 FS: 30 inst"],
        [f"{new}two/1 FS: 19 inst", f"{new}two/2 FS: 30 inst"])
    assert ends(result["measures"]["instructions"]["shared"]) == (50, 49)
    assert [each["path"] for each in result["lost"]] == [f"{new}one/1.shader_test"]


def test_applications_that_reuse_file_names_do_not_pair(compare_json):
    result = compare_json(["one/1 FS: 1 inst", "one/2 FS: 2 inst", "two/1 FS: 3 inst"],
                          ["two/1 FS: 3 inst", "two/2 FS: 4 inst"])
    assert (result["shared"], result["affected"]) == (1, 0)


def test_nothing_shared(compare):
    assert "share no shader" in compare(["a FS: 1 inst"], ["b FS: 1 inst"]).err


def test_by_application(compare_json):
    paths = "/db/all/one/x/1", "/db/all/one/y/1", "/db/all/two/1", "/db/all/loose"
    result = compare_json([f"{path} FS: 10 inst" for path in paths],
                          [f"{path} FS: {9 + n} inst" for n, path in enumerate(paths)], "--by-app")
    assert [(each["name"], each["affected"], ends(each["measures"]["instructions"]))
            for each in result["applications"]] == [
        ("all", 1, (10, 12)), ("one", 1, (20, 19)), ("two", 1, (10, 11))]


@pytest.mark.parametrize("form", ["text", "totals", "lines", "markdown"])
def test_wrong_comes_first_and_is_never_helped(form, store, command):
    store("a", {"good": {"instructions": 10}, "bad": {"instructions": 777}})
    store("b", {"good": {"instructions": 9}, "bad": {"instructions": 1, "wrong": "0 for 1"}})
    status, out, _ = command("compare", "--format", form)
    assert status == 1 and out.startswith("WRONG: ") and "bad FS SIMD8" in out and "0 for 1" in out
    assert "10 -> 9" in out and "777" not in out


def test_notes_on_stored_runs(store, command):
    one = {"instructions": 1}
    store("a", {"code": {**one, "code": "x"}, "source": one, "dies": one, "mended": {
        "status": "refused"}, "fixed": {**one, "wrong": ""}}, options="--skip=x")
    store("b", {"code": {**one, "code": "y"}, "source": {**one, "source": 2}, "mended": one,
                "dies": {"status": "crashed", "message": "signal 11"}, "fixed": one},
          corpus="/other")
    result = command("compare", "--format", "json")
    notes = json.loads(result.out)["comparisons"][0]["notes"]
    assert {note["kind"]: note["items"] for note in notes} == {
        "newly_failing": ["dies: crashed: signal 11"], "no_longer_failing": ["mended"],
        "was_wrong": ["fixed FS SIMD8"], "source_changed": ["source"],
        "only_code_changed": ["code FS SIMD8"]}
    assert result.err == ("warning: the runs differ in options: --skip=x -> none\n"
                          "warning: the runs differ in corpus: /c -> /other\n")


def test_unfinished_run(store, command):
    store("a", {"x": {"instructions": 1}, "y": {"instructions": 1}})
    store("b", {"x": {"instructions": 1}}, finished=0)
    _, out, err = command("compare")
    assert err == "warning: the run 'b' is unfinished\n"
    assert "LOST:   0" in out and "1 shader left out because a run is unfinished" in out


@pytest.mark.parametrize("name", ["Max warps/SM", "Subgroups per SIMD", "Occupancy",
                                  "Shader Processor Utilization Percentage"])
def test_a_drivers_occupancy_is_better_when_higher(name, compare_json):
    before, after = ([f"Pipeline hash,Executable name,{name}", f"12,fragment,{value}"]
                     for value in (2, 3))
    assert counts(compare_json(before, after)["measures"][name]) == (1, 0)


@pytest.mark.parametrize("form", ["text", "totals", "lines", "markdown", "html"])
def test_measures_that_an_older_run_lacks_take_one_line(form, store, command):
    store("old", {"x": {"instructions": 1, "code": "a"}})
    store("new", {"x": {"instructions": 1, "peak registers": 9, "weighted cycles": 7, "code": "b"}})
    status, out, err = command("compare", "--format", form)
    mention, = (line for line in out.splitlines() if "peak registers" in line)
    assert (status, err) == (0, "") and "1 shader left out of peak registers, weighted" in mention
    assert "1 shader with changed code but no changed count" in out


WRONG = {"instructions": 1, "wrong": "0 for 1", "code": "bad"}
RIGHT = {"instructions": 1, "code": "good"}
UNCHECKED = {"instructions": 1, "code": "bad"}


@pytest.mark.parametrize("states, blamed", [
    ([RIGHT, WRONG, WRONG, WRONG], [1, 0, 0, 1]),
    ([RIGHT, WRONG, RIGHT, WRONG], [1, 0, 1, 1]),
    ([RIGHT, WRONG, {"status": "crashed"}, WRONG], [1, 0, 0, 1]),
    ([RIGHT, WRONG, UNCHECKED, WRONG], [1, 0, 0, 1]),
    ([WRONG, WRONG, WRONG], [0, 0, 0]),
])
def test_a_series_blames_the_step_that_broke_a_shader(states, blamed, store, command):
    for index, state in enumerate(states):
        store(str(index), {"x": state, "other": RIGHT})
    status, out, _ = command("series", "--format=json", *range(len(states)))
    *steps, whole = json.loads(out)["comparisons"]
    assert status == 1 and [len(each["wrong"]) for each in (*steps, whole)] == blamed
    assert whole["shared"] == steps[-1]["shared"] == 1
    assert ("still_wrong" in [note["kind"] for note in steps[-1]["notes"]]) != blamed[-2]


def test_shaders_that_the_check_could_not_judge_are_named(store, command):
    store("a", {"x": RIGHT, "y": RIGHT})
    store("b", {"x": WRONG, "y": RIGHT})
    store.connection.execute("UPDATE verdicts SET verdict = 'unchecked'")
    status, out, _ = command("compare")
    assert status == 0 and "instructions in shared programs: 2 -> 2" in out
    assert "\nUNCHECKED: 1 shader that --check could not judge:\n    x FS SIMD8\n" in out
