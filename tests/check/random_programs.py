"""Seeded random GLSL programs for every stage, as .shader_test files.

Every program is valid and ends. Indices are mostly kept in range, and each invocation mostly keeps
to its own part of memory, so that there is much to compare. To write many of them:

    python3 tests/check/random_programs.py FOLDER FIRST_SEED COUNT
"""
import random
import sys
from pathlib import Path

PREFIXES = {"float": "", "int": "i", "uint": "u", "bool": "b"}
NUMBERS = ["float", "int", "uint"]
CONSTANTS = {
    "float": ["0.0", "1.0", "-1.0", "0.5", "2.0", "-2.0", "0.25", "3.0", "0.3", "-0.7", "255.0"],
    "int": ["0", "1", "-1", "2", "3", "4", "7", "8", "-5", "16", "24", "31", "255", "65535",
            "-32768", "100000", "2147483647"],
    "uint": ["0u", "1u", "2u", "3u", "5u", "8u", "16u", "24u", "31u", "255u", "65280u", "65535u",
             "0x80000000u", "0xffffffffu", "0x9e3779b9u"],
    "bool": ["true", "false"],
}
# The kinds of random_kernels.py: the prefix of their vectors, and their bytes.
SIZED = {"int8_t": ("i8", 1), "uint8_t": ("u8", 1), "int16_t": ("i16", 2), "uint16_t": ("u16", 2),
         "int64_t": ("i64", 8), "uint64_t": ("u64", 8), "float16_t": ("f16", 2), "double": ("d", 8)}
WIDE_CONSTANTS = ["0xfffffffful", "0x100000000ul", "0x8000000000000000ul", "0x9e3779b97f4a7c15ul"]
for sized, (prefix, size) in SIZED.items():
    PREFIXES[sized] = prefix
    CONSTANTS[sized] = [f"{sized}({text})" for text in (
        CONSTANTS["int"] + WIDE_CONSTANTS * (size == 8) if "int" in sized else CONSTANTS["float"])]

