"""`--fail-above` passes only what it has judged."""
import json

import pytest

pytestmark = pytest.mark.python_only

NARROW, WIDE = "a FS SIMD8: 100 inst, 0 loops", "a FS SIMD16: 100 inst, 0 loops"
LOOPING, VERTEX = "b FS SIMD8: 100 inst, 1 loops", "c VS SIMD8: 100 inst, 0 loops"
BEFORE = [NARROW, WIDE, LOOPING, VERTEX]
LEFT_OUT = "SKIP: c.shader_test: left out by --only-changed"
ONE = {"instructions": 1}


@pytest.fixture
def gate(command):
    """Gives what failed, by kind, for each comparison of the report."""
    def run(*words):
        result = command(*words, "--format=json", "--fail-above=instructions=0")
        failed = [{note["kind"]: note["items"] for note in each["failed_gates"]}
                  for each in json.loads(result.out)["comparisons"]]
        assert result.status == any(failed) == ("FAILED" in result.err)
        return failed
    return run


@pytest.mark.parametrize("gate, named", [
    ("inst=10", ""), ("inst=9.9%", "a"), ("threads=49", "b"), ("threads=50", ""),
    ("stalls=1000", "a")])
def test_fail_above(gate, named, compare):
    result = compare(["a FS: 10 inst, 2 threads, 0 stalls", "b FS: 900 inst, 4 threads, 1 stalls"],
                     ["a FS: 11 inst, 4 threads, 1 stalls", "b FS: 100 inst, 2 threads, 1 stalls"],
                     "-s", "-m", "inst", "--fail-above", gate)
    assert result.status == bool(named)
    assert [name for name in "ab" if f"{name}.shader_test FS" in result.err] == list(named)


def test_gate_cannot_pass_on_nothing(compare):
    assert compare(["a FS: 1 inst"], ["b FS: 1 inst"], "--fail-above", "inst=1").status == 2
    assert compare(["a FS: 1 inst", "b FS: 1 inst"], ["a FS: 1 inst", "ERROR: b.shader_test: no"],
                   "--fail-above", "inst=1").status == 1


@pytest.mark.parametrize("after, failed", [
    (BEFORE, {}),
    ([*BEFORE, "d FS: 9 inst, 0 loops", "b FS SIMD16: 9 inst, 1 loops"], {}),
    ([NARROW, WIDE, "b FS SIMD8: 90 inst, 0 loops", VERTEX], {}),
    ([NARROW, WIDE, "b FS SIMD8: 900 inst, 2 loops", VERTEX],
     {"fail_above": ["b.shader_test FS SIMD8: 100 -> 900 (800.00%)"]}),
    ([NARROW, LOOPING, VERTEX], {"lost": ["a.shader_test FS SIMD16"]}),
    ([LOOPING], {"missing": ["a.shader_test", "c.shader_test"]}),
    ([NARROW, WIDE, LOOPING, "ERROR: c.shader_test: no"], {"newly_failing": ["c.shader_test"]}),
    ([NARROW, WIDE, LOOPING, "c VS SIMD8: 0 loops"], {"one_sided": ["c.shader_test VS SIMD8"]}),
    ([NARROW, WIDE, LOOPING, "c VS SIMD8: 9"],
     {"unread": ["after:4: '9' is not a value and a name"]}),
    ([NARROW, WIDE, LOOPING, LEFT_OUT], {}),
    ([NARROW, WIDE, LEFT_OUT], {"missing": ["b.shader_test"]}),
    ([NARROW, WIDE, LOOPING, "SKIP: c.shader_test requires GLSL 460"],
     {"missing": ["c.shader_test"]}),
])
def test_what_became_of_each_shader(after, failed, gate, log):
    assert gate("compare", log("before", *BEFORE), log("after", *after)) == [failed]


@pytest.mark.parametrize("line, kinds", [
    ("c VS SIMD8: 9", ["unread"]), ("c VS SIMD8: 0 loops", ["one_sided"]),
    ("UNFINISHED: before", ["unfinished"]), (LEFT_OUT, [])])
