"""The exact text of each plain form, for one pair, several GPUs and a series."""
import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.python_only

BEFORE = ["g/a FS: 100 inst, 2:4 spills:fills", "g/b FS: 160 inst, 0:0 spills:fills",
          "h/c FS: 10 inst, 0:0 spills:fills", "h/d FS: 40 inst, 0:0 spills:fills",
          "h/e FS: 5 inst, 0:0 spills:fills", "h/e VS: 5 inst, 0:0 spills:fills",
          "Thread 0 took 2.00 seconds"]
AFTER = ["g/a FS: 90 inst, 0:4 spills:fills", "g/b FS: 179 inst, 0:0 spills:fills",
         "h/c FS: 7 inst, 0:0 spills:fills", "h/d FS: 38 inst, 0:0 spills:fills",
         "h/e FS: 5 inst, 0:0 spills:fills", "h/e GS: 5 inst, 0:0 spills:fills",
         "Thread 0 took 2.50 seconds"]
PAD = " " * 30

TEXT = f"""\
instructions helped:   h/d.shader_test FS: {PAD}40 -> 38 (-5.00%)
instructions helped:   g/a.shader_test FS: {PAD}100 -> 90 (-10.00%) (spills: 2 -> 0; \
fills: 4 -> 4 (0.00%))
instructions helped:   h/c.shader_test FS: {PAD}10 -> 7 (-30.00%)

instructions HURT:   g/b.shader_test FS: {PAD}160 -> 179 (11.87%)

spills helped:   g/a.shader_test FS: {PAD}2 -> 0

LOST:   h/e.shader_test VS

GAINED: h/e.shader_test GS

total instructions in shared programs: 315 -> 319 (1.27%)
instructions in affected programs: 310 -> 314 (1.29%)
helped: 3
HURT: 1
helped stats (abs) min: 2 max: 10 x̄: 5.00 x̃: 3
helped stats (rel) min: 5.00% max: 30.00% x̄: 15.00% x̃: 10.00%
HURT stats (abs)   min: 19 max: 19 x̄: 19.00 x̃: 19
HURT stats (rel)   min: 11.88% max: 11.88% x̄: 11.88% x̃: 11.88%
95% mean confidence interval for instructions value: -18.92 20.92
95% mean confidence interval for instructions %-change: -35.71% 19.15%
Inconclusive result (value mean confidence interval includes 0).

total spills in shared programs: 2 -> 0
spills in affected programs: 2 -> 0
helped: 1
HURT: 0

total fills in shared programs: 4 -> 4 (0.00%)
fills in affected programs: 0 -> 0
helped: 0
HURT: 0

LOST:   1
GAINED: 1

Total CPU time (seconds): 2 -> 2.50 (25.00%)
"""


def test_text(compare):
    assert compare(BEFORE, AFTER) == (0, TEXT, "")


def test_summary_and_changes_only(compare):
    summary = TEXT[TEXT.index("total inst"):TEXT.index("total fills")] + TEXT[TEXT.rindex("LOST"):]
    assert compare(BEFORE, AFTER, "--summary-only", "--changes-only").out == summary
    assert compare(BEFORE, BEFORE, "-c").out.startswith("No changes.\n")


def test_script_needs_only_python(root, log, tmp_path):
    log("after.log", *AFTER)
    done = subprocess.run([sys.executable, "-S", root / "compare.py", "-", "after.log"],
                          input=(tmp_path / log("before.log", *BEFORE)).read_bytes(),
                          cwd=tmp_path, env={"LC_ALL": "POSIX"}, capture_output=True)
    assert (done.returncode, done.stdout.decode()) == (0, TEXT)
    assert not (tmp_path / "shaderstat.db").exists()


def test_totals_of_radeonsi(compare, samples):
    before = samples["radeonsi.log"]
    after = before.replace("SGPRS: 48", "SGPRS: 40").replace("Scratch: 1024", "Scratch: 512")
    out = compare(before.splitlines(), after.splitlines(), "--format", "totals").out
    assert out.startswith("""\
Totals from affected shaders:
SGPRS: 48 -> 40 (-16.67 %)
VGPRS: 36 -> 36 (0.00 %)
Spilled SGPRs: 1 -> 1 (0.00 %)
Spilled VGPRs: 2 -> 2 (0.00 %)
Private memory VGPRs: 3 -> 3 (0.00 %)
Scratch size: 4 -> 2 (-50.00 %) dwords per thread
Code Size: 2044 -> 2044 (0.00 %) bytes
LDS: 512 -> 512 (0.00 %) bytes
Max Waves: 7 -> 7 (0.00 %)
Wait states: 4 -> 4 (0.00 %)
""")