# In a form, a letter in braces is an operand of the result's width: T of the result's kind, and
# F, I, U or B of the kind that begins so. A small letter is a scalar, and a digit fixes the width.
# K is a constant, P a positive one, N a shift count and A an array index.
INTEGER_FORMS = [
    "({T} + {T})", "({T} - {T})", "({T} * {T})", "({T} + {K})", "({T} * {K})", "(-{T})", "(~{T})",
    "({T} & {T})", "({T} | {T})", "({T} ^ {T})", "({T} & {K})", "({T} | {K})", "({T} << {N})",
    "({T} >> {N})", "(({T} >> {N}) & {K})", "({T} << ({i} & 31))", "({T} >> ({i} & 31))",
    "({T} / {P})", "min({T}, {T})", "max({T}, {T})", "min(max({T}, {K}), {K})",
    "mix({T}, {T}, {B})", "bitfieldExtract({T}, 8, 8)", "bitfieldExtract({T}, 16, 16)",
    "bitfieldExtract({T}, {i} & 15, {i} & 15)", "bitfieldInsert({T}, {T}, {i} & 15, 9)",
    "bitfieldReverse({T})", "@({B})", "@(clamp({F}, 0.0, 50.0))",
]
FORMS = {
    "float": ["({T} + {T})", "({T} - {T})", "({T} * {T})", "({T} * {T} + {T})"] * 4 + [
        "({T} * {K})", "({T} + {K})", "({K} - {T})", "({T} * {t})", "(-{T})", "(-abs({T}))",
        "abs({T})", "({T} / (abs({T}) + 0.5))", "({T} / {P})", "min({T}, {T})", "max({T}, {T})",
        "max({T}, {K})", "min({T}, {K})", "clamp({T}, 0.0, 1.0)", "clamp({T}, -1.0, 1.0)",
        "mix({T}, {T}, {T})", "mix({T}, {T}, {B})", "mix({T}, @({K}), {t})", "fma({T}, {T}, {T})",
        "floor({T})", "ceil({T})", "fract({T})", "trunc({T})", "roundEven({T})", "sign({T})",
        "step({T}, {T})", "mod({T}, {P})", "smoothstep(-1.0, 2.0, {T})", "sqrt(abs({T}))",
        "inversesqrt(abs({T}) + 0.25)", "exp2(min({T}, 4.0))", "log2(abs({T}) + 0.5)", "sin({T})",
        "cos({T})", "pow(abs({T}) + 0.5, @({P}) * 0.5)", "atan({T})", "@({B})", "@({I} >> 24)",
        "@({U} & 255u)", "@(({U} >> 16u) & 255u)", "@(dot({F3}, {F3}))", "@(length({F2}))",
        "@((transform * {F4})$)", "@(normalize({F4} + 0.1)$)", "@(unpackUnorm4x8({u})$)",
        "@(unpackSnorm4x8({u})$)", "@(unpackHalf2x16({u} & 0x3fffbfffu).xyyx$)",
        "@(palette[{A}]$)", "@(block.rows[{A}]$)", "@(table[{A}])", "@({F4}[{i} & 3])",
        "@(textureLod(flat_map, {F2}, {f})$)", "@(textureLod(cube_map, {F3}, 0.0)$)",
        "@(texelFetch(layered_map, {I3}, {i} & 3)$)", "@(textureGather(flat_map, {F2}, 2)$)",
        "@(textureGrad(flat_map, {F2}, {F2}, {F2})$)", "@(textureLod(shadow_map, {F3}, {f}))",
        "@(textureLodOffset(flat_map, {F2}, 1.0, ivec2(-3, 2))$)",
    ],
    "int": INTEGER_FORMS + [
        "abs({T})", "sign({T})", "@({U})", "bitCount({U})", "findLSB({T})", "findMSB({T})",
        "findMSB({U})", "({T} / (({T} & 15) + 1))", "(({T} & 65535) % {P})", "({T} / -{P})",
        "@(textureSize(flat_map, 0).xyyx$)", "@(texelFetch(integer_map, {I2}, 0)$)",
    ],
    "uint": INTEGER_FORMS + [
        "@({I})", "({T} % {P})", "({T} / ({T} | 1u))", "({T} % ({T} | 1u))",
        "@(packUnorm4x8({F4}))", "@(high_product({u}, {u}))",
    ],
    "bool": [
        "@({f} < {f})", "@({f} >= {f})", "@({f} > 0.0)", "@({f} <= 0.5)", "@({f} == {f})",
        "@({f} != 0.0)", "@({i} < {i})", "@({i} >= {i})", "@({i} == {i})", "@({i} != 0)",
        "@({u} < {u})", "@({u} >= 8u)", "@(({i} & 3) == 1)", "@(({u} & 1u) != 0u)",
        "@({b} && {b})", "@({b} || {b})", "@({b} ^^ {b})", "@(!{b})", "@(lessThan({F4}, {F4})$)",
        "@(any(equal({I2}, {I2})))", "@(all(greaterThan({F3}, {F3})))",
    ],
}
FRAGMENT_FORMS = [
    "dFdx({T})", "dFdy({T})", "dFdxFine({T})", "dFdyFine({T})", "fwidth({T})",
    "@(texture(flat_map, {F2})$)", "@(texture(flat_map, {F2}, {f})$)",
    "@(textureProj(flat_map, vec3({F2}, 2.0))$)", "@(texture(layered_map, {F3})$)",
    "@(texture(shadow_map, {F3}))", "@(gl_FrontFacing)", "@(fract(gl_FragCoord * 0.125)$)",
]

DECLARATIONS = """#version 450
uniform vec4 palette[4];
uniform mat4 transform;
uniform vec4 uniform_floats;
uniform ivec4 uniform_ints;
uniform uvec4 uniform_uints;
uniform int uniform_count;
uniform bool uniform_switch;
layout(std140, binding = 0) uniform Block { vec4 first; vec4 rows[4]; } block;
layout(binding = 0) uniform sampler2D flat_map;
layout(binding = 1) uniform samplerCube cube_map;
layout(binding = 2) uniform sampler2DArray layered_map;
layout(binding = 3) uniform sampler2DShadow shadow_map;
layout(binding = 4) uniform isampler2D integer_map;
const float table[4] = float[](0.5, -1.25, 3.0, 0.1);
uint high_product(uint a, uint b) { uint high, low; umulExtended(a, b, high, low); return high; }
"""
MEMORY = """layout(std430, binding = 0) buffer Words { uint total; uint words[]; };
layout(std430, binding = 1) buffer Vectors { vec4 vectors[]; };
layout(r32ui, binding = 0) uniform uimage2D picture;
"""


