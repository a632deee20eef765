#!/usr/bin/env python3
"""Times genc on generated shaders of two lengths. Exits 1 if the time grows too fast.

usage: bench_growth.py GENC [SHAPE...]
"""
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable

FACTOR = 10
MOST_GROWTH = 15
ROUNDS = 5


def step(at: int, into: str, other: str) -> str:
    """Arithmetic that no rule can shorten. Few constants, so that both lengths push them all."""
    return f"{into} = fract({into} * {other}.yzwx + {at % 16 + 0.5});"


def straight(length: int) -> list[str]:
    return [f"color = texture(map, color.xy) + other; {step(at, 'other', 'color')}"
            if at % 16 == 0 else step(at, "color", "other") for at in range(length)]


def branches(length: int) -> list[str]:
    return [f"if (color.x < other.y) {{ color = textureLod(map, color.xy, {at % 4}.0); }} "
            f"else {{ {step(at, 'other', 'color')} }}" for at in range(length)]


def nested_branches(length: int) -> list[str]:
    return ([f"if (color.x < other.y) {{ {step(at, 'color', 'other')}" for at in range(length)]
            + [f"{step(at, 'other', 'color')} }}" for at in range(length)])


def nested_loops(length: int) -> list[str]:
    return ([f"while (color.x < other.y) {{ {step(at, 'color', 'other')}" for at in range(length)]
            + [f"{step(at, 'other', 'color')} }}" for at in range(length)])


def spilling(length: int) -> list[str]:
    """Each value of one chain is kept for a second chain, which goes backwards."""
    return ([f"{step(at, 'color', 'other')} vec4 kept{at} = color;" for at in range(length)]
            + [step(at, "color", f"kept{at}") for at in reversed(range(length))])


# The statements of each shape, and the shorter length. The longer stays within the input limits.
SHAPES: dict[str, tuple[Callable[[int], list[str]], int]] = {
    "straight": (straight, 500),
    "branches": (branches, 100),
    "nested_branches": (nested_branches, 90),
    "nested_loops": (nested_loops, 90),
    "spilling": (spilling, 100),
}


def write_shader(path: pathlib.Path, statements: list[str]) -> None:
    path.write_text("\n".join(["#version 330", "uniform sampler2D map;", "in vec4 first, second;",
                               "out vec4 result;", "void main() {",
                               "vec4 color = first, other = second;", *statements,
                               "result = color + other;", "}", ""]))


def measure(genc: str, path: pathlib.Path, repeats: int) -> tuple[float, int]:
    """CPU milliseconds for one compilation among several in one process, and its instructions."""
    with subprocess.Popen([genc, *[str(path)] * repeats], stdout=subprocess.PIPE,
                          text=True) as child:
        assert child.stdout
        counts = re.search(r"(\d+) inst", child.stdout.read())
        _, status, usage = os.wait4(child.pid, 0)
    if status or not counts:
        sys.exit(f"bench_growth: {path.name} did not compile")
    return 1000 * (usage.ru_utime + usage.ru_stime) / repeats, int(counts[1])


def fastest(genc: str, paths: dict[int, pathlib.Path]) -> list[tuple[float, int]]:
    """The lengths take turns, so that a slow spell of the machine meets both."""
    for path in paths.values():
        measure(genc, path, 1)  # Fills the cache, so that glslang is not timed.
    # Both processes do the same amount of work, so starting up weighs the same.
    rounds = [[measure(genc, path, 3 * FACTOR // scale) for scale, path in paths.items()]
              for _ in range(ROUNDS)]
    return [min(results) for results in zip(*rounds)]


def main() -> int:
    if len(sys.argv) < 2 or not SHAPES.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}The shapes are {', '.join(SHAPES)}.")
    missed = False
    print(f"{FACTOR} times as long     inst  CPU ms     inst  CPU ms  growth  bound")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        for name in sys.argv[2:] or SHAPES:
            statements, length = SHAPES[name]
            paths = {scale: pathlib.Path(folder, f"{name}-{scale}.frag") for scale in (1, FACTOR)}
            for scale, path in paths.items():
                write_shader(path, statements(scale * length))
            short, long = results = fastest(sys.argv[1], paths)
            row = f"{name:16}" + "".join(f"{count:9}{time:8.2f}" for time, count in results)
            growth = long[0] / short[0]
            missed |= growth > MOST_GROWTH
            print(f"{row}{growth:8.1f}{MOST_GROWTH:7}" + "  MISSED" * (growth > MOST_GROWTH),
                  flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
