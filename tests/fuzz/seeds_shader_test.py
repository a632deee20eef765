"""Writes seeds with what the default corpus lacks: the constructs that are respelt for glslang."""
import pathlib
import sys

NUMBERS = ", ".join(str(number) for number in range(140))
VECTORS = ", ".join(f"vec2({number}.5, -1)" for number in range(70))
TYPE = "ERROR: 7777:0: left-hand operand of type '{}'\n"
NUMBER = "ERROR: 7777:0: index out of range '9'\n"

BODIES = [
    f"const int t[] = int[]({NUMBERS}); const int n = t[3]; void main() {{ x = t[i]; }}",
    f"void main() {{ const vec2 t[70] = {{{VECTORS}}}; x = t[i].y; }}",
    "void f(inout int i, out int x) {} void main() { f(i, v[i + 1][j]); do int i; while (i); }",
    "#pragma STDGL invariant(all)\nprecise out B { float x; } b; const bool c = 1 == 2 == true;",
    "layout(std140) buffer; buffer B { layout(align = 32) int x; };",
    # The target gives the section as glslang's answers too.
    "const int n = bitCount(7);\n" + TYPE.format(" const int") + TYPE.format(" global int")
    + 2 * NUMBER,
]

if __name__ == "__main__":
    for index, body in enumerate(BODIES):
        pathlib.Path(sys.argv[1], f"respelt-{index}").write_text(
            f"[vertex shader]\n#version 450\n{body}\n")