def type_name(kind, width):
    return kind if width == 1 else f"{PREFIXES[kind]}vec{width}"


class Shader:
    """Writes the code of one stage."""

    def __init__(self, chance, stage, inputs, owner=None):
        self.chance = chance
        self.stage = stage
        self.owner = owner  # A number below 32 that no other invocation has, if memory is used.
        self.names = 0
        self.functions = []
        self.callable = []
        # Each is (text, kind, width); only those in `variables` may be assigned to.
        self.constants = [("uniform_floats", "float", 4), ("block.first", "float", 4),
                          ("uniform_ints", "int", 4), ("uniform_uints", "uint", 4),
                          ("uniform_switch", "bool", 1)] + 2 * inputs
        self.variables = []
        self.arrays = []
        self.kinds = chance.choice([NUMBERS, NUMBERS, ["float"] * 4 + ["int"], ["int", "uint"]])

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def swizzle(self, available, width):
        return "." + "".join(self.chance.choice("xyzw"[:available]) for _ in range(width))

    def leaf(self, kind, width):
        pick = self.chance.random()
        variables = [one for one in self.variables if one[1] == kind]
        choices = variables if variables and pick < 0.55 else [
            one for one in self.constants if one[1] == kind]
        if pick > 0.92:
            return f"{type_name(kind, width)}({self.chance.choice(CONSTANTS[kind])})"
        text, _, available = self.chance.choice(choices)
        if available == 1:
            return f"{type_name(kind, width)}({text})"
        return text + self.swizzle(available, width)

    def index(self, length=4):
        if self.chance.random() < 0.3:
            return str(self.chance.randrange(length))
        return f"uint({self.value('int', 1, 1)}) % {length}u"

    def operand(self, code, kind, width, depth):
        if code == "K":
            return f"({self.chance.choice(CONSTANTS[kind])})"
        if code == "P":
            return f"{kind}({self.chance.choice([1, 2, 3, 4, 5, 7, 8, 10])})"
        if code == "N":
            return str(self.chance.choice([0, 1, 2, 4, 8, 16, 24, 31]))
        if code == "A":
            return self.index()
        letter = code[0].lower()
        kind = kind if letter == "t" else next(one for one in PREFIXES if one[0] == letter)
        return self.value(kind, int(code[1:] or (1 if code.islower() else width)), depth - 1)

    def stored_value(self, kind, width):
        """A read of a local array, of memory or of a function's result; None if there is none."""
        choices = [f"{name}[{self.index(length)}]{member}"
                   for name, length, member, its_kind in self.arrays if its_kind == kind]
        choices += [f"{name}({self.leaf('float', 2)}, {self.leaf('int', 1)})"
                    for name, its_kind in self.callable if its_kind == kind]
        if self.owner and kind == "uint":
            choices += [self.own_word(), f"imageLoad(picture, ivec2({self.owner}, 1)).x"]
        if self.owner and kind == "float":
            choices.append(f"vectors[{self.owner}]{self.swizzle(4, width)}")
        return f"{type_name(kind, width)}({self.chance.choice(choices)})" if choices else None

    def forms(self, kind):
        return FORMS[kind]

    def value(self, kind, width, depth=2):
        pick = self.chance.random()
        if depth <= 0 or pick < 0.1:
            return self.leaf(kind, width)
        if pick < 0.22 and depth > 1 and (stored := self.stored_value(kind, width)):
            return stored
        forms = self.forms(kind)
        if pick < 0.28:
            forms = ["({b} ? {T} : {T})"]
        elif pick < 0.4 and kind == "float" and self.stage == "fragment":
            forms = FRAGMENT_FORMS
        form = self.chance.choice(forms).replace("@", type_name(kind, width))
        first, *rest = form.replace("$", self.swizzle(4, width)).split("{")
        for part in rest:
            code, after = part.split("}")
            first += self.operand(code, kind, width, depth) + after
        return first

    def own_word(self):
        return f"words[{self.owner} * 4 + int({self.index()})]"

    def declaration(self, width=None):
        kind = self.chance.choice(self.kinds + ["bool"] * (width is None))
        width = width or (1 if kind == "bool" else self.chance.choice([1, 1, 2, 3, 4]))
        name = self.name("v")
        precise = "precise " if kind == "float" and self.chance.random() < 0.1 else ""
        text = f"{precise}{type_name(kind, width)} {name} = {self.value(kind, width)};"
        self.variables.append((name, kind, width))
        return [text]

    def array(self):
        kind, length = self.chance.choice(self.kinds), self.chance.choice([2, 3, 4, 8, 20])
        name, counter = self.name("a"), self.name("i")
        fill = f"{self.value(kind, 1, 1)} + {kind}({counter})"
        loop = f"for (int {counter} = 0; {counter} < {length}; {counter}++)"
        if self.chance.random() < 0.5:
            self.arrays.append((name, length, "", kind))
            return [f"{kind} {name}[{length}];", f"{loop} {name}[{counter}] = {fill};"]
        self.arrays += [(name, length, ".one", kind), (name, length, ".pair.y", "int")]
        return [f"struct S{name} {{ {kind} one; ivec2 pair; }} {name}[{length}];",
                f"{loop} {name}[{counter}] = S{name}({fill}, ivec2({counter}));"]

    def assignment(self):
        if self.arrays and self.chance.random() < 0.25:
            name, length, member, kind = self.chance.choice(self.arrays)
            return [f"{name}[{self.index(length)}]{member} = {self.value(kind, 1)};"]
        name, kind, width = self.chance.choice(self.variables)
        twins = [one[0] for one in self.variables if one[1:] == (kind, width) and one[0] != name]
        if twins and self.chance.random() < 0.15:
            other = self.chance.choice(twins)
            return [f"{{ {type_name(kind, width)} t = {name}; {name} = {other}; {other} = t; }}"]
        if width > 1 and self.chance.random() < 0.4:
            part = self.chance.sample("xyzw"[:width], self.chance.randrange(1, width))
            name, width = f"{name}.{''.join(part)}", len(part)
        operator = "=" if kind == "bool" else self.chance.choice(["=", "=", "+=", "-="])
        return [f"{name} {operator} {self.value(kind, width, self.chance.choice([1, 2, 3]))};"]

    def memory_statement(self):
        word, texel = self.value("uint", 1), f"picture, ivec2({self.owner}, {self.index(2)})"
        operation = self.chance.choice(["Add", "And", "Or", "Xor", "Min", "Max", "Exchange"])
        pick = self.chance.randrange(7)
        if pick < 4:
            return [[f"{self.own_word()} = {word};", f"atomicAdd(total, {word});",
                     f"vectors[{self.owner}].xyw = {self.value('float', 3)};",
                     f"imageStore({texel}, uvec4({word}));"][pick]]
        call = [f"atomic{operation}({self.own_word()}, {word})",
                f"atomicCompSwap({self.own_word()}, {self.own_word()}, {word})",
                f"imageAtomic{operation}({texel}, {word})"][pick - 4]
        name = self.name("v")
        self.variables.append((name, "uint", 1))
        return [f"uint {name} = {call};"]

    def loop(self, depth, exits):
        counter = self.name("i")
        limit = self.chance.choice(["2", "3", "5", "(uniform_count & 3)",
                                    f"({self.leaf('int', 1)} & 3)"])
        self.constants.append((counter, "int", 1))
        body = self.block(depth - 1, exits + ["break;", "break;", "continue;"])
        self.constants.remove((counter, "int", 1))
        if self.chance.random() < 0.25:
            return [f"int {counter} = 0;", "do", *body, f"while (++{counter} < {limit});"]
        return [f"for (int {counter} = 0; {counter} < {limit}; {counter}++)", *body]

    def switch(self, depth, exits):
        lines = [f"switch ({self.value('int', 1, 1)} & 3) {{"]
        for label in self.chance.sample(["case 0:", "case 1:", "case 3:", "default:"], 3):
            lines += [label, *self.block(depth - 1, exits)]
            lines += ["break;"] * (self.chance.random() < 0.7)
        return lines + ["}"]

    def statement(self, depth, exits):
        pick = self.chance.random()
        if depth and pick < 0.17:
            lines = [f"if ({self.value('bool', 1)})", *self.block(depth - 1, exits)]
            return lines + (["else", *self.block(depth - 1, exits)] if pick < 0.09 else [])
        if depth and pick < 0.27:
            return self.loop(depth, exits)
        if depth and pick < 0.3:
            return self.switch(depth, exits)
        if exits and 0.3 <= pick < 0.38:
            return [f"if ({self.value('bool', 1)} && {self.value('bool', 1, 1)})",
                    f"    {{ {self.assignment()[0]} {self.chance.choice(exits)} }}"]
        if self.owner and 0.38 <= pick < 0.55:
            return self.memory_statement()
        if 0.55 <= pick < 0.58:
            return self.array()
        return self.declaration() if pick > 0.85 else self.assignment()

    def block(self, depth, exits):
        outer = len(self.variables), len(self.arrays)
        lines = []
        for _ in range(self.chance.randint(1, 3)):
            lines += self.statement(depth, exits)
        del self.variables[outer[0]:], self.arrays[outer[1]:]
        return ["{", *("    " + line for line in lines), "}"]

    def function(self):
        kind, name = self.chance.choice(self.kinds), self.name("f")
        self.variables = [("x", "float", 2), ("n", "int", 1)]
        body = self.block(2, [f"return {self.value(kind, 1, 1)};"])
        self.functions += [f"{kind} {name}(vec2 x, int n)", *body[:-1],
                           f"    return {self.value(kind, 1)};", "}"]
        self.callable.append((name, kind))
        self.variables = []

    def body(self):
        for _ in range(self.chance.choice([0, 0, 1])):
            self.function()
        lines = []
        crowded = self.chance.random() < 0.2
        for _ in range(self.chance.randint(12, 36) if crowded else self.chance.randint(2, 5)):
            lines += self.declaration(4 if crowded else None)
        exits = ["discard;"] * (self.stage == "fragment" and self.chance.random() < 0.5)
        for _ in range(self.chance.randint(1, 8)):
            lines += self.statement(3, exits)
        return lines

    def result(self, kind):
        """A vector that depends on all variables that are floats, or on all others."""
        terms = [f"{type_name(kind, 4)}({name}{self.swizzle(width, 4) if width > 1 else ''})"
                 for name, its_kind, width in self.variables
                 if (its_kind == "float") == (kind == "float")]
        return " + ".join(terms + [self.value(kind, 4)])

    def varyings(self, prefix, suffix=""):
        """The last two are of the kinds that linking carries into the next stage."""
        floats = self.result("float")
        return [f"{prefix}_floats{suffix} = {floats};",
                f"{prefix}_ints{suffix} = {self.result('int')};",
                f"{prefix}_more{suffix} = vec4({prefix}_floats{suffix}.y, uniform_floats.z, 0.5,"
                f" {self.value('float', 1)});"]

    def section(self, layout, lines):
        return "\n".join([f"[{self.stage} shader]", DECLARATIONS + MEMORY * bool(self.owner),
                          *layout, *self.functions, "void main()", "{",
                          *("    " + line for line in lines), "}", "", ""])


