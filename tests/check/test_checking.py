"""`genc --check` from GLSL to its report, and seeded random programs through every stage."""
import re
import subprocess

import pytest

from tests.check.random_programs import write_programs

SCALED = """#version 330
uniform float scale;
in vec4 place;
void main() { gl_Position = vec4(max(place.x * scale, place.y), place.zw, 1.0); }
"""


def check(build, *words):
    return subprocess.run([build / "genc", "--check", *words], capture_output=True, text=True)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return write_programs(tmp_path_factory.mktemp("random"), range(36))


@pytest.mark.parametrize("registers, share", [(128, slice(0, 36)), (48, slice(0, 12)),
                                              (24, slice(12, 24))])
def test_random_programs_are_compiled_right(build, programs, registers, share):
    done = check(build, "--option", "validate=1", "--option", f"registers={registers}",
                 *programs[share])
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    shaders = re.findall(r" - (\w+) SIMD", done.stdout)
    assert set(shaders) == {"VS", "TCS", "TES", "GS", "FS", "CS"}
    assert len(re.findall(r"^unchecked: .* SIMD", done.stderr, re.MULTILINE)) \
        <= len(shaders) // 10, done.stderr


def test_the_default_corpus_is_compiled_right(build, root):
    done = check(build, "--option", "validate=1", *sorted(root.glob("shaders/**/*.shader_test")))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_wrong_rule_is_named_with_the_inputs_that_show_it(build, tmp_path):
    path = tmp_path / "scaled.vert"
    path.write_text(SCALED)
    done = check(build, "--rule", "turned: fmax(a, b) -> fmin(a, b)", path)
    assert done.returncode == 1
    assert "first wrong after: the rule turned\nto reduce it: " in done.stderr
    value = {name: float(number)
             for name, number in re.findall(r"(\S+) = ([-+.\de]+)", done.stderr)}
    operands = value["0.x"] * value["scale"], value["0.y"]
    found = re.search(r"position.x of vertex \d+: expected (\S+) .*, got (\S+) ", done.stderr)
    assert [float(found[1]), float(found[2])] == pytest.approx([max(operands), min(operands)])


def test_an_inexact_rule_that_holds_raises_no_alarm(build, tmp_path):
    path = tmp_path / "scaled.vert"
    path.write_text(SCALED)
    done = check(build, "--dump", "rules", "--rule",
                 "~mean: fmax(a, b) -> fmul(fadd(fadd(a, b), fabs(fadd(a, fneg(b)))), 0.5)", path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "rule mean" in done.stdout


def test_the_programs_for_planted_faults_are_right(build, root):
    done = check(build, *sorted(root.glob("tests/check/faults/programs/*")))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("program, rule", [
    ("falloff.frag", "~planted: fsqrt(a) -> fmul(a, frsq(a))"),
    ("falloff.frag", "~planted: flt(fsqrt(a), B) when B >= 0.0 -> flt(a, B * B)"),
    ("scrub.frag", "planted: fneu(a, a) -> false"),
    ("scrub.frag", "~planted: fneu(a, a) -> false"),
    ("scrub.frag", "planted: feq(a, a) -> true"),
    ("scrub.frag", "planted: feq(fabs(a), B) when B > 3e38 -> false"),
])
def test_a_fault_at_rare_values_is_wrong(build, root, program, rule):
    done = check(build, "--rule", rule, root / "tests/check/faults/programs" / program)
    assert done.returncode == 1
    assert "first wrong after: the rule planted\nto reduce it: " in done.stderr


def test_what_follows_an_arc_tangent_is_checked(build, tmp_path):
    path = tmp_path / "angle.vert"
    path.write_text("#version 330\nin vec2 p;\n"
                    "void main() { gl_Position = vec4(max(atan(p.y, p.x), 0.25)); }\n")
    assert check(build, path).stderr == ""
    assert check(build, "--rule", "floor: fmax(a, 0.25) -> fmax(a, 0.26)", path).returncode == 1


def test_unchecked_shaders_are_counted(build, tmp_path):
    noise, scaled = tmp_path / "noise.vert", tmp_path / "scaled.vert"
    noise.write_text("#version 330\nin float x;\n"
                     "void main() { gl_Position = vec4(fract(sin(x * 3.1) * 1e7)); }\n")
    scaled.write_text(SCALED)
    done = check(build, "--rule", "flat: ffract(a) -> 0.5", noise, scaled)
    assert done.returncode == 0
    assert "position.x differs widely" in done.stderr
    assert done.stderr.endswith("unchecked: 1 of 2 shaders\n")
