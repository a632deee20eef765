"""Macros, includes, constants and linked stages on the installed Mesa."""
import pytest

from tests.compiler.input import fossils
from tests.compiler.input.folder import Folder
from tests.harness.mesa.pipelines import Archive, constants
from tests.harness.mesa.vulkan_worker import ANV, RADV, VALIDATION

BODY = """uniform float x;
layout(location = 0) out float colour;
void main() { colour = x; for (int i = 0; i < TAPS; i++) colour = sin(colour); }
"""
KERNEL = """#version 450
layout(local_size_x = 8) in;
layout(constant_id = 7) const int taps = %d;
layout(constant_id = 8) const bool twice = %s;
layout(set = 0, binding = 0) buffer Data { float data[]; };
void main() {
    for (int i = 0; i < (twice ? 2 * taps : taps); i++)
        data[gl_LocalInvocationIndex] = sin(data[gl_LocalInvocationIndex]);
}
"""
HEAD = """#version 450
layout(set = 0, binding = 0) uniform Shared { vec4 tint; };
layout(push_constant) uniform Pushed { vec4 gain; };
"""
STAGES = {
    "vert": "layout(location = 0) in vec4 p;\nlayout(location = 0) out vec4 v;\n"
            "layout(location = 1) out vec4 unused;\n"
            "void main() { gl_Position = v = p * tint + gain; unused = sin(exp(p)); }\n",
    "tesc": "layout(vertices = 3) out;\nlayout(location = 0) in vec4 v[];\n"
            "layout(location = 0) out vec4 w[];\nvoid main() { w[gl_InvocationID] = v[0]; }\n",
    "tese": "layout(triangles) in;\nlayout(location = 0) in vec4 v[];\n"
            "layout(location = 0) out vec4 w;\nvoid main() { gl_Position = w = v[1] * tint; }\n",
    "geom": "layout(triangles) in;\nlayout(line_strip, max_vertices = 1) out;\n"
            "layout(location = 0) in vec4 v[];\nlayout(location = 0) out vec4 w;\n"
            "void main() { gl_Position = w = v[2]; EmitVertex(); }\n",
    "frag": "layout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 c;\n"
            "void main() { c = v * tint * gain; }\n",
}


@pytest.fixture
def mesa(build, tmp_path):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    return lambda gpu: Folder(tmp_path, build / "genc-mesa", f"--option=gpu={gpu}")


def test_opengl_gets_macros_and_includes(mesa):
    iris = mesa("kbl")
    files = {"a.frag": "#version 330\n" + BODY, "unversioned.fs": BODY,
             "included.fs": '#include "v.h"\n#extension GL_GOOGLE_include_directive : require\n'
                            + BODY,
             "a.shader_test": "[fragment shader]\n#version 330\n" + BODY}
    iris.write({**files, "lib/v.h": "#version 330", "bad.fs": "#version 330\n#line 50\n\nwrong;",
                "plain.frag": files["a.frag"].replace("TAPS", "3")})
    assert iris.counts("-DTAPS=3", "-Ilib", *files) == iris.counts("plain.frag") * len(files)
    assert iris.refusal("-DA", "-DB", "bad.fs").startswith("bad.fs:4: ")


def test_vulkan_gets_constants(mesa):
    radv = mesa(RADV)
    radv.write({"a.comp": KERNEL % (1, "false"), "plain.comp": KERNEL % (2, "true"),
                "a.spv": fossils.spirv("comp", KERNEL % (1, "false"))})
    plain = radv.counts("plain.comp")
    assert radv.counts("--constant=7=2", "--constant=8=true", "a.comp", "a.spv") == plain * 2
    assert radv.counts("a.comp") != plain
    assert "does not suit the constant" in radv.refusal("--constant=7=0.5", "a.spv")


def test_a_constant_replaces_the_value_that_a_pipeline_recorded(mesa):
    radv = mesa(RADV)
    for name, values in ("a.foz", constants(id7=1, id8=1)), ("b.foz", constants(id7=3, id8=1)):
        archive = Archive()
        archive.compute(name, KERNEL % (0, "false"), {"specializationInfo": values})
        radv.write({name: bytes(archive)})
    assert radv.counts("--constant=7=3", "a.foz") == radv.counts("b.foz") != radv.counts("a.foz")


@pytest.mark.parametrize("gpu", [RADV, ANV])
def test_vulkan_links_stages_into_valid_pipelines(mesa, monkeypatch, gpu):
    for name, value in VALIDATION.items():
        monkeypatch.setenv(name, value)
    driver = mesa(gpu)
    programs = ["vert frag", "vert geom frag", "vert tesc tese frag", "vert tesc tese geom frag",
                "vert geom", "vert tesc", "tese frag", "geom frag"]
    driver.write({f"{each}.glsl": HEAD + "".join(
        f"#pragma stage {stage}\n{STAGES[stage]}" for stage in each.split())
        for each in (*programs, "vert tese frag")})
    result = driver.run(*(f"{each}.glsl" for each in programs))
    assert "ERROR" not in result.stderr and "VUID" not in result.stdout + result.stderr
    for each in programs:
        lines = [line.lower() for line in result.stdout.splitlines()
                 if line.startswith(f"{each}.glsl - ")]
        assert lines and any("fragment" in line.split(":")[0] for line in lines) == ("frag" in each)
    assert "both tessellation stages" in driver.run("vert tese frag.glsl").stderr


def test_linking_removes_what_the_next_stage_does_not_read(mesa):
    radv = mesa(RADV)
    radv.write({"a.vert": HEAD + STAGES["vert"], "a.frag": HEAD + STAGES["frag"],
                "lean.vert": HEAD + STAGES["vert"].replace("unused = sin(exp(p));", "")})
    assert radv.counts("--link=a.vert", "a.frag") == radv.counts("--link=lean.vert", "a.frag")
    assert radv.counts("a.vert") != radv.counts("lean.vert")