def interface(direction, prefix, suffix=""):
    flat = "" if prefix == "attribute" else "flat "
    return [f"{direction} vec4 {prefix}_floats{suffix}, {prefix}_more{suffix};",
            f"{flat}{direction} ivec4 {prefix}_ints{suffix};"]


def inputs(prefix, suffixes=("",)):
    return [entry for suffix in suffixes for entry in [
        (f"{prefix}_floats{suffix}", "float", 4), (f"{prefix}_more{suffix}", "float", 4),
        (f"{prefix}_ints{suffix}", "int", 4), (f"uvec4({prefix}_ints{suffix})", "uint", 4)]]


def vertex(chance):
    shader = Shader(chance, "vertex", inputs("attribute") + [("gl_VertexID", "int", 1)])
    lines = shader.body() + shader.varyings("vs") + [f"gl_Position = {shader.result('float')};"]
    return shader.section(interface("in", "attribute") + interface("out", "vs"), lines)


def tessellation(chance):
    count = chance.choice([1, 3, 4, 11])
    shader = Shader(chance, "tessellation control",
                    inputs("vs", ["[gl_InvocationID]", "[1]"]) + [("gl_InvocationID", "int", 1)])
    lines = shader.body() + shader.varyings("tcs", "[gl_InvocationID]") + [
        "barrier();", "if (gl_InvocationID == 0) {",
        f"    whole = tcs_floats[{shader.index(count)}] + {shader.value('float', 4)};",
        *(f"    gl_TessLevelOuter[{at}] = {shader.value('float', 1)};" for at in range(3)),
        f"    gl_TessLevelInner[0] = {shader.value('float', 1)};", "}"]
    text = shader.section([f"layout(vertices = {count}) out;", "patch out vec4 whole;",
                           *interface("in", "vs", "[]"), *interface("out", "tcs", "[]")], lines)
    shader = Shader(chance, "tessellation evaluation",
                    inputs("tcs", ["[0]", f"[uint(gl_TessCoord.x * 16.0) % {count}u]"]) +
                    [("gl_TessCoord", "float", 3), ("whole", "float", 4)])
    lines = shader.body() + shader.varyings("tes") + [f"gl_Position = {shader.result('float')};"]
    domain = chance.choice(["triangles", "quads", "isolines"])
    return text + shader.section([f"layout({domain}, point_mode) in;", "patch in vec4 whole;",
                                  *interface("in", "tcs", "[]"), *interface("out", "tes")], lines)


