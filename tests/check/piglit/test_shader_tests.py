"""`genc --test`: the cases pass, every probe of theirs can fail, and bad scripts are named."""
import pathlib
import random
import re
import subprocess

import pytest

CASES = sorted((pathlib.Path(__file__).parent / "cases").glob("*.shader_test"))
PROGRAM = """[require]
GLSL >= 1.30
SIZE 4 4
{requirement}
[vertex shader passthrough]
[fragment shader]
uniform vec4 tints[2];
void main() {{ {body} }}
[test]
{commands}
"""
FIRST_COMMAND_LINE = 10


def run_tests(build, paths, *options):
    done = subprocess.run([build / "genc", *options, "--test", *paths], capture_output=True,
                          text=True, timeout=300)
    lines = [line.split(" ", 1) for line in done.stdout.splitlines()]
    assert [path for _, path in lines] == [str(path) for path in paths], done.stderr
    verdicts = [verdict for verdict, _ in lines]
    assert done.returncode == ("fail" in verdicts)
    return verdicts, done.stderr


def write_test(path, commands, requirement="", body="gl_FragColor = tints[1];"):
    path.write_text(PROGRAM.format(commands=commands, requirement=requirement, body=body))
    return path


@pytest.mark.parametrize("options", [(), ("--option", "registers=40"), ("--skip", "algebraic")])
def test_cases_pass(build, options):
    verdicts, reasons = run_tests(build, CASES, "--option", "validate=1", *options)
    assert (set(verdicts), reasons) == ({"pass"}, "")


def alter(probe):
    """Moves the last expected value by a little more than the tolerance."""
    if " < " in probe:
        return probe.replace(" < ", " >= ")
    head, value, tail = re.fullmatch(r"(.* )(\S+?)(\)?)", probe).groups()
    if "==" in probe or " int " in probe:
        return f"{head}{int(value, 0) + 1}{tail}"
    return f"{head}{float(value) + 0.025}{tail}"


def test_every_altered_probe_fails(build, tmp_path):
    places = []
    for case in CASES:
        lines = case.read_text().split("\n")
        for at, line in enumerate(lines):
            if line.startswith(("probe ", "relative probe ")):
                path = tmp_path / f"{case.stem}-{at}.shader_test"
                path.write_text("\n".join([*lines[:at], alter(line), *lines[at + 1:]]))
                places.append((path, at + 1))
    verdicts, reasons = run_tests(build, [path for path, _ in places])
    assert len(places) > 70 and set(verdicts) == {"fail"}
    for (path, line), reason in zip(places, reasons.splitlines(), strict=True):
        assert reason.startswith(f"{path}:{line}: ") and "expected" in reason


@pytest.mark.parametrize("condition", ["gl_FragCoord.x > 63.0 && gl_FragCoord.y > 63.0",
                                       "ivec2(gl_FragCoord.xy) == ivec2(17, 40)"])
def test_one_wrong_pixel_fails_the_whole_window(build, tmp_path, condition):
    path = write_test(tmp_path / "a.shader_test", "draw rect -1 -1 2 2\nprobe all rgb 0 0 0",
                      "SIZE 64 64", f"gl_FragColor = vec4({condition});")
    verdicts, reasons = run_tests(build, [path])
    assert verdicts == ["fail"] and "expected 0 0 0, found 1 1 1" in reasons


def test_a_wrong_rule_is_blamed_on_optimisation(build, tmp_path):
    path = write_test(tmp_path / "a.shader_test",
                      "uniform vec4 tints[1] 0.25 0.25 0.25 0.25\ndraw rect -1 -1 2 2\n"
                      "probe all rgb 0.5 0.5 0.5", body="gl_FragColor = sqrt(tints[1]);")
    assert run_tests(build, [path])[0] == ["pass"]
    verdicts, reasons = run_tests(build, [path], "--rule", "wrong: fsqrt(x) -> x")
    assert verdicts == ["fail"] and "passes before optimisation and fails after it" in reasons


