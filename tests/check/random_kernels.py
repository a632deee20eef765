"""Seeded random compute shaders for Vulkan, as .comp files.

They have all that random_programs.py writes, and values of 8, 16 and 64 bits, subgroup operations,
dot products, float modes, narrow memory, device addresses and bindless arrays. To write many:

    python3 -m tests.check.random_kernels FOLDER FIRST_SEED COUNT
"""
import random
import re
import sys

from tests.check.random_programs import FORMS, NUMBERS, SIZED, Shader, type_name, write_programs

FLOATS = ["float", "float16_t", "double"]
OWNER = "int(gl_LocalInvocationIndex)"

# As in random_programs.py. S is a shift count below the size, X an integer of any other size, and Y
# a float of any. D is an index into a bindless array.
INTEGER_FORMS = [
    "({T} + {T})", "({T} - {T})", "({T} * {T})", "({T} + {K})", "({T} * {K})", "(-{T})", "(~{T})",
    "({T} & {T})", "({T} | {T})", "({T} ^ {T})", "({T} & {K})", "({T} << {S})", "({T} >> {S})",
    "(({T} >> {S}) & {K})", "({T} << ({i} & 7))", "({T} >> ({i} & 7))", "({T} / {P})",
    "(({T} & @(127)) % {P})", "({T} / (({T} & @(15)) + @(1)))", "min({T}, {T})", "max({T}, {K})",
    "mix({T}, {T}, {B})", "@({B})", "@(abs({Y}))", "(@({X}) * @({X}))",
    "(@({X}) * {K} + @({X}))", "((@({X}) << {S}) | @({X}))",
] + ["@({X})"] * 5
FLOAT_FORMS = ["({T} + {T})", "({T} - {T})", "({T} * {T})", "({T} * {T} + {T})", "@({Y})"] * 2 + [
    "({T} * {K})", "({T} + {K})", "(-{T})", "abs({T})", "({T} / (abs({T}) + @(0.5)))",
    "min({T}, {T})", "max({T}, {K})", "clamp({T}, @(0), @(1))", "mix({T}, {T}, {T})",
    "mix({T}, {T}, {B})", "fma({T}, {T}, {T})", "floor({T})", "ceil({T})", "fract({T})",
    "trunc({T})", "roundEven({T})", "sign({T})", "step({T}, {T})", "sqrt(abs({T}))",
    "inversesqrt(abs({T}) + @(0.25))", "@({B})", "@({X} % 100)",
]
OWN_FORMS = {
    "float": ["@({Y})", "@({X})", "@(textureLod(all_maps[{D}], {F2}, {f})$)",
              "@(all_blocks[{D}].rows[{A}]$)"],
    "int": ["@({X})", "@(pack32(i8vec4({I4})))", "@(signed_dot({i}, {i}, 0))",
            "@(mixed_dot({i}, {u}, 0))", "@(signed_dot_sat({i}, {i}, {i}, 0))",
            "@(mixed_dot_sat({i}, {u}, {i}, 0))", "@(short_dot(i16vec2({I2}), i16vec2({I2})))"],
    "uint": ["@({X})", "@(pack32(u16vec2({U2})))", "@(unsigned_dot({u}, {u}, 0))",
             "@(unsigned_dot_sat({u}, {u}, {u}, 0))", "@(byte_dot(u8vec4({U4}), u8vec4({U4})))",
             "@(all_buffers[{D}].at[gl_LocalInvocationIndex])",
             "@(unpack32(uint64_t({x})).y)", "@(subgroupBallot({b}).x)",
             "@(gl_SubgroupInvocationID)",
             "@(subgroupBallotExclusiveBitCount(subgroupBallot({b})))"],
    "bool": ["@({c})", "@({c})", "@(subgroupAny({b}))", "@(subgroupAll({b}))",
             "@(subgroupElect())", "@(subgroupAllEqual({x} & 1))"],
    "int8_t": ["abs({T})", "sign({T})", "@(unpack8({i})$)"],
    "uint8_t": ["@(unpack8({u})$)", "({T} % ({T} | @(1)))"],
    "int16_t": ["abs({T})", "@(unpack16({i}).xyyx$)"],
    "uint16_t": ["@(unpack16({u}).xyyx$)", "@(pack16(u8vec2({U2})))"],
    "int64_t": ["abs({T})", "sign({T})", "({T} / -{P})", "({T} >> ({i} & 63))"],
    "uint64_t": ["@(pack64({U2}))", "({T} % {P})", "({T} % ({T} | @(1)))", "({T} << ({i} & 63))"],
    "float16_t": ["exp2(min({T}, @(4)))", "sin({T})",
                  "@(unpackFloat2x16({u} & 0x3fffbfffu).xyyx$)"],
    "double": ["@(packDouble2x32({U2} & 0xbfffffffu | 0x3fe00000u))"],
}
SUBGROUP_FORMS = [
    "subgroupAdd({T})", "subgroupMin({T})", "subgroupMax({T})", "subgroupInclusiveAdd({T})",
    "subgroupExclusiveAdd({T})", "subgroupClusteredAdd({T}, 4u)", "subgroupBroadcastFirst({T})",
    "subgroupShuffleXor({T}, 1u)", "subgroupQuadSwapVertical({T})",
    "subgroupShuffle({T}, gl_SubgroupInvocationID ^ ({u} & 1u))",
]
INTEGER_SUBGROUP_FORMS = ["subgroupXor({T})", "subgroupInclusiveMul({T})",
                          "subgroupExclusiveMin({T})", "subgroupClusteredAnd({T}, 2u)"]

