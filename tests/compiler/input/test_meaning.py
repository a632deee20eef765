"""GLSL that glslang alone refuses or translates wrongly, run on the simulator."""
import subprocess

import pytest

KERNEL = """[require]
GLSL >= 4.50
[compute shader]
#version {version}
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data {{ int one, result; }};
{declarations}
void main() {{ {body} }}
[test]
ssbo 0 8
ssbo 0 subdata int 0 1
compute 1 1 1
probe ssbo int 0 4 == {expected}
"""


@pytest.fixture
def genc(build, tmp_path):
    def run(name, text, *options):
        (tmp_path / name).write_text(text)
        return subprocess.run([build / "genc", "--no-cache", *options, name], cwd=tmp_path,
                              capture_output=True, text=True)
    return run


@pytest.fixture
def gives(genc):
    """Checks what a compute shader stores in `result`. It can read 1 from `one`."""
    def check(expected, declarations, body, version="450"):
        outcome = genc("a.shader_test", KERNEL.format(**locals()), "--test")
        assert outcome.stdout == "pass a.shader_test\n", outcome.stderr
    return check


# Each is true, and an array's size makes glslang need it as a constant.
IDENTITIES = """
matrixCompMult(mat2(1, 2, 3, 4), mat2(5, 6, 7, 8)) == mat2(5, 12, 21, 32)
transpose(mat2x3(1, 2, 3, 4, 5, 0.1)) == mat3x2(1, 4, 2, 5, 3, 0.1)
determinant(mat3(2, 0, 1, 1, 3, 2, 1, 1, 4)) == 18.0
inverse(mat2(1, 2, 3, 4)) == mat2(-2, 1, 1.5, -0.5)
inverse(mat4(0, 2, 0, 0, 0, 0, 4, 0, 1, 0, 0, 0, 8, 0, 0, 1))[3] == vec4(0, 0, -8, 1)
abs(sinh(1) - 1.1752012) + abs(cosh(1.0) - 1.5430806) + abs(tanh(1.0) - 0.7615942) < 1e-6
abs(asinh(2.0) - 1.4436355) + abs(acosh(2.0) - 1.3169579) + abs(atanh(0.5) - 0.5493061) < 1e-6
fma(vec2(2, -3), vec2(4), vec2(1)) == vec2(9, -11)
ldexp(vec3(0.75, 1, 1), ivec3(4, -2, -130)) == vec3(12, 0.25, 0)
floatBitsToUint(vec4(0.1, -0.0, 1e-40, -1.0 / 0.0)) == uvec4(0x3dcccccd, 1 << 31, 71362, 0xff800000)
fma(0.1lf, 1.0lf, 1e-17lf) != 0.1lf && ldexp(1e300lf, -1500) == 1e300lf / exp2(750.0) / exp2(750.0)
unpackDouble2x32(-0.1lf) == uvec2(0x9999999a, 0xbfb99999) && packDouble2x32(uvec2(1, 0)) == 5e-324lf
floatBitsToInt(-2.0) == -1073741824 && intBitsToFloat(0x40490000) == 3.140625
isinf(uintBitsToFloat(0x7f800000u)) && isnan(sinh(0.0 / 0.0))
bitCount(ivec3(0, -1, 0x505)) == ivec3(0, 32, 4)
findLSB(uvec3(0, 40, 1 << 31)) == ivec3(-1, 3, 31)
findMSB(ivec4(0, -1, -9, 1024)) == ivec4(-1, -1, 3, 10) && findMSB(0xffffffffu) == 31
bitfieldReverse(6) == 0x60000000 && bitfieldReverse(1) < 0
bitfieldExtract(ivec2(0xf0, 0x70), 4, 4) == ivec2(-1, 7) && bitfieldExtract(0xf0u, 4, 4) == 15u
bitfieldExtract(-5, 0, 32) == -5 && bitfieldExtract(-5, 32, 0) == 0
bitfieldInsert(uvec2(0xffff, 0), uvec2(0x35), 4, 4) == uvec2(0xff5f, 0x50)
packUnorm4x8(vec4(0, 1, 2, 0.2)) == 0x33ffff00u && packSnorm4x8(vec4(-2, 1, 0, -1)) == 0x81007f81u
packUnorm2x16(vec2(1, 0.2)) == 0x3333ffffu && packSnorm2x16(vec2(-1, 1)) == 0x7fff8001u
unpackUnorm4x8(0xff003300u) == vec4(0, 0.2, 0, 1) && unpackSnorm4x8(0x80817fu) == vec4(1, -1, -1, 0)
unpackUnorm2x16(0xffffu) == vec2(1, 0) && unpackSnorm2x16(0x80007fffu) == vec2(1, -1)
packHalf2x16(vec2(-2, 65520)) == 0x7c00c000u && packHalf2x16(vec2(6e-8, 0.1)) == 0x2e660001u
unpackHalf2x16(0x0200c500u) == vec2(-5, 1.0 / 32768.0)
mix(ivec2(1, 2), ivec2(3, 4), bvec2(true, false)) == ivec2(3, 2) && mix(false, true, true)
mix(2.0, 4.0, 0.25) == 2.5 && findMSB(bitCount(bitfieldReverse(255))) == 3
(vec2(1, 2) == vec2(1, 2)) == true && mat2(1) != mat2(1) == false
""".strip().splitlines()


