"""Shards, `merge`, and the recipes that spread a run over machines."""
import os
import pathlib
import shutil
import subprocess

import pytest


@pytest.fixture(autouse=True)
def programs(corpus):
    corpus({f"app{number % 2}/p{number}": number + 1 for number in range(9)},
           refused="1 refuse", archive=":a 1\n:b 2")


def shard(fake, index, *options, count=3):
    fake("run", "--db", f"{index}.db", "--shard", f"{index}/{count}", *options, "corpus")


def test_three_shards_equal_one_whole_run(fake):
    for index in 1, 2, 3:
        shard(fake, index, "--check", "--name", f"part{index}")
    fake("run", "--check", "--name", "whole", "corpus")
    fake("merge", "--name", "merged", "3.db", "1.db", "2.db")
    assert fake.contents("merged") == fake.contents("whole")
    assert fake("export", "merged").stdout.count(" shader: ") == 22
    report = fake("compare", "-c", "whole", "merged")
    assert report.stdout.startswith("No changes") and not report.stderr
    assert "--replace" in fake("merge", "--name=merged", "1.db", "2.db", "3.db", status=2).stderr


def test_shards_are_even_and_the_same_everywhere(fake):
    shard(fake, 2)
    shutil.copytree("corpus", "elsewhere/copy")
    fake("run", "--shard=2/3", "elsewhere/copy")
    assert fake.costs("run-1") == fake.costs("run-1", "2.db")
    assert fake.query("SELECT count(*) FROM outcomes") == [(4,)]


def test_several_runs_are_told_apart_by_name(fake):
    for index in 1, 2:
        shard(fake, index, "--name=before", count=2)
        shard(fake, index, "--name=after", "--env=EXTRA=1", count=2)
    fake("run", "--db=whole.db", "--name=copied", "corpus")
    fake("merge", "1.db", "2.db", "whole.db")
    assert fake.contents("before") == fake.contents("copied") == fake.contents("copied", "whole.db")
    assert "HURT: 22" in fake("compare", "before", "after").stdout


@pytest.mark.parametrize("options, message", [
    (["--skip=flatten"], "different options"),
    (["--env=CALLED=other 2"], "different compilers"),
    (["--check"], "--check"),
    (["--shard=2/3"], "numbers of shards"),
    (["--shard=1/2"], "shard 1/2 of 'run-1' is in both"),
    (["corpus/../corpus/app0", "fake.frag"], "different shaders"),
])
def test_shards_that_do_not_belong_together_are_refused(fake, options, message):
    pathlib.Path("fake.frag").write_text("1\n")
    shard(fake, 1, count=2)
    shard(fake, 2, *options, count=2)
    assert message in fake("merge", "1.db", "2.db", status=2).stderr
    assert not os.path.exists("shaderstat.db")


@pytest.mark.parametrize("change, message", [
    ("UPDATE runs SET finished = 0", "shard 2/2 in 2.db is unfinished"),
    ("UPDATE run_properties SET value = 1 WHERE key = 'compiler hash'", "two builds of fake 1"),
])
def test_unfinished_shards_and_other_builds_are_refused(fake, change, message):
    shard(fake, 1, count=2)
    shard(fake, 2, count=2)
    fake.query(change, database="2.db")
    assert message in fake("merge", "1.db", "2.db", status=2).stderr


def test_missing_shards_are_named(fake):
    shard(fake, 2)
    assert "missing shards 1/3, 3/3" in fake("merge", "2.db", status=2).stderr


@pytest.mark.parametrize("fault, message, wrong", [
    ("wrong", "wrong result: corpus/bad.shader_test FS SIMD8: expected 1", 2),
    ("crash", "crashed: corpus/bad.shader_test", 0),
])
def test_merge_gives_the_verdict_of_the_whole_run(fake, corpus, fault, message, wrong):
    corpus(bad=f"1 {fault}")
    for index in 1, 2:
        fake("run", f"--db={index}.db", f"--shard={index}/2", "--check", "corpus", status=index % 2)
    result = fake("merge", "1.db", "2.db", status=1)
    assert message in result.stderr and result.stdout.endswith(f"\nWRONG: {wrong}\n")
    assert fake.query("SELECT finished FROM runs") == [(1,)]
    fake("merge", "--db=copy.db", "shaderstat.db")


def test_a_worker_that_fails_on_its_way_out_is_remembered(fake):
    fake("run", "--db=1.db", "--shard=1/1", "--env=LAST_STATUS=23", "corpus", status=1)
    assert "failed after its last program" in fake("merge", "1.db", status=1).stdout


def test_the_files_of_some_shards_are_no_baseline_for_the_whole(fake):
    fake("run", "--name=whole", "corpus")
    for index in 1, 2, 3:
        shard(fake, index, f"--log={index}.log")
    for name in "exported.log", "exported.csv":
        fake("export", "--db=1.db", "-o", name)
    fake("import", "--name=two", "1.log", "3.log")
    fake("export", "-o", "two.csv", "two")
    gate = "compare", "--fail-above=instructions=0"
    for part in "1.log", "exported.log", "exported.csv", "two", "two.csv":
        assert "outside the shard" in fake(*gate, part, "whole", status=1).stderr
    fake(*gate, "1.log", "exported.csv")
    fake("import", "--name=all", "two.csv", "2.log")
    assert "SHARD" not in fake("export", "all").stdout
    assert not fake(*gate, "all", "whole").stderr


@pytest.fixture
def recipe(fake, root, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{os.path.dirname(fake.program)}:{tmp_path}:{os.environ['PATH']}")
    return lambda name: [root / "scripts" / name, "shaderstat.db", "it's", "3",
                         "--env", "NOTE={} $(touch hit) {=1=}", "corpus"]


def check_merged(fake):
    fake("run", "--name=whole", "corpus")
    assert fake.contents("it's") == fake.contents("whole")
    assert fake.query("SELECT env FROM runs WHERE id = 1") == [("NOTE={} $(touch hit) {=1=}",)]
    assert list(map(str, pathlib.Path().rglob("*.db"))) == ["shaderstat.db"]


def test_parallel_retries_a_job_that_is_killed(fake, corpus, recipe, trace):
    corpus(killer="1 murder")
    subprocess.run(recipe("run-parallel"), check=True, timeout=300)
    assert trace().count("killer") == 2
    check_merged(fake)


SBATCH = """#!/bin/sh
count=1
while case $1 in --*) ;; *) false ;; esac; do
    case $1 in --array=1-*) count=${1#*=1-} ;; esac
    shift
done
for task in $(seq $count); do SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_PER_TASK=1 "$@" >&2 || exit; done
echo 17
"""


def test_the_slurm_recipe_with_an_sbatch_that_runs_jobs_at_once(fake, recipe):
    pathlib.Path("sbatch").write_text(SBATCH)
    os.chmod("sbatch", 0o755)
    subprocess.run(recipe("run-slurm"), check=True, timeout=300)
    check_merged(fake)


@pytest.mark.parametrize("name", ["run-parallel", "run-slurm"])
def test_a_recipe_fails_on_a_crash_and_still_stores_the_run(fake, corpus, recipe, name):
    corpus(bad="1 crash")
    pathlib.Path("sbatch").write_text(SBATCH)
    os.chmod("sbatch", 0o755)
    assert subprocess.run(recipe(name), timeout=300).returncode == 1
    assert fake.query("SELECT path, status FROM failures WHERE status = 'crashed'")
    assert list(map(str, pathlib.Path().rglob("*.db"))) == ["shaderstat.db"]
