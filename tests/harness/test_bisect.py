"""`bisect` and `run --against`, on scratch repositories."""
import os
import pathlib
import re
import signal

import pytest


@pytest.fixture(autouse=True)
def programs(corpus):
    corpus(a=10, b=20, calm=30)


@pytest.fixture
def bisect(fake, repository):
    def run(good, *options, status=0):
        state = repository.state()
        result = fake("bisect", *repository.options, *options, good, "main", "corpus",
                      status=status)
        assert repository.state() == state
        return result.stdout

    return run


def culprits(output):
    return re.findall(r"(?m)^commit (\w{40}) ", output)


def test_a_regression_among_32_commits(bisect, repository, trace):
    commits = repository.history(32, {7: {"b": -5}, 21: {"a": 3}})
    output = bisect(commits[0])
    assert output.endswith(f"\nfirst bad commit: {commits[21]}\n") and "Step 21" in output
    assert "instructions HURT: a.shader_test FS SIMD8: 10 -> 13 (30.00%)" in output
    assert output.count("+add r1 r2") == 3
    assert len(repository.builds()) <= 2 + 5
    assert [name for name in trace() if name != "a"] == ["b", "b", "calm", "calm"]


def test_commits_that_do_not_build_are_stepped_over(bisect, repository):
    broken = {step: {"broken": True} for step in (5, 6, 7, 10, 11)}
    commits = repository.history(14, {**broken, 9: {"a": 1}})
    assert bisect(commits[0]).endswith(f"first bad commit: {commits[9]}\n")


def test_the_range_is_named_if_such_commits_hide_the_answer(bisect, repository):
    commits = repository.history(9, {4: {"broken": True}, 5: {"broken": True, "a": 1}})
    assert bisect(commits[0], status=2).endswith(f"is one of: {' '.join(commits[4:7])}\n")


def test_separate_regressions_are_each_named_with_their_shaders(bisect, repository):
    commits = repository.history(12, {2: {"b": 1}, 6: {"a": 1}, 9: {"b": 40}})
    output = bisect(commits[0])
    assert culprits(output) == [commits[2], commits[6], commits[9]]
    assert re.findall(r"HURT: (\w)\S+ FS SIMD8: (\d+ -> \d+)", output) == [
        ("b", "20 -> 21"), ("a", "10 -> 11"), ("b", "21 -> 60")]
    assert output.endswith(f"first bad commit: {commits[2]}\n")


def test_a_regression_behind_a_merge(bisect, repository):
    """The branch forks before GOOD, so all of it lacks GOOD's gain in `a`."""
    fork, good, _ = repository.history(3, {0: {"a": 5, "b": 0}, 1: {"a": 0}})
    repository.git("checkout", "-b", "side", fork)
    side = repository.history(6, {3: {"b": 2}})
    repository.git("checkout", "main")
    repository.git("merge", "--no-edit", "side")
    later = repository.history(2, {0: {"a": 1}})
    assert culprits(bisect(good)) == [side[3], later[0]]


@pytest.mark.parametrize("change, options, line", [
    ("crash", [], "crashed: a.shader_test: the compiler was killed"),
    ("refuse", [], "refused: a.shader_test: "),
    ("narrow", [], "LOST: a.shader_test FS SIMD16"),
    ("wrong", ["--check"], "WRONG: a.shader_test FS SIMD8: expected 1, got 2"),
    ("4", ["--measure", "Max Waves"], "HURT: a.shader_test FS SIMD8: 90 -> 86"),
])
def test_each_kind_of_regression(bisect, repository, change, options, line):
    commits = repository.history(4, {2: {"a": change}})
    output = bisect(commits[0], *options)
    assert line in output and culprits(output) == [commits[2]]


def test_a_passing_crash_does_not_take_the_blame(bisect, repository):
    commits = repository.history(9, {3: {"a": "crash"}, 6: {"a": 0}, 7: {"a": 1}})
    assert culprits(bisect(commits[0])) == [commits[7]]


