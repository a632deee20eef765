"""Each instruction counts at the line that causes it. The lines of the shaders here are known by
their comments."""
import re
import struct
import subprocess
import sys

import pytest

from tests.compiler.genc.explaining import Explanation
from tests.compiler.input import fossils

HEAD = """#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Values { vec4 u[8]; int n; };
"""
CALLS = HEAD + """float wave(float x) {
    return sin(x); // inner
}
void main() {
    float a = wave(v.x); // call
    float b = exp2(v.y); // outer
    color = vec4(a, b, 0.0, 1.0); // output
}
"""


@pytest.fixture
def explain(build, tmp_path):
    def run(text, *options, name="a.frag"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Explanation(build, tmp_path, *options, name)
    return run


def test_lines_add_up_and_leave_the_code_alone(root, build):
    done = subprocess.run([sys.executable, "scripts/check_lines.py", build, "shaders"], cwd=root,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.match(r"(\d{3,}) of \1 shaders", done.stdout)


def test_the_form_of_the_dump(explain):
    output = explain(CALLS, "--dump", "lines").output
    assert re.search(r"^a\.frag:7 - FS SIMD8: 1 inst, \d+ cycles, \d+ registers$", output, re.M)
    assert "a.frag:9 " not in output


def test_inlined_code_counts_at_its_own_line(explain):
    found = explain(CALLS)
    assert (found.marks("math.sin"), found.marks("math.exp")) == (["inner"], ["outer"])
    [sine] = [found.location(inst) for inst in found.shader()["code"] if "sin" in inst["text"]]
    assert sine["function"] == "wave"
    assert found.mark(found.json["locations"][sine["caller"]]) == "call"
    assert found.marks("sendc") == found.marks("mov") == ["output"]


def test_includes(explain, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/inner.h").write_text("\n\nfloat f(float x) { return sin(x); } // inner\n")
    (tmp_path / "lib/outer.h").write_text(
        '#pragma once\n#include "inner.h"\nfloat g(float x) { return cos(x); } // outer\n')
    found = explain(HEAD + '#include "lib/outer.h"\n'
                    "void main() { color = vec4(exp2(f(g(v.x)))); } // own\n")
    assert [found.marks("math." + name) for name in ("sin", "cos", "exp")] == [
        ["inner"], ["outer"], ["own"]]


@pytest.mark.parametrize("version", [120, 330])
@pytest.mark.parametrize("factor", ["2.0", "float(__LINE__)"])
def test_sections_and_line_directives(build, tmp_path, explain, version, factor):
    text = f"""[vertex shader passthrough]
[fragment shader]
#version {version}
#line 500
float wave(float x) {{ /* a comment
    of two lines */
    return sin(x * {factor}); // first section
}}

[fragment shader]
#version {version}
float wave(float x);
void main() {{
    float a = exp2(gl_FragCoord.x * {factor}); // before
#line 1 7
    gl_FragColor = vec4(cos(wave(a) * {factor})); // after
}}
"""
    found = explain(text, "--dump", "asm", name="a.shader_test")
    assert [found.marks("math." + name) for name in ("sin", "exp", "cos")] == [
        ["first section"], ["before"], ["after"]]
    assert found.marks("send", "VS") == ["[vertex shader passthrough]"]
    plain = subprocess.run([build / "genc", "--dump", "asm", "a.shader_test"], cwd=tmp_path,
                           capture_output=True, text=True).stdout
    assert re.sub(r"(?m)^\{.*\n", "", found.output) == plain


def test_a_cached_module_does_not_keep_the_lines_of_a_section_that_moved(explain):
    for gap in "", "\n\n\n":
        found = explain(f"[require]\n{gap}[fragment shader]\n{CALLS}", name="a.shader_test")
        assert found.marks("math.sin") == ["inner"]


def test_text_that_is_rewritten_for_glslang(explain):
    table = ",\n".join(f"{number}.5" for number in range(140))
    found = explain(f"""#version 120
uniform sampler2DShadow map;
uniform int n;
const float table[140] = float[140]({table});
void main() {{
    float sample = shadow2D(map,
                            gl_Color.xyz).x + noise1(gl_Color.w);
    do sample = sin(sample); while (sample > 0.5); // do
    gl_FragColor = vec4(exp2(sample * table[n])); // last
}}
""")
    assert (found.marks("math.sin"), found.marks("math.exp")) == (["do"], ["last"])


def test_code_that_linking_moves_keeps_its_line(explain):
    found = explain("""[vertex shader]
uniform float time;
varying float glow;
void main() {
    glow = sin(time); // vertex
    gl_Position = gl_Vertex;
}
[fragment shader]
varying float glow;
void main() { gl_FragColor = gl_FragCoord * glow; }
""", name="a.shader_test")
    assert (found.marks("math.sin", "VS"), found.marks("math.sin")) == ([], ["vertex"])


def test_an_input_is_interpolated_where_its_component_is_first_used(explain):
    costs = explain(HEAD + """void main() {
    vec4 a = texture(image, v.xy); // first
    vec4 b = texture(image, v.zw); // second
    color = a * b;
}""").costs("instructions")
    assert costs["first"] == costs["second"] == 3


def test_a_line_whose_result_is_never_read_costs_nothing(explain):
    costs = explain(HEAD + """void main() {
    float unread = sin(v.x) + 1.0; // unread
    vec2 copy = vec2(unread * v.y); // copy
    float used = sin(v.x); // used
    color = vec4(used * v.y); // output
}""").costs("instructions")
    assert (set(costs), costs["used"]) == ({"used", "output"}, 2)


def test_macros_and_linked_files_move_no_line(explain, tmp_path):
    (tmp_path / "a.vert").write_text("""#version 450
layout(location = 0) out vec4 v;
void main() { v = gl_Position = vec4(cos(float(gl_VertexID))); } // vertex
""")
    found = explain(CALLS, "-D", "ONE=1", "-D", "TWO", "--link", "a.vert")
    assert (found.marks("math.sin"), found.marks("math.cos", "VS")) == (["inner"], ["vertex"])


def test_a_regrouped_sum_stays_on_its_lines(explain):
    found = explain(HEAD + """void main() {
    float sum = v.x * u[0].x; // first
    sum += v.y * u[1].x; // second
    sum += v.z * u[2].x; // third
    sum += u[3].x;
    color = vec4(sum);
}""")
    assert any(step["pass"] == "reassociate" and step["changed"] for step in found.json["steps"])
    assert found.marks("mad") == ["first", "second", "third"]


def test_control_flow(explain):
    found = explain(HEAD + """void main() {
    float sum = 0.25; // start
    bool near = v.w < u[0].x; // test
    for (int i = 0; i < n; i++) { // loop
        sum += sin(sum * v.x); // body
    }
    if (near) { // branch
        sum += texture(image, v.xy).x; // arm
    }
    for (int i = 0; i < 3; i++)
        sum = cos(sum); // unrolled
    if (sum > 0.75) discard; // discard
    for (int i = 0; i < n; i++) sum = sqrt(sum); // loop
    color = vec4(sum);
}""")
    assert found.marks("while") == found.marks("break") == ["loop"]
    assert found.marks("0x3e800000") == ["start"]
    assert found.marks("cmp") == ["discard", "loop", "test"]
    assert found.marks("endif") == ["branch"]
    assert found.marks("halt") == ["discard"]
    assert found.costs("instructions")["unrolled"] == 3
    assert found.costs("cycles")["body"] > 10 * found.costs("instructions")["body"]


@pytest.mark.parametrize("is_module", [False, True])
def test_a_switch_on_a_plain_variable(explain, is_module):
    text = HEAD + """void main() {
    int a = int(v.x), b = int(v.y);
    color = v;
    switch (a) { // outer
    case 1:
        switch (b) { // inner
        case 7: color = texture(image, v.zw);
        }
    }
}"""
    found = (explain(fossils.spirv("frag", text, "-V", "-g"), name="a.spv") if is_module
             else explain(text))
    assert (found.marks(" 1:d"), found.marks(" 7:d")) == (["outer"], ["inner"])


def test_a_wait_is_charged_to_its_cause(explain):
    found = explain(HEAD + """void main() {
    vec4 texel = texture(image, v.xy); // fetch
    color = texel * 2.0; // use
}""")
    cycles, shader = found.costs("cycles"), found.shader()
    assert cycles["fetch"] > 10 * cycles["use"]
    wait = shader["waits"][0]
    assert [found.mark(found.location(shader["code"][wait[key]])) for key in ("at", "for")] == [
        "use", "fetch"]
    assert wait["kind"] == "result"


def test_lowered_code_and_the_drivers_own(explain):
    found = explain("""#version 450
layout(local_size_x = 8) in;
layout(binding = 0, rgba8) uniform image2D picture;
void main() {
    vec4 texel = imageLoad(picture, ivec2(gl_LocalInvocationID.xy)); // load
    imageStore(picture, ivec2(0), texel); // store
}""", name="a.comp")
    assert found.marks("mul", "CS") == ["load", "store"]  # Both convert between bytes and floats.
    assert found.marks("EOT", "CS") == ["driver"]


def test_an_ir_file_has_its_own_lines(build, tmp_path, explain):
    (tmp_path / "b.frag").write_text(CALLS)
    text = subprocess.run([build / "genc", "--dump", "input", tmp_path / "b.frag"],
                          capture_output=True, text=True).stdout
    [line] = explain(text, name="a.ir").marks("math.sin")
    assert "fsin" in line


@pytest.mark.parametrize("option", ["-g", "-gVS"])
def test_a_module_with_embedded_source(explain, option):
    found = explain(fossils.spirv("frag", CALLS, "-V", option), name="a.spv")
    assert (found.marks("math.sin"), found.marks("math.exp")) == (["inner"], ["outer"])
    stripped = explain(fossils.spirv("frag", CALLS), name="b.spv")
    assert found.shader()["code_hash"] == stripped.shader()["code_hash"]


def instructions(module):
    words = struct.unpack(f"<{len(module) // 4}I", module)
    at = 5
    while at < len(words):
        yield at, words[at:at + (words[at] >> 16)]
        at += words[at] >> 16


OP_EXT_INST, GLSL_SIN = 12, 13


def test_a_module_without_lines_goes_by_id(explain):
    module = fossils.spirv("frag", CALLS)
    [sine] = [words[2] for _, words in instructions(module)
              if words[0] & 0xffff == OP_EXT_INST and words[4] == GLSL_SIN]
    found = explain(module, "--dump", "lines", name="a.spv")
    [line] = [line for line in found.shader()["lines"] if line.get("id") == sine]
    assert (line["function"], line["instructions"]) == ("wave", 1)
    assert f"a.spv:{sine} - FS SIMD8: 1 inst" in found.output


OPTIMISED = """OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%glsl = OpExtInstImport "GLSL.std.450"
%debug = OpExtInstImport "{set}"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
%path = OpString "C:\\\\game\\\\a.hlsl"
%text = OpString "#line 1 \\"other.h\\"
not this file
#line 7 \\"C:\\\\\\\\game\\\\\\\\a.hlsl\\"
// seven
// eight"
%name = OpString "shade"
OpDecorate %in Location 0
OpDecorate %out Location 0
%void = OpTypeVoid
%type = OpTypeFunction %void
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%n = OpConstant %uint 1
%n7 = OpConstant %uint 7
%n8 = OpConstant %uint 8
%input = OpTypePointer Input %float
%output = OpTypePointer Output %float
%in = OpVariable %input Input
%out = OpVariable %output Output
%source = OpExtInst %void %debug DebugSource %path %text
%scope = OpExtInst %void %debug DebugFunction %name %source %source {one} {one} %source %name
    {flags}
%main = OpFunction %void None %type
%entry = OpLabel
%x = OpLoad %float %in
{seven}
%sin = OpExtInst %float %glsl Sin %x
OpBranch %next
%next = OpLabel
%cos = OpExtInst %float %glsl Cos %sin
%inlined = OpExtInst %void %debug DebugScope %scope
{eight}
%exp = OpExtInst %float %glsl Exp2 %cos
OpStore %out %exp
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize("words", [
    dict(set="NonSemantic.Shader.DebugInfo.100", one="%n", flags="%n %n",
         seven="%l7 = OpExtInst %void %debug DebugLine %source %n7 %n7 %n %n",
         eight="%l8 = OpExtInst %void %debug DebugLine %source %n8 %n8 %n %n"),
    dict(set="OpenCL.DebugInfo.100", one="1", flags="FlagIsPublic 1 %main",
         seven="OpLine %path 7 1", eight="OpLine %path 8 1")])
def test_an_optimised_module_with_preprocessed_text(explain, words):
    module = subprocess.run(["spirv-as", "-", "-o", "-"], input=OPTIMISED.format(**words).encode(),
                            stdout=subprocess.PIPE, check=True).stdout
    found = explain(module, name="a.spv")
    assert [found.marks(part) for part in ("pln", "math.sin", "math.cos", "math.exp")] == [
        ["seven"], ["seven"], ["eight"], ["eight"]]
    [inlined] = [found.location(inst) for inst in found.shader()["code"] if "exp" in inst["text"]]
    assert inlined["function"] == "shade"
    assert found.json["files"][inlined["file"]]["path"] == "C:\\game\\a.hlsl"


@pytest.mark.parametrize("word", [0, 1, 0xffffffff])
def test_debug_information_that_makes_no_sense_is_passed_over(explain, word):
    module = bytearray(fossils.spirv("frag", CALLS, "-V", "-gVS"))
    expected = explain(bytes(module), name="a.spv").shader()["code_hash"]
    [glsl] = [words[1] for _, words in instructions(module) if words[2:3] == (0x4c534c47,)]
    for at, words in instructions(bytes(module)):
        if words[0] & 0xffff == OP_EXT_INST and words[3] != glsl:
            for operand in range(5, len(words)):
                struct.pack_into("<I", module, 4 * (at + operand), word)
    assert explain(bytes(module), name="b.spv").shader()["code_hash"] == expected


def test_one_program_of_an_archive(build, tmp_path, explain):
    archive = fossils.HEADER + fossils.module(1, fossils.spirv("comp", fossils.KERNEL))
    archive += b"".join(fossils.compute(number, fossils.stage("comp", 1)) for number in (10, 11))
    for suffix in ":000000000000000b", "000000000000000b":
        found = explain(archive, "--program", suffix, name="a.foz")
        assert found.json["program"] == "a.foz:000000000000000b"
    done = subprocess.run([build / "genc", "--program", "c", tmp_path / "a.foz"],
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no program with the suffix 'c'" in done.stderr