EXTENSIONS = ["EXT_shader_explicit_arithmetic_types", "EXT_shader_8bit_storage",
              "EXT_shader_16bit_storage", "EXT_buffer_reference2", "EXT_scalar_block_layout",
              "EXT_nonuniform_qualifier", "EXT_spirv_intrinsics",
              *(f"KHR_shader_subgroup_{name}" for name in
                ["vote", "ballot", "arithmetic", "clustered", "shuffle", "quad"]),
              *(f"EXT_shader_subgroup_extended_types_{name}" for name in
                ["int8", "int16", "int64", "float16"])]
DECLARATIONS = """
layout(set = 0, binding = 0) uniform Loose {
    vec4 palette[4]; mat4 transform; vec4 uniform_floats; ivec4 uniform_ints; uvec4 uniform_uints;
    int uniform_count; bool uniform_switch;
};
layout(set = 0, binding = 1) uniform Block { vec4 first; vec4 rows[4]; } block;
layout(set = 1, binding = 0) uniform sampler2D flat_map;
layout(set = 1, binding = 1) uniform samplerCube cube_map;
layout(set = 1, binding = 2) uniform sampler2DArray layered_map;
layout(set = 1, binding = 3) uniform sampler2DShadow shadow_map;
layout(set = 1, binding = 4) uniform isampler2D integer_map;
layout(set = 1, binding = 5, r32ui) uniform uimage2D picture;
struct Pair { vec4 floats; ivec4 ints; };
layout(set = 2, binding = 0) buffer Words { uint total; uint words[]; };
layout(set = 2, binding = 1) buffer Vectors { vec4 vectors[]; };
layout(set = 2, binding = 2) readonly buffer Given { Pair given[]; };
layout(set = 2, binding = 3) buffer Results { Pair results[]; };
layout(set = 4, binding = 0) uniform sampler2D all_maps[];
layout(set = 5, binding = 0) uniform Rows { vec4 rows[4]; } all_blocks[];
layout(set = 6, binding = 0) buffer Many { uint at[]; } all_buffers[];
const float table[4] = float[](0.5, -1.25, 3.0, 0.1);
uint high_product(uint a, uint b) { uint high, low; umulExtended(a, b, high, low); return high; }
"""

