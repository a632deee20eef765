"""`--format commit` fits its room, and never gives up an alarm to do so."""
import random
import re

import pytest

pytestmark = pytest.mark.python_only


def test_only_what_changed(compare):
    before = [f"game/{name} FS: {count} inst, 50 cycles, 0 loops"
              for name, count in zip("abcde", (100, 104, 108, 112, 7))]
    after = [re.sub(r"1(\d\d) inst", lambda count: f"{int(count[0][:3]) + 10} inst", line)
             for line in before]
    assert compare([*before, "game/e FS SIMD16: 7 inst", "game/f FS: 1 inst"],
                   [*after, "ERROR: game/f.shader_test: refused: no"],
                   "--format", "commit").out == """\
Newly failing: 1
  f.shader_test
LOST: 1
  e.shader_test FS SIMD16
4 of 5 shaders changed.
instructions: 431 -> 471 (9.28%), 4 HURT
Instructions are HURT.
Most HURT in instructions:
  a.shader_test FS: 100 -> 110
  b.shader_test FS: 104 -> 114
  c.shader_test FS: 108 -> 118
  d.shader_test FS: 112 -> 122
"""


def test_nothing_changed(compare):
    assert compare(["a FS: 1 inst"], ["a FS: 1 inst"], "--format", "commit").out == "No changes.\n"


@pytest.mark.parametrize("gpus", [1, 2, 3, 5, 9, 40])
def test_the_worst_case_fits(command, log, gpus):
    draw = random.Random(gpus)
    paths = [f"{'long/' * draw.randrange(30)}s{at}" for at in range(40)]

    def lines(stage):
        return [f"{path} {stage}: " + ", ".join(
            f"{draw.randrange(10 ** 12)} measure with a long name {at}" for at in range(30))
            for path in paths]

    for gpu in range(gpus):
        log(f"before@g{gpu}.log", *lines("FS"), *lines("FS SIMD32"))
        log(f"after@g{gpu}.log", *lines("FS")[:30],
            *(f"WRONG: {path}.shader_test FS: differs" for path in paths[:12]),
            *(f"ERROR: {path}.shader_test: crashed: x" for path in paths[30:]))
    text = command("compare", "--format", "commit", "before.log", "after.log").out
    assert len(text.splitlines()) <= 25 and max(map(len, text.splitlines())) <= 72
    for alarm, count in ("WRONG", 12), ("LOST", 30), (r"Newly\s+failing", 10):
        assert sum(map(int, re.findall(rf"{alarm}:\s+(\d+)", text))) == count * gpus


def test_a_hurt_measure_with_no_room_is_still_named(compare):
    def line(change, last):
        return ["a FS: " + "".join(f"{9 + change} m{at}, " for at in range(40)) + f"{last} last"]
    assert "Also HURT: last." in compare(line(0, 1), line(-1, 2), "--format", "commit").out
