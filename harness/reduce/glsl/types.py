"""The types of GLSL's expressions, by name: "vec3", "Light", "float[]", or "" if it is not known.

The compiler checks every candidate, so a wrong guess here costs only a try.
"""
from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from harness.reduce.glsl.tokens import Tokens

# The prefix of each scalar's vectors, in the order in which operands are promoted.
PREFIXES = {"bool": "b", "int8_t": "i8", "uint8_t": "u8", "int16_t": "i16", "uint16_t": "u16",
            "int": "i", "int32_t": "i32", "uint": "u", "uint32_t": "u32", "int64_t": "i64",
            "uint64_t": "u64", "float16_t": "f16", "float": "", "float32_t": "f32", "double": "d",
            "float64_t": "f64"}


class Shape(NamedTuple):
    scalar: str
    rows: int
    columns: int = 1


SHAPES = {name: shape for scalar, prefix in PREFIXES.items() for name, shape in (
    (scalar, Shape(scalar, 1)),
    *((f"{prefix}vec{rows}", Shape(scalar, rows)) for rows in (2, 3, 4)),
    *((f"{prefix}mat{columns}x{rows}", Shape(scalar, rows, columns))
      for rows in (2, 3, 4) for columns in (2, 3, 4) if prefix[:1] in ("", "d", "f")),
    *((f"{prefix}mat{size}", Shape(scalar, size, size))
      for size in (2, 3, 4) if prefix[:1] in ("", "d", "f")))}
NAMES = {shape: name for name, shape in SHAPES.items()}

BUILT_IN_VARIABLES = {f"gl_{name}": kind for kind, names in {
    "vec4": "Position FragCoord FragColor Color SecondaryColor Vertex FrontColor BackColor "
            "FrontSecondaryColor BackSecondaryColor ClipVertex "
            + " ".join(f"MultiTexCoord{unit}" for unit in range(8)),
    "vec4[]": "FragData TexCoord", "vec3": "Normal TessCoord", "vec2": "PointCoord SamplePosition",
    "float": "PointSize FragDepth FogCoord FogFragCoord",
    "float[]": "ClipDistance CullDistance TessLevelOuter TessLevelInner",
    "int": "VertexID InstanceID VertexIndex InstanceIndex PrimitiveID PrimitiveIDIn InvocationID "
           "Layer ViewportIndex SampleID PatchVerticesIn ViewIndex",
    "uint": "LocalInvocationIndex SubgroupSize SubgroupInvocationID SubgroupID NumSubgroups",
    "uvec3": "GlobalInvocationID LocalInvocationID WorkGroupID WorkGroupSize NumWorkGroups",
    "bool": "FrontFacing HelperInvocation", "mat3": "NormalMatrix", "mat4[]": "TextureMatrix",
    "mat4": "ModelViewMatrix ProjectionMatrix ModelViewProjectionMatrix",
}.items() for name in names.split()}

# The first pattern that fits decides. A scalar with `*` has as many components as the arguments.
# Any other built-in function has the type of its widest argument.
BUILT_IN_FUNCTIONS = [(re.compile(pattern), result) for pattern, result in (
    (r"dot|length|distance|determinant", "scalar"),
    (r"any|all|subgroup(Elect|AllEqual)", "bool"),
    (r"(less|greater)Than(Equal)?|equal|notEqual|isnan|isinf", "bool*"),
    (r"floatBitsToInt|bitCount|find[LM]SB", "int*"), (r"floatBitsToUint", "uint*"),
    (r"u?intBitsToFloat", "float*"), (r"pack(Half|[SU]norm).*|atomicCounter.*", "uint"),
    (r"unpack(Half|[SU]norm)2x16|textureQueryLod", "vec2"),
    (r"unpack[SU]norm4x8|shadow[12]D.*|ftransform", "vec4"), (r"subgroupBallot", "uvec4"),
    (r"(texture|image)(Size|Samples|QueryLevels)|outerProduct|(un)?pack.*", ""),
    (r"texture.*|texelFetch.*|imageLoad|subpassLoad", "texel"), (r"imageAtomic.*", "last"),
    (r"ldexp|bitfield.*|subgroup.*|atomic.*|interpolateAt.*", "first"))]
BOOLEAN_OPERATORS = {"==", "!=", "<", ">", "<=", ">=", "&&", "||", "^^"}


def of_literal(token: str) -> str:
    text = token.lower()
    if not text.startswith("0x") and ("." in text or "e" in text):
        return {"lf": "double", "hf": "float16_t"}.get(text[-2:], "float")
    return ("u" if "u" in text else "") + {"l": "int64_t", "s": "int16_t"}.get(text[-1], "int")


def of_element(whole: str) -> str:
    if whole.endswith("[]"):
        return whole[:-2]
    shape = SHAPES.get(whole)
    return NAMES[Shape(shape.scalar, shape.rows if shape.columns > 1 else 1)] if shape else ""


def of_swizzle(whole: str, letters: str) -> str:
    return NAMES.get(Shape(SHAPES[whole].scalar, len(letters)), "") if whole in SHAPES else ""


def widest(types: Sequence[str]) -> str:
    if not types or not all(each in SHAPES for each in types):
        return ""
    shapes = [SHAPES[each] for each in types]
    scalar = max((shape.scalar for shape in shapes), key=list(PREFIXES).index)
    return NAMES.get(Shape(scalar, *max(shape[1:] for shape in shapes)), "")


def of_operation(operator: str, left: str, right: str) -> str:
    if operator in BOOLEAN_OPERATORS:
        return "bool"
    if operator in ("<<", ">>"):
        return left
    if operator == "*" and left in SHAPES and right in SHAPES:
        one, other = SHAPES[left], SHAPES[right]
        if one.rows > 1 and other.rows > 1 and max(one.columns, other.columns) > 1:
            return NAMES.get(Shape(one.scalar, one.rows, other.columns) if one.columns > 1
                             else Shape(one.scalar, other.columns), "")
    return widest((left, right))


def of_built_in_call(name: str, arguments: Sequence[str]) -> str:
    result = next((result for pattern, result in BUILT_IN_FUNCTIONS if pattern.fullmatch(name)),
                  "widest")
    shape = SHAPES.get(widest(arguments))
    if result == "widest":
        return widest(arguments)
    if result == "scalar":
        return shape.scalar if shape else "float"
    if result.endswith("*"):
        return NAMES[Shape(result[:-1], shape.rows)] if shape else ""
    if result == "texel" and arguments:
        if "Shadow" in arguments[0] and "Gather" not in name:
            return "float"
        return arguments[0][0] + "vec4" if re.match("[iu](sampler|image)", arguments[0]) else "vec4"
    if result in ("first", "last") and arguments:
        return arguments[0 if result == "first" else -1]
    return result


def constant(kind: str, value: int) -> list[str]:
    """0 or 1, in every component or along a matrix's diagonal."""
    literals = {"bool": "true" if value else "false", "int": f"{value}", "uint": f"{value}u",
                "float": f"{value}.0"}
    return [literals[kind]] if kind in literals else [kind, "(", f"{value}", ")"]


def convert(value: Tokens, source: str, target: str) -> list[str] | None:
    """A constructor that makes one type of another, or None if there is none."""
    if source == target:
        return list(value)
    if source not in SHAPES or target not in SHAPES:
        return None
    given, wanted = SHAPES[source], SHAPES[target]
    missing = wanted.rows * wanted.columns - given.rows * given.columns
    is_filled = given.rows == 1 or given.columns > 1 and wanted.columns > 1
    return [target, "(", *value, *[",", "1"] * (0 if is_filled else missing), ")"]