# Dot products and float modes are written with SPIR-V's numbers, since GLSL has no words for them.
DOT_PRODUCTS = [
    (4450, "int signed_dot(int a, int b, spirv_literal int format)"),
    (4451, "uint unsigned_dot(uint a, uint b, spirv_literal int format)"),
    (4452, "int mixed_dot(int a, uint b, spirv_literal int format)"),
    (4453, "int signed_dot_sat(int a, int b, int sum, spirv_literal int format)"),
    (4454, "uint unsigned_dot_sat(uint a, uint b, uint sum, spirv_literal int format)"),
    (4455, "int mixed_dot_sat(int a, uint b, int sum, spirv_literal int format)"),
    (4450, "int short_dot(i16vec2 a, i16vec2 b)"),
    (4451, "uint byte_dot(u8vec4 a, u8vec4 b)"),
]
KEEP_DENORMALS, FLUSH_DENORMALS, TO_NEAREST, TO_ZERO = 4459, 4460, 4462, 4463
CAPABILITY_AFTER_MODE = 5


def dot_products():
    return ['spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"],'
            f" capabilities = [6016, 6017, 6018, 6019], id = {opcode}) {function};"
            for opcode, function in DOT_PRODUCTS]


def float_modes(chance):
    """glslang keeps one size for each mode, and no size may have two that contradict."""
    modes = [*zip([KEEP_DENORMALS, FLUSH_DENORMALS], chance.sample([16, 32, 64], 2)),
             *zip([TO_NEAREST, TO_ZERO], chance.sample([16, 32, 64], 2))]
    return ['spirv_execution_mode(extensions = ["SPV_KHR_float_controls"],'
            f" capabilities = [{mode + CAPABILITY_AFTER_MODE}], {mode}, {bits});"
            for mode, bits in chance.sample(modes, chance.choice([0, 0, 2, 4]))]