def test_ends_that_do_not_differ_are_the_only_builds(bisect, repository, fake):
    commits = repository.history(6, {2: {"a": 1}, 4: {"a": 0}})
    assert "do not differ" in bisect(commits[0])
    assert repository.builds() == [commits[0], commits[5]]
    for words, message in {("main", "main~"): "GOOD first", ("v9", "main"): "'v9' is not a commit",
                           ("--measure=speed", "main~", "main"): "instructions, loops"}.items():
        assert message in fake("bisect", *repository.options, *words, "corpus", status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_bisect_repeats_no_build(bisect, fake, repository, until, number):
    commits = repository.history(16, {11: {"broken": True}, 7: {"broken": True},
                                      13: {"a": 1, "stall": True}})
    state = repository.state()
    process = fake.start("bisect", *repository.options, commits[0], "main", "corpus")
    until(pathlib.Path("gate.reached").exists)
    process.send_signal(number)
    process.communicate()
    assert repository.state() == state and len(repository.builds()) > 2
    pathlib.Path("gate").touch()
    assert bisect(commits[0]).endswith(f"first bad commit: {commits[13]}\n")
    assert len(repository.builds()) == len(set(repository.builds()))


def test_another_compiler_runs_in_each_checkout(bisect, repository):
    (repository.path / "stats").write_text(
        'for file; do echo "$file - VS shader: $(cat "$file" costs/* | wc -c) inst"; done')
    commits = repository.history(5, {3: {"a": 1}})
    assert culprits(bisect(commits[0], "--compiler", "sh stats")) == [commits[3]]


def test_against_keeps_the_baseline(fake, repository, trace, corpus):
    repository.commit()
    repository.edit(a=-4)
    state, against = repository.state(), ("run", *repository.options, "--against=HEAD", "corpus")
    for compiled in 6, 3:
        assert "helped: corpus/a.shader_test FS SIMD8: 10 -> 6" in fake(*against).words
        assert len(trace()) == compiled and "10 -> 6" in fake("compare").stdout
    corpus(a=11)
    assert "11 -> 7" in fake(*against).stdout
    assert "13 -> 9" in fake(*against, "--skip=flatten").stdout
    assert len(repository.builds()) == 2 and repository.state() == state
    repository.edit(broken=True)
    state = repository.state()
    assert "work tree does not build" in fake(*against, status=2).stderr
    assert repository.state() == state


def test_against_a_series_reports_each_commit_and_the_whole(fake, repository):
    commits = repository.history(4, {1: {"a": -1}, 2: {"broken": True}, 3: {"b": -2}})
    against = "run", *repository.options, "--against", f"{commits[0]}..", "corpus"
    result = fake(*against, "-s", "-m", "instructions")
    assert re.findall(r"Step \d|whole series|\d+ -> \d+(?= )", result.stdout) == [
        "Step 1", "120 -> 118", "20 -> 18", "Step 3", "118 -> 114", "40 -> 36",
        "whole series", "120 -> 114", "60 -> 54"]
    assert commits[2][:12] in result.stderr
    assert fake(*against, "--format=html").stdout.lower().startswith("<!doctype html>")
    assert sorted(os.listdir()) == ["cache", "corpus", "gate.builds", "shaderstat.db", "the repo"]


@pytest.mark.parametrize("changes, options, line", [
    ({0: "refuse", 2: "crash"}, [], "crashed: a.shader_test: "),
    ({0: "refuse", 2: "wrong"}, ["--check"], "WRONG: a.shader_test FS SIMD8"),
    ({0: "narrow", 2: "wrong"}, ["--check"], "WRONG: a.shader_test FS SIMD16"),
])
def test_a_fault_in_what_the_good_commit_lacks(bisect, repository, changes, options, line):
    commits = repository.history(5, {step: {"a": words} for step, words in changes.items()})
    output = bisect(commits[0], *options)
    assert line in output and culprits(output) == [commits[2]]


def test_a_fault_that_both_ends_have_is_no_pass(fake, repository):
    commits = repository.history(2, {0: {"a": "wrong"}})
    fake("bisect", *repository.options, "--check", *commits, "corpus", status=1)
    pathlib.Path("corpus/notes.txt").touch()  # Though the runs are kept, this is noticed.
    result = fake("bisect", *repository.options, "--check", *commits, "corpus", status=1)
    assert "nothing to bisect" in result.stdout
    assert "wrong result: corpus/a.shader_test" in result.stderr and "1 .txt" in result.stderr


def test_a_commit_that_refuses_everything(bisect, fake, repository):
    everything = dict.fromkeys(("a", "b", "calm"), "refuse")
    commits = repository.history(4, {2: everything})
    assert culprits(bisect(commits[0])) == [commits[2]]
    bisect(commits[2], status=2)
    repository.edit(a=0)
    result = fake("run", *repository.options, "--against=HEAD", "corpus", status=2)
    assert "nothing was compared" in result.stderr


def test_against_gates_lost_shaders_but_not_programs_left_out(fake, repository, trace):
    repository.commit()
    against = "run", *repository.options, "--against=HEAD", "--fail-above=instructions=0"
    repository.edit(a=-1)
    fake(*against, "--name=better", "corpus")
    baseline, = fake.query("SELECT name FROM runs WHERE name <> 'better'")[0]
    trace()
    assert "LOST: 0" in fake(*against, "--only-changed", baseline, "better").words
    assert trace() == ["a", "a"]
    repository.edit(b="narrow")
    assert "b.shader_test FS SIMD16" in fake(*against, "corpus", status=1).stderr


@pytest.mark.parametrize("words, message", [
    (["--against=HEAD", "--format=pdf"], "invalid choice: 'pdf'"),
    (["--against=HEAD", "--fail-above=2"], "is not like instructions=2.5"),
    (["--against=main...main"], "with two dots"),
    (["--against=main..absent"], "'absent' is not a commit"),
    (["--against=HEAD", "--driver=mesa"], "--option build=DIR"),
])
def test_a_slip_is_refused_before_anything_is_built(fake, repository, words, message):
    repository.commit()
    assert message in fake("run", *repository.options, *words, "corpus", status=2).stderr
    assert not os.path.exists("gate.builds")
