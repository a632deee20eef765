"""`genc --dump explanation`: registers, the reasons for spills and missing widths, and steps."""
import re

import pytest

from tests.compiler.genc.explaining import Explanation

HEAD = """#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
uniform sampler2D image;
uniform int n;
"""


def keeping(count):
    """A shader that has `count` texels live throughout a loop."""
    numbers = range(count)
    return HEAD + "void main() {\n" + "".join(
        f"vec4 t{i} = texture(image, v.xy + {i}.5); // texel\n" for i in numbers) + (
        "vec4 sum = v;\nfor (int i = 0; i < n; i++) { // loop\n") + "".join(
        f"sum = sum * t{i} + 1.0; // loop\n" for i in numbers) + "}\ncolor = sum;\n}\n"


@pytest.fixture
def explain(build, tmp_path):
    def run(text, *options, name="a.frag"):
        (tmp_path / name).write_text(text)
        return Explanation(build, tmp_path, *options, name)
    return run


def check_peak(peak):
    assert sum(value["registers"] for value in peak["values"]) == peak["registers"]


@pytest.mark.parametrize("options", [[], ["--option", "validate=2"]])
@pytest.mark.parametrize("count", [2, 20, 40])
def test_the_parts_add_up(explain, count, options):
    found = explain(keeping(count), *options)
    for shader in found.json["shaders"]:
        for measure in "instructions", "cycles", "weighted_cycles", "spills", "fills", "sends":
            assert sum(line[measure] for line in shader["lines"]) == shader[measure]
        assert sum(inst["cycles"] for inst in shader["code"]) == shader["cycles"]
        assert max(inst["registers"] for inst in shader["code"]) == shader["registers"]
        assert shader["peak"]["registers"] == shader["registers"]
        check_peak(shader["peak"])
    assert found.marks("while") == ["loop"]


def test_a_width_that_needs_too_many_registers(explain):
    found = explain(keeping(20))
    missing = found.shader(width=16)
    assert missing["reason"] == "registers"
    assert 160 < missing["needed"] == missing["budget"] + missing["over"] < 180
    assert f"{missing['over']} more than the 128" in missing["text"]
    check_peak(missing["peak"])
    sizes = {found.location(value).get("variable"): value["registers"]
             for value in missing["peak"]["values"]}
    assert [sizes[f"t{number}"] for number in range(20)] == [8] * 20
    assert found.shader(width=32)["reason"] == "narrower_missing"


def test_a_spill(explain):
    found = explain(keeping(40))
    spill = found.shader()["spill"]
    assert spill["reason"] == "registers"
    assert f" {spill['needed']} peak registers" in found.output
    assert sum(value["registers"] for value in spill["spilled"]) >= spill["over"] > 32
    assert found.marks("scratch write") == ["texel"]
    assert found.marks("scratch read") == ["loop"]
    assert found.shader(width=16)["reason"] == "narrower_spills"


def test_an_array_in_scratch_memory_is_not_blamed_on_registers(explain):
    found = explain(HEAD + """void main() {
    float a[200];
    for (int i = 0; i < n; i++) a[i] = v.x; // store
    color = vec4(a[int(v.y)]);
}""")
    assert found.shader()["spill"]["reason"] == "arrays"
    assert {mark for mark, count in found.costs("spills").items() if count} == {"store"}


@pytest.mark.parametrize("body, width, reason", [
    ("layout(location = 0, index = 1) out vec4 other;\nvoid main() { color = other = v; }",
     32, "dual_source"),
    ("void main() { color = v; }", 32, "message_bound"),
])
def test_other_reasons_against_a_fragment_shader(explain, body, width, reason):
    assert explain(HEAD + body).shader(width=width)["reason"] == reason


@pytest.mark.parametrize("size, reasons", [
    (8, {16: "workgroup", 32: "workgroup"}), (64, {8: "wider_chosen", 32: "workgroup"})])
def test_reasons_against_a_compute_shader(explain, size, reasons):
    found = explain(f"#version 450\nlayout(local_size_x = {size}) in;\nvoid main() {{}}\n",
                    name="a.comp")
    assert {each["width"]: each["reason"] for each in found.json["missing"]} == reasons


def first_difference(before, after):
    return next((one["pass"], other["pass"]) for one, other in zip(before, after)
                if one["hash"] != other["hash"])


def test_the_first_step_that_differs_is_the_pass_that_was_skipped(explain):
    whole = explain(keeping(2))
    skipping = explain(keeping(2), "--skip", "fuse_mad")
    assert first_difference(whole.json["steps"], skipping.json["steps"]) == ("fuse_mad",) * 2
    skipping = explain(keeping(2), "--skip", "coalesce")
    steps = whole.shader()["steps"], skipping.shader()["steps"]
    assert first_difference(*steps) == ("coalesce",) * 2


def test_steps_include_the_attempts_that_failed(explain):
    steps = [step["pass"] for step in explain(keeping(40)).shader()["steps"]]
    assert steps.count("select") > 1 and steps.count("layout") == 1


def test_steps_do_not_depend_on_lines(explain):
    moved = explain(keeping(2).replace(";\n", ";\n\n"))
    whole = explain(keeping(2))
    assert moved.json["steps"] == whole.json["steps"]
    assert moved.shader()["steps"] == whole.shader()["steps"]


def test_rules_by_step_and_by_line(explain):
    found = explain(HEAD + "void main() {\nfloat x = sin(v.x);\ncolor = vec4(-(-x)); // twice\n}",
                    "--dump", "rules")
    printed = {name: int(count)
               for name, count in re.findall(r"(?m)^rule (\S+) (\d+)", found.output)}
    [stage] = found.json["stages"]
    assert printed and stage["rules"] == printed
    assert {found.mark(found.location(firing)) for firing in stage["rule_lines"]} == {"twice"}
    assert [step["pass"] for step in found.json["steps"] if step["rules"]] == ["algebraic"]