def geometry(chance, before):
    primitive, count = ("points", 1) if before == "tes" else chance.choice(
        [("points", 1), ("lines", 2), ("triangles", 3)])
    shader = Shader(chance, "geometry",
                    inputs(before, ["[0]", f"[uint(gl_PrimitiveIDIn) % {count}u]"]) +
                    [("gl_InvocationID", "int", 1)])
    limit = chance.choice(["1", "3", "36", f"({shader.leaf('int', 1)} & 7)"])
    lines = shader.body() + [f"for (int vertex = 0; vertex < {limit}; vertex++) {{"]
    lines += shader.assignment() + shader.varyings("gs")
    lines += [f"gl_Position = {shader.value('float', 4)};", "EmitVertex();",
              f"if ({shader.value('bool', 1)}) EndPrimitive();", "}"]
    return shader.section([f"layout({primitive}, invocations = {chance.choice([1, 1, 3])}) in;",
                           f"layout(line_strip, max_vertices = {chance.choice([5, 40])}) out;",
                           *interface("in", before, "[]"), *interface("out", "gs")], lines)


def fragment(chance, before):
    owner = "((int(gl_FragCoord.x) & 7) + (int(gl_FragCoord.y) & 3) * 8)"
    shader = Shader(chance, "fragment", inputs(before), owner if chance.random() < 0.2 else None)
    lines = shader.body() + [f"color = {shader.result('float')};"]
    if chance.random() < 0.7:
        lines.append(f"numbers = {shader.result('int')};")
    if chance.random() < 0.2:
        lines.append(f"gl_FragDepth = {shader.value('float', 1)};")
    return shader.section([*interface("in", before), "layout(location = 0) out vec4 color;",
                           "layout(location = 1) out ivec4 numbers;"], lines)