def test_a_baseline_with_a_hole(line, kinds, gate, log):
    failed, = gate("compare", log("before", NARROW, line), log("after", NARROW, VERTEX))
    assert list(failed) == kinds


def test_a_measure_that_one_run_lacks_cannot_be_judged(compare):
    logs = ["a FS: 1 inst, 1 loops"], ["a FS: 1 inst, 2 loops, 9 peak registers"]
    result = compare(*logs, "--fail-above", "peak registers=0")
    assert result.status == 2 and "no shader has peak registers in both" in result.err


@pytest.mark.parametrize("stage, after, kinds", [
    ("FS", [NARROW, WIDE, LOOPING, "c VS SIMD8: 9"], []),
    ("FS", [NARROW, WIDE, LOOPING], []),
    ("FS", [NARROW, WIDE, VERTEX], ["missing"]),
    ("FS SIMD16", [NARROW, LOOPING, VERTEX], ["lost"]),
    ("VS", [NARROW, "c VS SIMD8: 9"], ["unread"]),
])
def test_a_stage_is_judged_in_full(stage, after, kinds, gate, log):
    failed, = gate("compare", "-S", stage, log("before", *BEFORE), log("after", *after))
    assert list(failed) == kinds


def test_each_pair_and_each_step_is_judged(gate, log):
    whole, short = log("whole", *BEFORE), log("short", NARROW, WIDE, LOOPING)
    missing = {"missing": ["c.shader_test"]}
    assert gate("compare", whole, short, whole, whole) == [missing, {}]
    assert gate("series", whole, short, whole) == [missing, {}, {}]


def test_unfinished_runs_fail_also_after_an_export(store, gate, command):
    store("whole", {"x.frag": ONE, "y.frag": ONE})
    store("cut", {"x.frag": ONE}, finished=0)
    assert gate("compare", "whole", "cut") == [{"missing": ["y.frag"], "unfinished": ["cut"]}]
    for name in "out.log", "out.csv":
        command("export", "-o", name, "cut")
        assert gate("compare", name, "whole") == [{"unfinished": [name]}]


@pytest.mark.parametrize("name", ["out.log", "out.csv"])
def test_an_export_does_not_hide_an_unread_line(name, gate, command, log):
    command("export", "-o", name, log("damaged", NARROW, "c VS SIMD8: 9"))
    (line,), = (each["unread"] for each in gate("compare", name, log("after", NARROW, VERTEX)))
    assert "damaged:2: '9' is not a value" in line


def test_one_shard_is_no_baseline_for_the_whole(store, gate):
    store("part", {"x": ONE}, shard=1, shard_count=2)
    store("whole", {"x": ONE, "y": ONE})
    assert gate("compare", "part", "whole") == gate("compare", "whole", "part") == [
        {"missing": ["y"]}]
    assert gate("compare", "part", "part") == [{}]


def test_a_shader_that_was_wrong_is_judged(store, gate):
    store("a", {"x": {**ONE, "wrong": "0 for 1"}, "y": ONE})
    store("b", {"x": {"instructions": 2}, "y": ONE})
    assert gate("compare") == [{"fail_above": ["x FS SIMD8: 1 -> 2 (100.00%)"]}]


def test_a_wrong_shader_without_statistics_is_not_passed_over(compare):
    lines = ["a FS: 9 inst", "WRONG: 0"]
    assert compare(lines, lines, "--fail-above=instructions=0").status == 0
    result = compare(lines, [*lines, "WRONG: b.frag FS: 0 for 1"], "--fail-above=instructions=0")
    assert result.status == 1 and "after.log:3: 'b.frag FS: 0 for 1' is WRONG" in result.err


def test_standard_input_is_not_compared_with_itself(command):
    result = command("compare", "--fail-above=instructions=0", "-", "-")
    assert result.status == 2 and "only one side" in result.err
