"""`--option gpu=A,B,C` in every command, and measures that a worker describes."""
import json
import pathlib
import signal

import pytest

LIST = "--option=gpu=a,b,c"


def names(fake):
    return [name for name, in fake.query("SELECT name FROM runs ORDER BY id")]


@pytest.fixture
def pair(fake, corpus):
    """x gets better on a and c, and y worse on b."""
    corpus(x=10, y=20, z=30)
    fake("run", "--name=before", "--log=before.log", LIST, "corpus")
    corpus(x="10 a=-1 c=-1", y="20 b=5")
    fake("run", "--name=after", "--log=after.log", LIST, "corpus")


def test_one_report_has_a_block_for_each_result(fake, pair):
    assert names(fake) == [f"{name}@{gpu}" for name in ("before", "after") for gpu in "abc"]
    for runs in [], ["before", "after"], ["before.log", "after.log"]:
        shared, other = fake("compare", "-m", "instructions", *runs).stdout.split("\nb\n=\n")
        assert shared.startswith("a and c had the same results\n")
        assert "120 -> 118" in shared and "120 -> 130" in other
    assert "### a and c had the same results" in fake("compare", "--format=markdown").stdout
    page = fake("compare", "--format=html").stdout
    assert page.count("<h2>") == 2 and "<h2>a and c had the same results</h2>" in page
    document = json.loads(fake("compare", "--format=json").stdout)
    assert [each["gpu"] for each in document["comparisons"]] == ["a", "b", "c"]
    assert [each["comparisons"] for each in document["blocks"]] == [[0, 2], [1]]
    assert "FAILED (b)" in fake("compare", "--fail-above=instructions=1", status=1).stderr


def test_the_other_commands_take_the_shared_name(fake, pair, trace):
    shown = fake("diff", "before", "after", "y.shader_test FS SIMD8").stdout
    assert shown.startswith("a and c had the same results") and shown.count("\n+add") == 5
    assert fake("show", "after").stdout.count("run:      after@") == 3
    assert "a, b and c had the same results" in fake("rules", "before", "after").stdout
    assert "after@b" in fake("export", "after", status=2).stderr
    fake("export", "-o", "out.csv")
    assert sorted(map(str, pathlib.Path().glob("*.csv"))) == [f"out@{gpu}.csv" for gpu in "abc"]
    trace()
    fake("run", "--only-changed", "before", "after", LIST)
    assert trace() == ["x"] * 3 + ["y"] * 3
    fake("remove", "before", "after@b")
    assert names(fake) == ["after@a", "after@c", "run-7@a", "run-7@b", "run-7@c"]


def test_a_gpu_on_one_side_is_named_and_fails_a_gate(fake, corpus):
    corpus(x=10)
    fake("run", "--name=before", "--option=gpu=a,b", "corpus")
    fake("run", "--name=after", "--option=gpu=a,c", "corpus")
    for form in "text", "totals", "lines", "markdown", "html":
        report = fake("compare", f"--format={form}").stdout
        assert "b is not compared" in report and "c is not compared" in report
    assert [(each["gpu"], each["side"]) for each in json.loads(
        fake("compare", "--format=json").stdout)["unpaired"]] == [("b", "before"), ("c", "after")]
    assert "FAILED: b is not" in fake("compare", "--fail-above=instructions=0", status=1).stderr
    fake("run", "--name=one", "--option=gpu=b", "corpus")
    assert "a is not compared" in fake("compare", "before", "one").stdout
    assert "share no GPU" in fake("compare", "after", "one", status=2).stderr


@pytest.mark.parametrize("gpus, message", [
    ("a,absent", "no GPU called 'absent'"), ("a,,b", "commas between"), ("a,b,a", "a twice")])
def test_a_bad_list_is_refused_before_any_work(fake, corpus, trace, gpus, message):
    corpus(x=10)
    fake("run", "--name=first", "corpus")
    trace()
    assert message in fake("run", f"--option=gpu={gpus}", "corpus", status=2).stderr
    assert not trace() and names(fake) == ["first"]


def test_a_crash_on_one_gpu_fails_the_run(fake, corpus):
    corpus(x="10 a=crash", y=5)
    assert "a: crashed: corpus/x" in fake("run", LIST, "corpus", status=1).stderr
    assert fake.query("SELECT run FROM failures") == [("run-1@a",)]