def test_totals_split(compare):
    assert "\ninstructions: 310 -> 314 (1.29 %); split: -15 in 3 helped, +19 in 1 HURT\n" in \
        compare(BEFORE, AFTER, "--format", "totals", "--split").out


def test_lines(compare):
    assert compare(BEFORE, AFTER, "--format", "lines").out.startswith(
        "g/a.shader_test FS: 100 -> 90 instructions (-10.00%), 2 -> 0 spills (-100.00%)\n"
        "g/b.shader_test FS: 160 -> 179 instructions (11.87%)\n")
    assert compare(BEFORE, AFTER, "--format", "lines", "--by-app", "-m", "inst").out.startswith(
        "g: 260 -> 269 instructions (3.46%)\nh: 55 -> 50 instructions (-9.09%)\n")


def test_by_application(compare):
    assert compare(BEFORE, AFTER, "--by-app", "-m", "inst").out.startswith("""\
Application  Shaders  Affected        instructions
g                  2         2  260 -> 269 (3.46%)
h                  3         2   55 -> 50 (-9.09%)
""")


def test_markdown_keeps_names_as_text(compare):
    out = compare(["<b>|*@x FS: 4 inst"], ["<b>|*@x FS: 3 inst"], "--format", "markdown").out
    assert "| instructions | 4 -> 3 (-25.00%) | 4 -> 3 (-25.00%) | 1 | 0 |  |\n" in out
    assert "| &lt;b&gt;\\|\\*@&#8203;x.shader\\_test FS | 4 -> 3 (-25.00%) | helped |\n" in out


def test_every_json_key_is_documented(root, command, log):
    def keys(value):
        if isinstance(value, dict):
            yield from value
            value = list(value.values())
        for each in value if isinstance(value, list) else ():
            yield from keys(each)

    out = command("series", "--format", "json", "--by-app", log("a", *BEFORE, "z FS: 1"),
                  log("b", *AFTER, "WRONG: h/e.shader_test FS: x")).out
    page = (root / "docs/user/json.md").read_text()
    assert {key for key in keys(json.loads(out)) if f"`{key}`" not in page} <= {
        "instructions", "spills", "fills"}


def test_gpus_with_the_same_result_share_a_block(store, command):
    for gpu, count, seconds in (("bdw", 9, 1), ("kbl", 8, 2), ("icl", 9, 3)):
        store(f"{gpu}0", {"x": {"instructions": 10}}, options=f"gpu={gpu}", cpu_seconds=seconds)
        store(f"{gpu}1", {"x": {"instructions": count}}, options=f"gpu={gpu}", cpu_seconds=seconds)
    names = "bdw0 bdw1 kbl0 kbl1 icl0 icl1".split()
    out = command("compare", "-s", *names).out
    assert out.startswith("bdw and icl had the same results\n") and "\nkbl\n===\n" in out
    assert out.count("total instructions") == 2 and "3 -> 3 (0.00%) for icl" in out
    assert command("compare", "--labels", "A,B,C", *names).out.startswith("A and C had")


def test_series(store, command):
    for index, count in enumerate((30, 20, 20, 20, 25)):
        extra = {"new": {"instructions": 1000}} if index > 1 else {}
        store(f"r{index}", {**extra, "x": {"instructions": count}}, git_commit=str(index) * 40,
              subject=f"Step {index}")
    names = [f"r{index}" for index in range(5)]
    out = command("series", "--format", "lines", "--", *names).out
    assert [block.split("\n")[:3:2] for block in out.split("\n\n")] == [
        ["111111111111 Step 1", "x FS SIMD8: 30 -> 20 instructions (-33.33%)"],
        ["222222222222 Step 2", "GAINED: new FS SIMD8"], ["333333333333 Step 3", "No changes."],
        ["444444444444 Step 4", "x FS SIMD8: 20 -> 25 instructions (25.00%)"],
        ["The whole series (4 steps)", "x FS SIMD8: 30 -> 25 instructions (-16.67%)"]]
    history = json.loads(command("series", "--format", "json", *names).out)["history"]
    assert (history["shaders"], history["totals"]) == (1, {"instructions": [30, 20, 20, 20, 25]})