def test_built_ins_are_constant_expressions(gives):
    arrays = "".join(f"const bool b{i} = {identity}; float a{i}[b{i} ? 1 : -1];\n"
                     for i, identity in enumerate(IDENTITIES))
    gives(1, arrays, "result = a0.length();")


@pytest.mark.parametrize("expected, declarations, body", [
    (12, "const mat2 m = transpose(mat2(1,\n2, 12, 4));", "result = int(m[0][one]);"),
    (6, "const int a = 7, b = bitCount(a), c = b << 1;", "result = c;"),
    (5, "const int n = 1;", "const int n = 32; float a[findMSB(n)]; result = a.length();"),
    (1, "const int n = 7, m = bitCount(n);", "int n = one; result = bitCount(n);"),
    (4, "shared int s[8]; struct S { int a[findLSB(s.length()) + 1]; } t;",
     "result = t.a.length();"),
    (9, "", "switch (one) { case findLSB(2): result = 9; }"),
    (43, "const int m = findMSB(8); int bitCount(float x) { return 40; }",
     "result = m + bitCount(1.0);"),
    (7, "const bool same = ivec2(1) == ivec2(1);", "if (same == true) result = 7;"),
    (2, "", "int i = 9; do int i = ++result; while (i < 3 && result < 5); result++;"),
    (4, "void f(inout int i, out int x) { x = 4; i = 0; }",
     "vec2 v = vec2(0); int i = one; f(i, v[i]); result = int(v.y + 10 * v.x);"),
    (3, "int i; uint f(out ivec2 x) { x = ivec2(3); i = 0; return 1u; }",
     "vec2 v[2][2]; v[1][0] = vec2(0); i = one; if (f(v[i][i - 1]) > 0u) result = int(v[1][0].x);"),
])
def test_shaders_mean_what_glsl_says(gives, expected, declarations, body):
    gives(expected, declarations, body)


def test_a_call_is_folded_for_vulkan_and_for_es(genc):
    for heading in ("#version 450\nlayout(constant_id = 0) const int k = 1;", "#version 310 es"):
        outcome = genc("a.comp", heading + "\nconst int n = findMSB(256); shared int s[n];\n"
                       "layout(local_size_x = n) in; void main() { s[n - 1] = 1; }\n")
        assert "CS SIMD8" in outcome.stdout, outcome.stderr


@pytest.mark.parametrize("text, message", [
    ("uniform int u;\nconst int n = bitCount(u);", "a.frag:3: '=' : global const initializers"),
    ("const int n = bitCount(\n1);\nint m = x;", "a.frag:4: 'x' : undeclared identifier"),
    ("const int n = bitCount(1, 2);", "a.frag:2: 'bitCount' : no matching overloaded function"),
    ("void f(out int x) { x = 1; } int i; vec2 v;\nvoid g() { f(v[i++]); }",
     "a.frag:3: converted `out` arguments are not supported"),
])
def test_what_cannot_be_put_right_is_refused(genc, text, message):
    outcome = genc("a.frag", f"#version 450\n{text}\nvoid g(); void main() {{ g(); }}")
    assert message in outcome.stderr


def table(element, count=200):
    return ", ".join(element.format(i) for i in range(count))