def test_a_list_is_replaced_whole_and_only_once_it_is_finished(fake, corpus, trace, until):
    corpus(x=10)
    fake("run", "--name=n", "--option=gpu=a,d", "corpus")
    assert "'n@a'" in fake("run", "--name=n", "corpus", status=2).stderr
    corpus(x="11 b=wait")
    trace()
    run = fake.start("run", "--name=n", "--replace", LIST, "corpus")
    until(lambda: pathlib.Path("trace").read_text().count("x.") == 2)
    run.send_signal(signal.SIGINT)
    run.communicate()
    assert fake.costs("n@a") == {"x.shader_test": 10}
    trace()
    pathlib.Path("gate").touch()
    assert "other GPUs" in fake("run", "--resume", "--option=gpu=a,b", status=2).stderr
    fake("run", "--resume")
    assert trace() == ["x", "x"] and names(fake) == ["n@a", "n@b", "n@c"]
    assert fake.costs("n@a") == {"x.shader_test": 11}


def test_shards_merge_for_each_gpu(fake, corpus):
    corpus(x="10 b=1", y=20)
    for shard in 1, 2:
        fake("run", f"--name=part{shard}", f"--shard={shard}/2", f"--db={shard}.db", LIST, "corpus")
    fake("merge", "--name=n", "1.db", "2.db")
    assert fake.costs("n@b") == {"x.shader_test": 11, "y.shader_test": 20}
    assert fake("remove", "n").stdout == "removed n@a, n@b, n@c\n"


def test_without_reports_on_each_gpu(fake, corpus):
    corpus(x="10 b=1")
    report = fake("run", "--without=busy", "-m", "instructions", LIST, "corpus").stdout
    assert "a and c had the same" in report and "24 -> 20" in report and "26 -> 22" in report


def test_a_commit_is_built_once_for_all_gpus(fake, corpus, repository, trace):
    corpus(x=10)
    commits = repository.history(3, {1: {"x": "b=2"}, 2: {"x": "b=2 1"}})
    words = "run", *repository.options, LIST, "-m", "instructions", "corpus"
    report = fake(*words, f"--against={commits[0]}..").stdout
    assert sorted(repository.builds()) == sorted(commits)
    for title in "Step 1: a and c had the same results", "Step 1: b", "(2 steps): b":
        assert f"{title}\n" in report
    repository.edit(x="c=-3")
    trace()
    report = fake(*words, f"--against={commits[0]}").stdout
    assert trace() == ["x"] * 3 and "a and b had the same" in report and "20 -> 14" in report
    assert fake("compare", "-m", "instructions").stdout == report


def test_bisect_follows_each_gpu_to_its_own_commit(fake, corpus, repository):
    corpus(x=10, y=10)
    commits = repository.history(6, {2: {"x": "b=2"}, 4: {"y": "a=1 c=1"}})
    answer = fake("bisect", *repository.options, LIST, commits[0], "HEAD", "corpus").stdout
    assert answer.endswith(f"later bad commit: {commits[4]}\nfirst bad commit: {commits[2]}\n")
    assert "on a, c: no regression\non b:\n  instructions HURT: x." in answer
    assert "on a, c:\n  instructions HURT: y." in answer
    assert len(set(repository.builds())) == len(repository.builds())


def test_reports_follow_what_a_worker_says_of_its_measures(fake, corpus):
    for name, cost in ("before", 10), ("after", 8):
        corpus(x=f"{cost} a=described")
        fake("run", f"--name={name}", "--option=gpu=a,b", f"--db={name}.db", "corpus")
    fake("merge", "before.db", "after.db")
    report = fake("compare").stdout
    assert "Lanes HURT:" in report and "Seed, in 2 shaders" in report
    assert "Lanes: 20 -> 16 (-20.00 %) lanes" in fake("compare", "--format=totals").stdout
    assert "All about Lanes" in fake("compare", "--format=json").stdout
    assert set(fake.query("SELECT measure, effect FROM changes WHERE before_run = 'before@a' AND "
                          "measure IN ('Lanes', 'Seed')")) == {("Lanes", "HURT"),
                                                               ("Seed", "changed")}
    gated = fake("compare", "-m", "lanes", "--fail-above=lanes=50")
    assert gated.stdout.count("total Lanes") == 1 and "does not apply to b" in gated.stderr
    fake("compare", "--fail-above=lanes=5", status=1)