def compute(chance):
    owner = "int(gl_LocalInvocationIndex)"
    width, height = chance.choice([(1, 1), (8, 1), (5, 3), (8, 4)])
    shader = Shader(chance, "compute", [
        (f"given[{owner}].floats", "float", 4), (f"given[{owner}].ints", "int", 4),
        ("gl_GlobalInvocationID", "uint", 3)], owner)
    lines = shader.body() + [f"exchanged[{owner}] = {shader.result('int')};", "barrier();"]
    shader.constants += [(f"exchanged[({owner} + 1) % {width * height}]", "int", 4)] * 4
    lines += shader.statement(2, []) + [f"results[{owner}].floats = {shader.result('float')};",
                                        f"results[{owner}].ints = {shader.result('int')};"]
    return shader.section([f"layout(local_size_x = {width}, local_size_y = {height}) in;",
                           "struct Pair { vec4 floats; ivec4 ints; };",
                           "layout(std430, binding = 2) readonly buffer Given { Pair given[]; };",
                           "layout(std430, binding = 3) buffer Results { Pair results[]; };",
                           "shared ivec4 exchanged[32];"], lines)


def random_program(seed):
    """Any six seeds in a row have every stage."""
    chance = random.Random(seed)
    text = "[require]\nGLSL >= 4.50\n\n"
    if seed % 6 == 0:
        return text + compute(chance)
    text, before = text + vertex(chance), "vs"
    if seed % 6 == 1:
        text, before = text + tessellation(chance), "tes"
    if seed % 6 == 2 or seed % 12 == 1:
        text, before = text + geometry(chance, before), "gs"
    return text + fragment(chance, before)


def write_programs(folder, seeds, make=random_program, suffix="shader_test"):
    paths = [Path(folder, f"{seed}.{suffix}") for seed in seeds]
    for seed, path in zip(seeds, paths):
        path.write_text(make(seed))
    return paths


if __name__ == "__main__":
    write_programs(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])))
