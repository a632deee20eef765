"""`genc --audit`, which keeps undefined behaviour out of a reduction."""
import pathlib

import pytest

from harness.reduce.oracle.compiler import Compiler
from harness.workers.client import Command

PIXELS = "#version 150\nin vec4 v; out vec4 o; uniform int n; void main() { %s }"
KERNEL = ("#version 430\nlayout(local_size_x = 8) in; buffer B { uint b[]; };\n"
          "void main() { uint i = gl_LocalInvocationIndex; %s }")


@pytest.fixture(scope="module")
def auditor(build):
    compiler = Compiler(Command([build / "genc", "--worker", "--audit"], {}), 4096, lambda: None)
    yield compiler
    compiler.close()


@pytest.mark.parametrize("name, text, flaw", [
    ("a.frag", PIXELS % "if (v.x > 0) discard; o = sqrt(abs(v)) / float(n);", None),
    ("a.frag", PIXELS % "float x; if (v.x > 0) x = 1; o = v * x;", "a value that nothing wrote"),
    ("a.frag", "#version 150\nuniform int n; out vec4 o; float f() { switch (n) { case 0: case 1: "
     "case 2: case 3: case 4: case 5: return 1.0; } } void main() { o = f() * gl_FragCoord; }",
     "a value that nothing wrote"),
    ("a.frag", PIXELS % "o.xyz = v.xyz;", "an output is left without a value"),
    ("a.frag", PIXELS % "if (v.x > 0) o = v;", "an output is left without a value"),
    ("a.frag", PIXELS % "o = v; while (v.x > 0) o += v;", "make a loop endless"),
    ("a.frag", PIXELS % "o = v; for (int i = 0; i < n / 65536 / 8192; i = 1) o += v;", "endless"),
    ("a.frag", PIXELS % "o = v; for (int i = 0; i < n; i++) switch (n) { case 1: o += v; }", None),
    ("a.frag", PIXELS % "float a[2] = float[](v.x, v.y); o = vec4(a[n | 2]);", "index is out of"),
    ("a.frag", PIXELS % "o = sqrt(-1 - abs(v));", "operands for which it is undefined"),
    ("a.frag", "#version 300 es\nout vec4 o; void main() { o = vec4(0); }", "not standard GLSL"),
    ("a.frag", PIXELS % "o = v / 0.0;", "infinite or NaN"),
    ("a.geom", "#version 150\nlayout(points) in; layout(points, max_vertices = 2) out; void main() "
     "{ for (int i = 0; i < 2; i++) { gl_Position = vec4(i); EmitVertex(); } }", None),
    ("a.vert", "void main() {}", "an output is left without a value"),
    ("a.comp", KERNEL % "b[i] += i;", None),
    ("a.comp", KERNEL % "b[0] = i;", "invocations race"),
    ("a.comp", KERNEL % "if (i < 3u) barrier(); b[i] = i;", "miss a barrier"),
    ("a.shader_test", "[vertex shader]\nvarying vec4 v; void main() { gl_Position = gl_Vertex; }\n"
     "[fragment shader]\nvarying vec4 v; void main() { gl_FragColor = v; }", "does not write")])
def test_flaws(auditor, name, text, flaw):
    path = pathlib.Path(name).resolve()
    path.write_text(text)
    outcome = auditor.compile(str(path), (), "", 60)
    flaws = "; ".join(outcome.shaders[0].labels)
    assert outcome.status == "compiled"
    assert flaw in flaws if flaw else not flaws
