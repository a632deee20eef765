"""The reducer's view of GLSL: layout, types, and each kind of edit."""
import pytest

from harness.reduce.glsl import declarations, expressions, inlining, preparation, statements
from harness.reduce.glsl.parser import parse
from harness.reduce.glsl.source import with_constants
from harness.reduce.glsl.tokens import apply, lay_out, split

pytestmark = pytest.mark.python_only


def flat(tokens):
    return " ".join(lay_out(tokens).split())


def results(lister, text, *more):
    program = parse(split(text))
    return [flat(apply(program.tokens, [edit])) for edit in lister(program, *more)]


def all_at_once(lister, text):
    program = parse(split(text))
    return apply(program.tokens, lister(program))


def test_layout_has_one_statement_to_a_line():
    text = """#version 450 // Why.
    struct S{float a,b;}s; const int k[2]={1,- -2}; void main(){/* ; */
    for(int i=0;i<2;i++)if(i>0)s.a=-s.b*1.e-3;else if(i<0)return;else do i--;while(i>0);
    switch(k[0]){case 1:default:break;}}"""
    assert lay_out(all_at_once(preparation.plain_forms, text)) == """#version 450
struct S {
    float a;
    float b;
} s;
const int k[2] = { 1, - -2 };
void main() {
    for (int i = 0; i < 2; i++) {
        if (i > 0) {
            s.a = -s.b * 1.e-3;
        } else if (i < 0) {
            return;
        } else {
            do {
                i--;
            } while (i > 0);
        }
    }
    switch (k[0]) {
        case 1:
        default:
        break;
    }
}
"""


@pytest.mark.parametrize("expression, expected", [
    ("m * v", "vec3"), ("v.xyz * m", "vec4"), ("m[0]", "vec3"), ("2 * v.x", "float"),
    ("lights[1].place.yx", "vec2"), ("texture(shadow, v.xyz)", "float"),
    ("texture(counts, v.xy)", "uvec4"), ("lessThan(v, v)", "bvec4"), ("step(0.5, v)", "vec4"),
    ("dot(v, v) > 0 ? 1u : 2u", "uint"), ("f(v.x)", "Light"), ("0x1e << 2u", "int"),
    ("float[2](1, 2)[0]", "float"), ("gl_FragCoord.x", "float")])
def test_types(expression, expected):
    program = parse(split(f"""
        struct Light {{ vec3 place; }}; uniform B {{ Light lights[2]; mat4x3 m; }}; in vec4 v;
        uniform sampler2DShadow shadow; uniform usampler2D counts; Light f(float x);
        void main() {{ {expression}; }}"""))
    assert program.statements[-1].expression.type == expected


def test_unused_follows_chains_and_keeps_what_is_read():
    text = """uniform float a; uniform B { float m; float n; }; out float o; out float spare;
        float f() { return a; } float g() { return f(); }
        void main() { float x = g(); float y; y = x; y += 1.0; o = n; }"""
    assert flat(all_at_once(declarations.unused, text)) == (
        "uniform B { float n; }; out float o; void main() { o = n; }")


def test_a_name_belongs_to_its_own_scope():
    text = "out float o; void main() { float x = 1.0; { float x = 2.0; o = x; } }"
    assert flat(all_at_once(declarations.unused, text)).count("float x") == 1
    assert results(statements.unwrapped, text) == [
        "out float o; void main() { float x = 1.0; float v0 = 2.0; o = v0; }"]


def test_inlining_keeps_precedence():
    assert results(inlining.variables, "void main() { float x = a + b; o = x * 2.0 + f(x); }") == [
        "void main() { o = (a + b) * 2.0 + f(a + b); }"]
    assert results(inlining.variables, "void main() { float x = a + b; x *= c - d; }") == [
        "void main() { float x = (a + b) * (c - d); }"]
    assert results(inlining.functions, """
        float f(float x, out float y) { y = x; x++; return x + 1.0; }
        void main() { o = 2.0 * f(a - b, z); }""") == [
        "void main() { float x = a - b; z = x; x++; o = 2.0 * (x + 1.0); }"]


def test_an_expression_gives_way_to_values_of_its_type():
    def edits(program):
        uniforms = expressions.Uniforms(program, is_vulkan=True)
        return (edit for _, edit in expressions.simpler(program, uniforms, 0))
    found = results(edits, "in vec2 p; void main() { gl_Position = vec4(length(p), 0, p); }")
    assert "in vec2 p; void main() { gl_Position = vec4(p, 1, 1); }" in found
    assert "in vec2 p; void main() { gl_Position = vec4(1.0, 0, p); }" in found
    assert ("in vec2 p; layout(binding = 0) uniform U0 { vec4 u0; }; "
            "void main() { gl_Position = u0; }") in found


def test_what_is_not_understood_costs_one_statement():
    program = parse(split("void main() { a = 1 +; b = 2; } }"))
    assert [node.kind for node in program.statements] == [
        "function", "block", "other", "expression", "other"]


def test_constants_become_defaults():
    tokens = split("layout(local_size_x_id = 1) in; layout(constant_id = 2) const uint n = 1 + 2;")
    assert flat(with_constants(tokens, {1: "8", 2: "5"})) == (
        "layout(local_size_x = 8, local_size_x_id = 1) in; "
        "layout(constant_id = 2) const uint n = uint(5);")


def test_nested_loops_never_share_a_counter():
    text = "void main() { for (int i = 0; i < n; i++) { %s for (int j = 0; j < 8; j++) {} } }"
    assert not results(declarations.merged_variables, text % "")
    assert results(declarations.merged_variables, text % "float a = 1.0; float b = a; f(b);")


def test_indices_are_made_safe():
    assert results(preparation.safe_indices, "int a[1]; void main() { a[a[n]] = a[0]; }") == [
        "int a[1]; void main() { a[0] = a[0]; }",
        "int a[1]; void main() { a[int(bool(a[int(bool(n))]))] = a[0]; }",
        "int a[2]; void main() { a[int(bool(a[int(bool(n))]))] = a[0]; }"]


def test_the_length_of_a_constructor_becomes_a_number():
    program = parse(split("void main() { f(int[](7, 8, 9).length()); }"))
    assert "void main() { f(3); }" in [
        flat(apply(program.tokens, [edit]))
        for _, edit in expressions.simpler(program, expressions.Uniforms(program, False), 0)]