class Kernel(Shader):
    """Each sized kind in use has six elements for each invocation in a buffer, behind an address
    and in shared memory."""

    def __init__(self, chance):
        self.sized = chance.sample(sorted(SIZED), chance.choice([1, 2, 3]))
        given = [(f"given[{OWNER}].floats", "float", 4), (f"given[{OWNER}].ints", "int", 4),
                 ("gl_GlobalInvocationID", "uint", 3)]
        for kind in self.sized:
            source = "floats" if kind in FLOATS else "ints"
            given += [(f"pushed_{kind}", kind, 2), (f"given_{kind}[{OWNER}]", kind, 3),
                      (f"{type_name(kind, 4)}(given[{OWNER}].{source})", kind, 4)]
        super().__init__(chance, "compute", given, OWNER)
        self.kinds = 3 * self.sized + NUMBERS
        self.subgroups = chance.choice([0, 0.05, 0.15])

    def other_kind(self, floats):
        return self.chance.choice(
            [kind for kind in 2 * self.sized + NUMBERS if (kind in FLOATS) == floats])

    def operand(self, code, kind, width, depth):
        if code == "S":
            bits = int(re.sub(r"\D", "", kind))
            return str(self.chance.choice([0, 1, 3, 4, bits // 2, bits - 8, bits - 1]))
        if code == "D":
            return self.chance.choice(["2", "uniform_uints.x & 3u",
                                       f"nonuniformEXT({self.value('uint', 1, depth - 1)} & 3u)"])
        if code == "c":
            kind = self.chance.choice(self.sized)
            operator = self.chance.choice(["<", ">=", "==", "!="])
            return f"{self.value(kind, 1, depth - 1)} {operator} {self.value(kind, 1, depth - 1)}"
        if code in "XYx":
            return self.value(self.other_kind(code == "Y"), 1 if code == "x" else width, depth - 1)
        return super().operand(code, kind, width, depth)

    def forms(self, kind):
        pick = self.chance.random()
        if pick < self.subgroups and kind != "bool":
            return SUBGROUP_FORMS + INTEGER_SUBGROUP_FORMS * (kind not in FLOATS)
        if pick > 0.8:
            return OWN_FORMS[kind]
        return FORMS.get(kind) or (FLOAT_FORMS if kind in FLOATS else INTEGER_FORMS)

    def place(self, kind):
        """An array, and the first of this invocation's elements in it."""
        return self.chance.choice([(f"stored_{kind}", f"{OWNER} * 6"),
                                   (f"common_{kind}", f"{OWNER} * 6"),
                                   (f"address_{kind}.at", f"{OWNER} * 6"),
                                   (f"Pointer_{kind}(uint64_t(address_{kind}) + uint64_t({OWNER})"
                                    f" * {6 * SIZED[kind][1]}ul).at", "0")])

    def elements(self, kind, count):
        array, first = self.place(kind)
        start = self.index(7 - count)
        return [f"{array}[{first} + int({start}) + {at}]" for at in range(count)]

    def stored_value(self, kind, width):
        if kind in self.sized and self.chance.random() < 0.7:
            return f"{type_name(kind, width)}({', '.join(self.elements(kind, width))})"
        return super().stored_value(kind, width)

    def stores(self, kind, values):
        return [f"{element} = {value};"
                for element, value in zip(self.elements(kind, len(values)), values)]

    def memory_statement(self):
        if self.chance.random() < 0.3:
            return super().memory_statement()
        if self.chance.random() < 0.15:
            return [f"all_buffers[{self.operand('D', 'uint', 1, 2)}].at[{OWNER}] ="
                    f" {self.value('uint', 1)};"]
        kind = self.chance.choice(self.sized)
        return self.stores(kind, [self.value(kind, 1) for _ in range(self.chance.randint(1, 4))])

    def declarations(self):
        lines, pushed = [], []
        for at, kind in enumerate(self.sized):
            lines += [
                f"layout(set = 3, binding = {at}) buffer Stored_{kind}"
                f" {{ {kind} stored_{kind}[]; }};",
                f"layout(set = 3, binding = {at + 4}, scalar) readonly buffer Given_{kind}"
                f" {{ {type_name(kind, 3)} given_{kind}[]; }};",
                f"layout(set = 3, binding = {at + 8}) buffer Last_{kind}"
                f" {{ {type_name(kind, 4)} last_{kind}[]; }};",
                f"layout(buffer_reference, buffer_reference_align = {SIZED[kind][1]})"
                f" buffer Pointer_{kind} {{ {kind} at[]; }};",
                f"shared {kind} common_{kind}[32 * 6];"]
            pushed.append(f"Pointer_{kind} address_{kind}; {type_name(kind, 2)} pushed_{kind};")
        return lines + [f"layout(push_constant) uniform Pushed {{ {' '.join(pushed)} }};"]

    def main(self):
        lines = [f"for (int at = 0; at < 6; at++) common_{kind}[{OWNER} * 6 + at] ="
                 f" stored_{kind}[{OWNER} * 6 + 5 - at];" for kind in self.sized] + self.body()
        everything = self.variables
        for kind in self.sized:
            self.variables = [one for one in everything if one[1] == kind]
            lines.append(f"last_{kind}[{OWNER}] = {self.result(kind)};")
        self.variables = [one for one in everything if one[1] not in SIZED]
        return lines + [f"results[{OWNER}] = Pair({self.result('float')}, {self.result('int')});"]


def random_kernel(seed):
    chance = random.Random(seed)
    width, height = chance.choice([(8, 1), (5, 3), (8, 4), (32, 1)])
    kernel = Kernel(chance)
    main = kernel.main()
    return "\n".join(["#version 450", *(f"#extension GL_{name} : require" for name in EXTENSIONS),
                      f"layout(local_size_x = {width}, local_size_y = {height}) in;", DECLARATIONS,
                      *dot_products(), *float_modes(chance), *kernel.declarations(),
                      *kernel.functions, "void main()", "{",
                      *("    " + line for line in main), "}", ""])


def write_kernels(folder, seeds):
    return write_programs(folder, seeds, random_kernel, "comp")


if __name__ == "__main__":
    write_kernels(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])))
