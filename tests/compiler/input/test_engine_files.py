"""GLSL as engines name it and lay it out, through genc."""
import subprocess

import pytest

from tests.compiler.input.folder import Folder

ANY_STAGE = "#version 450\nvoid main() {}\n"
BODIES = {
    "VS": ANY_STAGE, "FS": ANY_STAGE,
    "TCS": ANY_STAGE + "layout(vertices = 3) out;\n",
    "TES": ANY_STAGE + "layout(triangles) in;\n",
    "GS": ANY_STAGE + "layout(points) in;\nlayout(points, max_vertices = 1) out;\n",
    "CS": ANY_STAGE + "layout(local_size_x = 8) in;\n",
}
NAMES = {
    "VS": "a.vs a.VSH a.vs.glsl a_vert.glsl a-vertex.glsl vertex.glsl vertex_shader.glsl "
          "SimpleVertexShader.glsl vs_sky.glsl a.glslv frag_depth_vs.glsl",
    "TCS": "a.tcs a.tctrl.glsl a_tess_control.glsl a.tesc.glsl",
    "TES": "a.tes a.teval.glsl aTessEval.glsl",
    "GS": "a.gs a.geo.glsl a.gsh a_geom.glsl",
    "FS": "a.fs a.fsh a.fs.glsl a_frag.glsl waterFrag.glsl SkyFS.glsl fshader.glsl a.fragment "
          "vertex_colour_fs.glsl",
    "CS": "a.cs a_comp.glsl a.compute.glsl",
}
VERTEX = "in vec4 p;\nout vec4 v, idle;\nvoid main() { gl_Position = v = f(p); idle = p * p; }\n"
FRAGMENT = "in vec4 v;\nout vec4 c;\nvoid main() { c = f(v); }\n"
SHARED = "vec4 f(vec4 x) { return sin(x); }\n"
VERSION, INCLUDE = "#version 330\n", '#include "f.h"\n'


@pytest.fixture
def genc(build, tmp_path):
    return Folder(tmp_path, build / "genc")


@pytest.mark.parametrize("stage", NAMES)
def test_a_name_tells_the_stage(genc, stage):
    genc.write(dict.fromkeys(NAMES[stage].split(), BODIES[stage]))
    assert genc.stages(*NAMES[stage].split()) == [stage]


@pytest.mark.parametrize("name", ["sky.glsl", "vertex_colour.glsl", "terrain_mesh.glsl",
                                  "maps.glsl", "a.vs/b.glsl"])
def test_a_stage_that_cannot_be_told_is_asked_for(genc, name):
    genc.write({name: ANY_STAGE})
    refusal = genc.refusal(name)
    assert refusal.startswith(f"{name}: cannot tell the stage") and "--shader-stage" in refusal
    assert genc.stages("--shader-stage=fragment", name) == ["FS"]


def test_a_pragma_goes_before_the_name_and_that_before_the_option(genc):
    genc.write({"a.vert": ANY_STAGE + "#pragma shader_stage(fragment)", "b.vert": ANY_STAGE,
                "c.txt": ANY_STAGE, "e.glsl": ANY_STAGE + "#pragma stage raster",
                "d.glsl": ANY_STAGE + "#ifdef V\n#pragma shader_stage(vertex)\n#else\n"
                                      "#pragma shader_stage(fragment)\n#endif\n"})
    assert genc.stages("a.vert") == genc.stages("d.glsl") == ["FS"]
    assert genc.stages("--shader-stage=frag", "b.vert") == genc.stages("-DV", "d.glsl") == ["VS"]
    assert "unknown kind of file" in genc.refusal("c.txt")
    assert genc.stages("--shader-stage=frag", "c.txt") == ["FS"]
    assert genc.refusal("e.glsl").startswith('e.glsl:3: "raster" is no stage')


@pytest.mark.parametrize("text", [
    f"{VERSION}{SHARED}#pragma stage vertex\n{VERTEX}#pragma stage fragment\n{FRAGMENT}",
    f"{VERSION}#pragma stage fragment\n{INCLUDE}{FRAGMENT}#pragma stage vertex\n{INCLUDE}{VERTEX}",
    f"{VERSION}#pragma stage : vert\n{INCLUDE}{VERTEX}{VERSION}#pragma stage : frag\n{INCLUDE}"
    f"{FRAGMENT}",
    f"#type vertex\n{VERSION}{INCLUDE}{VERTEX}#type pixel\n{VERSION}{INCLUDE}{FRAGMENT}",
    f"{INCLUDE}#shader vertex\n{VERSION}{VERTEX}#shader fragment\n{VERSION}{FRAGMENT}",
    f"{INCLUDE}#[vertex]\n{VERSION}#VERSION_DEFINES\n{VERTEX}#[fragment]\n{VERSION}{FRAGMENT}",
    '#[versions]\n\none = "#define A // ;";\ntwo = "";\n\n'
    f"#[vertex]\n{VERSION}{INCLUDE}{VERTEX}#[fragment]\n{VERSION}{INCLUDE}{FRAGMENT}",
    '#pragma stage vertex\n#define VERTEX\n#include "both.inc"\n'
    '#pragma stage fragment\n#define FRAGMENT\n#include "both.inc"\n',
    f'{VERSION}{INCLUDE}#include "vertex.inc"\n#include "fragment.inc"\n',
    f"{VERSION}{INCLUDE}#pragma stage vertex\n{VERTEX}#if 0\n#pragma stage geometry\nwrong\n"
    f"#endif\n#if 1\n#pragma stage fragment\n{FRAGMENT}#else\nwrong\n#endif\n",
])
def test_sections_give_the_code_of_a_linked_program(genc, text):
    genc.write({"a.glsl": text, "f.h": "#pragma once\n" + SHARED,
                "both.inc": f"{VERSION}{SHARED}#if defined(VERTEX)\n{VERTEX}"
                            f"#elif defined(FRAGMENT)\n{FRAGMENT}#endif\n",
                "vertex.inc": "#pragma stage vertex\n" + VERTEX,
                "fragment.inc": "#pragma stage fragment\n" + FRAGMENT,
                "a.shader_test": f"[vertex shader]\n{VERSION}{SHARED}{VERTEX}"
                                 f"[fragment shader]\n{VERSION}{SHARED}{FRAGMENT}"})
    assert genc.counts("a.glsl") == genc.counts("a.shader_test")


@pytest.mark.parametrize("head", [
    '#include "version.h"\n', VERSION + '#include "version.h"\n',
    "#if 0\n#version 100\n#else\n#version 330\n#endif\n",
])
def test_the_first_version_that_is_reached_counts(genc, head):
    check = "#if __VERSION__ != 330\n#error\n#endif\n"
    genc.write({"a.fs": head + check + SHARED + FRAGMENT, "version.h": "// Shared.\n" + VERSION})
    assert genc.stages("a.fs") == ["FS"]


HLSL = """Texture2D image;
SamplerState filtering;
float4 shade(float2 uv : TEXCOORD0) : SV_Target { return image.Sample(filtering, uv) * GAIN; }
"""


def test_hlsl_comes_in_as_spirv(genc):
    genc.write({"a.fs": HLSL})
    assert genc.refusal("a.fs").startswith("a.fs: this is not GLSL; compile HLSL")
    subprocess.run("glslangValidator -V -D -S frag -e shade -DGAIN=2 --auto-map-bindings -g a.fs "
                   "-o a.spv".split(), cwd=genc.path, check=True, capture_output=True)
    assert genc.stages("a.spv") == ["FS"]
