"""`weighted cycles` and `peak registers`, from GLSL to the log line."""
import re
import subprocess

import pytest

SHADER = """#version 450
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Data { float data[]; };
uniform int n;
void main() { float x = data[gl_LocalInvocationIndex]; %s data[gl_LocalInvocationIndex] = x; }
"""
WORK = "x = sin(x) * x + cos(x * 3.0);"


@pytest.fixture
def measure(build, tmp_path):
    def run(body, *options):
        path = tmp_path / "a.comp"
        path.write_text(SHADER % body.replace("WORK", WORK))
        done = subprocess.run([build / "genc", *options, path], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        items = done.stdout.split("shader: ")[1]
        return {name: int(value) for value, name in re.findall(r"(\d+) ([a-z: ]+)", items)}
    return run


@pytest.mark.parametrize("loop, trips", [
    ("for (int i = 0; i < 10; i++) WORK", 10),
    ("for (int i = 0; i < 200; i++) WORK", 200),
    ("for (int i = 0; i < 2000000000; i++) WORK", 2000000000),
    ("for (int i = 90; i >= 0; i -= 2) WORK", 46),
    ("for (uint i = 3000000u; i != 0u; i -= 3u) WORK", 1000000),
    ("for (float t = 0.0; t < 8.0; t += 0.125) WORK", 64),
    ("for (uint s = 1u; s < 4096u; s *= 2u) WORK", 12),
    ("int i = 0; do { WORK } while (++i < 50);", 50),
    ("for (int i = 0; i < n && i < 64; i++) WORK", 64),
    ("for (int i = 0; i < min(n, 700000); i++) WORK", 700000),
    ("for (int i = 0; i < 500; i++) { if (x > 9.0) break; WORK }", 500),
    ("for (int i = 0; i < 500; i++) { if (i == 70) break; WORK }", 70),
    ("for (int i = 0; i < 90; i++) { if (x > 9.0) continue; WORK }", 90),
    ("for (uint i = gl_LocalInvocationIndex; i < 4096u; i += 8u) WORK", 512),
    ("for (int i = n - 20; i <= n + 20; i++) WORK", 41),
    ("for (int i = 0; i < n; i++) WORK", 10),
    ("for (int i = n; i < 90; i++) WORK", 10),
])
def test_a_loop_weighs_as_much_as_its_trips(measure, loop, trips):
    counts = measure(loop, "--skip", "unroll")
    assert counts["loops"] == 1
    # `cycles` is outside + 10 * body, and `weighted cycles` is outside + trips * body.
    excess = counts["weighted cycles"] - counts["cycles"]
    if trips == 10:
        assert excess == 0
    else:
        body, remainder = divmod(excess, trips - 10)
        assert remainder == 0 and 0 < counts["cycles"] - 10 * body < 300


def test_nested_loops_multiply_and_later_ones_start_afresh(measure):
    def weighted(outer, inner, later):
        return measure(f"for (int i = 0; i < {outer}; i++) for (int j = 0; j < {inner}; j++) WORK "
                       f"for (int k = 0; k < {later}; k++) WORK")["weighted cycles"]
    base = weighted(100, 100, 100)
    inner_body = weighted(100, 101, 100) - base
    assert inner_body > 0 and weighted(300, 101, 100) - weighted(300, 100, 100) == 3 * inner_body
    later_body = weighted(100, 100, 101) - base
    assert 0 < later_body == weighted(300, 200, 101) - weighted(300, 200, 100)


@pytest.mark.parametrize("inner, mean", [("int j = 0; j < i; j++", 100),
                                         ("int j = i; j < 500; j += 4", 100),
                                         ("int j = 64 * i; j < 64 * (i + 1); j++", 64)])
def test_an_inner_loop_may_follow_the_outer_counter(measure, inner, mean):
    def growth(header):
        counts = measure(f"for (int i = 0; i < 200; i++) for ({header}) WORK")
        return counts["weighted cycles"] / counts["cycles"]
    assert growth(inner) == pytest.approx(growth(f"int j = 0; j < {mean}; j++"), rel=0.1)


def test_a_huge_nest_is_still_an_integer(measure):
    nest = "".join(f"for (int {i} = 0; {i} < 1000000; {i}++) " for i in "ijkl") + "WORK"
    assert measure(nest)["weighted cycles"] == 10**15 - 1


def crowded(count):
    loads = "".join(f"float v{at} = data[{8 * at + 8} + n];" for at in range(count))
    return loads + "if (x > 0.0) data[n] = 1.0;" + "".join(
        f"x = x * x + v{at};" for at in range(count))


def test_peak_registers_go_on_growing_after_a_shader_spills(measure):
    few, many, more = (measure(crowded(count)) for count in (40, 200, 300))
    assert few["peak registers"] == few["registers"] and not few["spills:fills"]
    assert max(many["registers"], more["registers"]) <= 128
    assert 200 < many["peak registers"] < 220
    assert more["peak registers"] - many["peak registers"] == 100
