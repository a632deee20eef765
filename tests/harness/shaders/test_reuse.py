"""Stored results stand in for a compilation only when they are the same as it would give."""
import pathlib
import shutil
import signal

import pytest


def test_a_run_with_reused_results_is_whole(game):
    folded = game.shader("light.glsl").replace("result = c;", "result = c * 1.0 + sqrt(c * c) * A;")
    game.commit({"a.frag": folded, "b.frag": folded, "c.frag": "#version 450\nnonsense",
                 "light.glsl": game.header("light", 1)})
    words = "--check", "--vary=A=0,1,10", "."
    game("run", "--name=plain", *words)
    game.write({"b.frag": folded.replace("sqrt", "exp")})
    result = game.against(*words)
    assert "(6 programs reused)" in result.stderr and "(3 programs reused)" in result.stderr
    assert "CPU time" not in result.stdout
    game("run", "--name=fresh", *words)
    baseline = game.git("rev-parse", "--short=12", "HEAD")
    for reused, compiled in (baseline, "plain"), ("work-tree", "fresh"):
        contents = game.shaderstat.contents(reused, game.database)
        assert contents == game.shaderstat.contents(compiled, game.database)
        assert any(count for _, count in contents[-1])
    game("remove", "plain", "fresh")
    game.write({"b.frag": None, "light.glsl": None})
    assert "sqrt(c * c)" in game("explain", baseline, "b.frag:A=10 FS SIMD8").stdout


def test_only_what_changed_is_compiled(scripted, trace):
    head = scripted.commit({"a.spv": "5", "b.spv": "6", "c.foz": ":1 5\n:2 refuse",
                            "d.spv": "refuse"})
    scripted.against(".")
    assert trace() == ["a.spv", "b.spv", "c.foz", "c.foz", "d.spv", "d.spv"]
    scripted.write({"b.spv": "9"})
    assert scripted.changes(".")["hurt"] == ["./b.spv"]
    assert trace() == ["b.spv", "d.spv", "d.spv"]
    assert scripted.query("SELECT name, git_commit, dirty, cpu_seconds FROM runs ORDER BY id") == [
        ("work-tree", head, 0, None), (head[:12], head, 0, None), ("work-tree-2", head, 1, None)]
    assert scripted.query("SELECT count(*) FROM reusable") == [(15,)]


def test_other_options_reuse_nothing(scripted, trace):
    scripted.commit({"a.spv": "5"})
    for option in "-j1", "--env=EXTRA=1", "--skip=busy", "--check", "--no-cache", "--timeout=30":
        scripted.against(option, ".")
        assert trace() == ["a.spv"], option


def test_each_gpu_has_its_own_results(scripted, trace):
    scripted.commit({"a.spv": "5 tgl=10"})
    scripted.against("--option=gpu=tgl", ".")
    scripted.against("--option=gpu=kbl,tgl", "--name=both", ".")
    assert trace() == ["a.spv", "a.spv"]
    assert [scripted.shaderstat.costs(f"both@{gpu}", scripted.database)
            for gpu in ("kbl", "tgl")] == [{"a.spv": 5}, {"a.spv": 15}]


def test_another_build_reuses_nothing(scripted, trace, tmp_path):
    home = shutil.copytree(pathlib.Path(scripted.shaderstat.program).parent, tmp_path / "home",
                           symlinks=True)
    scripted.shaderstat = type(scripted.shaderstat)(home / "shaderstat")
    scripted.commit({"a.spv": "5"})
    scripted.against(".")
    with (home / "genc").open("a") as genc:
        genc.write("# Rebuilt.\n")
    scripted.against(".")
    assert trace() == ["a.spv", "a.spv"]


def test_what_a_command_runs_may_have_changed(scripted):
    scripted.commit({"a.spv": "5", "stats.sh": 'echo "$1 - FS shader: $(cat ../cost) inst"'})
    for cost in "1", "2":
        scripted.write({"../cost": cost})
        report = scripted.against("--compiler=sh stats.sh", "a.spv").stdout
        assert f"programs: {cost} -> {cost} " in report


def start_and_hold(game, until, tmp_path):
    """Starts a comparison, and returns once it is at a program that waits for the gate."""
    process = game.shaderstat.start("run", f"--db={game.database}", "-j1", "--shaders-against=HEAD",
                                    game.path)
    until(lambda: "slow" in (tmp_path / "trace").read_text())
    return process


def test_a_file_that_is_edited_during_its_run_is_not_reused(scripted, trace, until, tmp_path):
    scripted.commit({"a.spv": "5"})
    scripted.write({"a.spv": "6", "slow.spv": "1 wait as the first for its size"})
    process = start_and_hold(scripted, until, tmp_path)
    scripted.write({"a.spv": "9"})
    (tmp_path / "gate").touch()
    assert "5 -> 9" in process.communicate()[0]
    scripted.write({"a.spv": "6"})
    assert "5 -> 6" in scripted.against(".").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_command_that_was_cut_short_goes_on(scripted, trace, until, tmp_path, number):
    head = scripted.commit({"a.spv": "5 and is the first for its size", "slow.spv": "1 wait"})
    process = start_and_hold(scripted, until, tmp_path)
    until(lambda: scripted.query("SELECT * FROM outcomes"))
    process.send_signal(number)
    process.communicate()
    (tmp_path / "gate").touch()
    trace()
    scripted.against(".")
    assert ("a.spv" in trace()) == (number == signal.SIGKILL)
    assert scripted.query("SELECT name, finished FROM runs") == [(head[:12], 1), ("work-tree", 1)]