@pytest.mark.parametrize("expected, declarations, body", [
    (-151, f"const float t[] = float[]({table('-{}.5')});", "result = int(t[149 + one] - 0.5);"),
    (350, f"const int t[200] = {{{table('{}')},}};", "result = t[149 + one] + t.length();"),
    (15, f"const uint[] t = uint[200]({table('0x{:x}u')});", "result = int(t[14 + one]);"),
    (-68, f"const vec2 t[] = {{{table('vec2({0}, -{0}e1)')}, vec2(2)}};",
     "result = int(t[6 + one].y + t[199 + one].y);"),
    (9, "", f"const ivec3 t[] = {{{table('{{1, {}, 3}}')}}}; result = t[8 + one].y;"),
    (18, f"const int t[] = int[]({table('{} * 2')});", "result = t[8 + one];"),
    (13, f"const int t[] = int[]({table('{}')}); const int n = t[5]; float a[n];",
     "const int x = t[7 + one]; result = a.length() + x;"),
    (6, f"const int t[] = int[]({table('{}')}); float a[t[5]];", "result = a.length() + t[one];"),
    (8, f"const int t[] = int[]({table('{}')});",
     "int x = t[one], t[] = {3, 7}; result = x + t[x];"),
    (2, "", f"switch (one) {{ case 0: const int t[] = {{{table('{} * 2')}}};"
     "case 1: result = t[one]; }"),
], ids=range(10))
def test_long_tables_keep_their_values(gives, expected, declarations, body):
    gives(expected, declarations, body)


@pytest.mark.parametrize("default, member, offset", [
    ("", "layout(align = 32) int", 32), ("layout(STD140) buffer;", "layout(align = 8) int", 32),
    ("layout(PACKED) buffer;", "int", 32), ("", "int", 8)])
def test_members_are_where_their_layout_says(genc, default, member, offset):
    outcome = genc("a.shader_test", f"""[compute shader]
#version 450
layout(local_size_x = 1) in; {default}
buffer layout(binding = 0) Data {{ int before[2]; {member} result; }};
void main() {{ result = 7; }}
[test]
ssbo 0 64
compute 1 1 1
probe ssbo int 0 {offset} == 7
""", "--test")
    assert outcome.stdout == "pass a.shader_test\n", outcome.stderr


def translation(genc, text):
    outcome = genc("a.vert", text, "--dump", "input")
    assert outcome.returncode == 0 and not outcome.stderr
    return outcome.stdout


@pytest.mark.parametrize("heading, output", [
    ("#version 450", "out"), ("#version 300 es", "out"), ("#version 120", "varying"),
    ("#version 120\n#extension GL_EXT_gpu_shader4 : require\nunsigned int u;", "varying")])
def test_the_invariant_pragma_is_the_keyword_on_every_output(genc, heading, output):
    def shader(before, keyword=""):
        return translation(genc, f"{heading}\n{before}\n{keyword} {output} float a; uniform vec4 p;"
                           "void main() { gl_Position = p * p + p; a = p.x + p.y - p.x; }")

    with_keyword = shader("invariant gl_Position;", "invariant")
    assert shader("#  pragma  STDGL invariant ( all )") == with_keyword != shader("")
    assert shader("#if 0\n#pragma STDGL invariant(all)\n#endif") == shader("")


@pytest.mark.parametrize("declarations, target", [
    ("{} out Block {{ float x; }} block;", "block.x"),
    ("out float o; {} float pair[2] = {{0.0, 1.0}}, x;", "o = x"),
    ("{} out float buffer;", "buffer"),
])
def test_precise_reaches_what_it_declares(genc, declarations, target):
    def shader(keyword):
        return translation(genc, "#version 400\n#extension GL_ARB_texture_query_levels : enable\n"
                           "#extension GL_ARB_arrays_of_arrays : enable\nuniform float p[1][1];\n"
                           f"{declarations.format(keyword)}\n"
                           f"void main() {{ {target} = floor(p[0][0]); }}")

    assert "exact" in shader("precise") and "exact" not in shader("")


@pytest.mark.parametrize("heading", [
    "", "#version 110", "#version 140", "#version 130\nlayout(constant_id = 0) const int k = 1;"])
def test_an_old_compute_shader_prints_only_its_log_line(genc, heading):
    outcome = genc("a.comp", heading + "\nvoid main() {}\n")
    assert outcome.stdout.startswith("a.comp - CS") and outcome.stdout.count("\n") == 1
    assert not outcome.stderr


MARKED_KERNEL = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_KHR_shader_subgroup_ballot : enable
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data {{ uint data[]; }};
{declarations}
void main() {{ uint i = gl_GlobalInvocationID.x; data[i] = uint({value}) ^ 0x1234567u; }}
"""


@pytest.mark.parametrize("declarations, value", [
    ("layout(push_constant) uniform P { uint16_t halves[16]; };", "halves[2u + i % 8u]"),
    ("", "gl_SubgroupGeMask.x"),
    ("", "subgroupBallotBitCount(uvec4(i))"),
])
def test_the_translation_adds_no_undefined_behaviour(genc, declarations, value):
    """The checker could not judge anything that depends on it."""
    outcome = genc("a.comp", MARKED_KERNEL.format(**locals()), "--check", "--rule",
                   "careless: ixor(a, 0x1234567) -> a")
    assert "WRONG: a.comp" in outcome.stdout + outcome.stderr