BAD_COMMANDS = [
    ("drew rect 0 0 1 1", "fail", "unknown command"),
    ("draw rect 0 0 1", "fail", "wrong arguments"),
    ("probe all rgba 0 0 0 O", "fail", "wrong arguments"),
    ("uniform vec4 tint 0 0 0 0", "fail", "no uniform `tint`"),
    ("uniform vec4 tints[2] 0 0 0 0", "fail", "only 2 elements"),
    ("uniform vec4 tints[1] 0 0", "fail", "needs 4 values"),
    ("uniform ivec4 tints[1] 0 0 0 0", "fail", "is not ivec4"),
    ("probe rgb 4 0 0 0 0", "fail", "outside the framebuffer"),
    ("probe rgb nan 0 0 0 0", "fail", "outside the framebuffer"),
    ("probe all rgb nan 0 0", "fail", "expected nan"),
    ("probe ssbo uint 0 0 == 0", "fail", "buffer of 0 bytes"),
    ("ssbo 0 1e12", "fail", "whole number"),
    ("texture rgbw 0 (99999, 1)", "fail", "whole number"),
    ("texture storage 0 3D GL_RGBA8 (1 4096 4096 4096)", "fail", "at most"),
    ("fb tex 2d 5", "fail", "unit 5 has no texture"),
    ("enable GL_FOG", "fail", "`GL_FOG` is not one of"),
    ("draw rect patch 0 0 1 1", "fail", "need a tessellation evaluation shader"),
    ("draw arrays instanced GL_POINTS 0 100000 100000", "fail", "at most"),
    ("compute 1 1 1", "fail", "no compute shader"),
    ("xfb buffer object 0 64", "skip", "transform feedback is not supported"),
    ("uniform dvec4 tints[1] 0 0 0 0", "fail", "is not dvec4"),
    ("uniform uint64_t tints 18446744073709551616", "fail", "not an integer of 64 bits"),
    ("texture rgbw 0 (4, 4) GL_RGB9_E5", "skip", "GL_RGB9_E5 is not supported"),
]


def test_bad_commands_are_named(build, tmp_path):
    paths = [write_test(tmp_path / f"{at}.shader_test", command)
             for at, (command, _, _) in enumerate(BAD_COMMANDS)]
    verdicts, reasons = run_tests(build, paths)
    assert verdicts == [verdict for _, verdict, _ in BAD_COMMANDS]
    for path, reason, (_, _, cause) in zip(paths, reasons.splitlines(), BAD_COMMANDS, strict=True):
        assert reason.startswith(f"{path}:{FIRST_COMMAND_LINE}: ") and cause in reason


@pytest.mark.parametrize("parts, verdict, cause", [
    ({"commands": "", "requirement": "GL_ARB_bindless_texture"}, "skip", ":4: GL_ARB_bindless"),
    ({"commands": "", "requirement": "SIZE 0 4"}, "fail", ":4: a size must be"),
    ({"commands": "link error"}, "fail", "links, and should not"),
    ({"commands": "link success", "body": "nonsense"}, "fail", ":8: "),
    ({"commands": "draw rect -1 -1 2 2\nprobe all rgb 0 0 0",
      "body": "gl_FragColor.a = 1.0;"}, "fail", "expected 0 0 0"),
])
def test_verdicts(build, tmp_path, parts, verdict, cause):
    verdicts, reasons = run_tests(build, [write_test(tmp_path / "a.shader_test", **parts)])
    assert verdicts == [verdict] and cause in reasons


def test_a_bad_file_costs_only_itself(build, tmp_path):
    untested = tmp_path / "untested.shader_test"
    untested.write_text("[fragment shader]\nvoid main() {}\n")
    verdicts, reasons = run_tests(build, [tmp_path / "missing.shader_test", untested, CASES[0]])
    assert verdicts == ["fail", "fail", "pass"] and "no [test] section" in reasons


def test_windows_line_ends_change_nothing(build, tmp_path):
    paths = [tmp_path / case.name for case in CASES]
    for case, path in zip(CASES, paths):
        path.write_bytes(b"\xef\xbb\xbf" + case.read_bytes().replace(b"\n", b" \r\n").rstrip())
    assert set(run_tests(build, paths)[0]) == {"pass"}


def damage(text, chance):
    """Changes a few numbers or lines after the shaders, whose SPIR-V then stays in the cache."""
    start = re.search(r"\[(vertex data|test)\]\n", text).end()
    lines = text[start:].splitlines()
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(lines))
        numbers = list(re.finditer(r"(?<!\w)-?[\d.]+(?!\w)", lines[at]))
        if numbers and chance.random() < 0.8:
            number = chance.choice(numbers)
            value = chance.choice(["nan", "inf", "-1e30", "1e-30", "-1", "0", "1", "7", "33"])
            lines[at] = lines[at][:number.start()] + value + lines[at][number.end():]
        else:
            lines.insert(chance.randrange(len(lines)), lines.pop(at))
    return text[:start] + "\n".join(lines)


def test_damaged_scripts_get_a_verdict_and_a_reason(build, tmp_path):
    chance = random.Random(1)
    paths = [tmp_path / f"{at}.shader_test" for at in range(200)]
    for path in paths:
        path.write_text(damage(chance.choice(CASES).read_text(), chance))
    verdicts, reasons = run_tests(build, paths)
    assert ([reason.split(":")[0] for reason in reasons.splitlines()] ==
            [str(path) for path, verdict in zip(paths, verdicts) if verdict != "pass"])
