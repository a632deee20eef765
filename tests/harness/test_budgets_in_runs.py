"""`run` holds a single run to its budgets, and refuses a mistaken one before any work."""
import os

import pytest


def test_a_plain_run_is_held_to_a_budget(real, root):
    water = root / "shaders/arena/water.shader_test"
    assert "budgets: met" in real("run", "--budget", "spills=0", water).stdout
    result = real("run", "--check", "--budget", "instructions=5", "-S", "VS", water, status=1)
    assert f"{water} VS SIMD8: " in result.stderr and " FS " not in result.stderr
    assert result.stdout.endswith("budgets: FAILED; 1 shader judged\nWRONG: 0\n")


@pytest.mark.parametrize("words, message", [
    (["--budget", "cycels=5"], "no measure is called 'cycels'"),
    (["--budget", "VGPRs=5"], "no measure is called 'VGPRs'"),
    (["--budgets", "absent"], "absent: No such file"),
    (["--budget", "cycles=5", "--format", "html"], "--format=html is for a report")])
def test_a_mistake_is_refused_before_the_run(real, words, message):
    assert message in real("run", *words, status=2).stderr
    assert not os.path.exists("shaderstat.db") or "run-1" not in real("list").stdout


SHADER = """#version 450
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;
void main() {
    colour = tint + 1.0;
    %s
}
"""


def test_a_failure_names_the_line_that_is_to_blame(real, tmp_path):
    for name, line in ("before", ""), ("after", "colour = sin(colour) * cos(colour.wzyx);"):
        (tmp_path / "a.frag").write_text(SHADER % line)
        real("run", "--name", name, "a.frag")
    assert "\n        a.frag:6 has " in real("budgets", "--budget", "inst=9", status=1).stderr
    result = real("compare", "--fail-above", "inst=1", "--format", "markdown", status=1)
    assert "\n        a.frag:6 (" in result.stderr and "\n  - a.frag:6 (" in result.stdout


def test_resuming_applies_the_budgets_from_any_folder(real, tmp_path):
    (tmp_path / "a.frag").write_text(SHADER % "")
    (tmp_path / "tight").write_text("* inst=1")
    (tmp_path / "ui").mkdir()
    (tmp_path / "ui/loose").write_text("* inst=100")
    real("run", "--budgets", "tight", "a.frag", status=1)
    for words, status in ([], 1), (["--budgets", "loose"], 0):
        real.query("UPDATE runs SET finished = 0")
        result = real("run", "--resume", "--db=../shaderstat.db", *words, cwd="ui", status=status)
        assert f"budgets: {'FAILED' if status else 'met'}; " in result.stdout


def test_merged_shards_are_the_whole_project(real, tmp_path):
    for name in "a.frag", "b.frag":
        (tmp_path / name).write_text(SHADER % "")
    (tmp_path / "shaderstat.toml").write_text('[budgets]\n"a.farg" = { cycles = 1 }')
    for shard in "12":
        result = real("run", "--name=run", f"--shard={shard}/2", f"--db={shard}.db")
        assert "budgets: none applied" in result.stdout
    real("merge", "1.db", "2.db")
    result = real("budgets", "--budgets=shaderstat.toml", status=2)
    assert "'a.farg' matches no shader" in result.stderr


def test_a_log_of_one_of_mesas_gpus_goes_by_its_plain_name(real, tmp_path):
    (tmp_path / "run@mesa-navi21.log").write_text("a.frag - FS shader: 70 VGPRs\n")
    (tmp_path / "budgets").write_text("* gpu=navi21 VGPRs=64")
    assert "VGPRs over" in real("budgets", "--budgets=budgets", "run.log", status=1).stderr


def test_resuming_one_of_two_runs_does_not_recall_their_report(real, tmp_path):
    (tmp_path / "a.frag").write_text(SHADER % "")
    real("run", "--without=algebraic", "--format=commit", "a.frag")
    real.query("UPDATE runs SET finished = 0 WHERE name = 'with-algebraic'")
    assert "with-algebraic: 1 compiled" in real("run", "--resume").stdout
