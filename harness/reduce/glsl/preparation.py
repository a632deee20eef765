"""Edits that make a program longer, so that other edits can make it shorter."""
from __future__ import annotations

from collections import Counter
from typing import Iterator

from harness.reduce.glsl import types
from harness.reduce.glsl.declarations import OPTIONAL_QUALIFIERS
from harness.reduce.glsl.expressions import Uniforms
from harness.reduce.glsl.tokens import Edit, Tokens
from harness.reduce.glsl.tree import Program


def plain_forms(program: Program) -> Iterator[Edit]:
    """Gives every body braces and every variable its own declaration, which the other edits and
    the layout count on."""
    bodies = [body for node in program.statements if node.kind in ("if", "for", "while", "do")
              for index, body in enumerate(node.children)
              if body.kind != "block" and not (index and body.kind == "if")]
    yield [*((end, end, ["}"] * count) for end, count in Counter(b.end for b in bodies).items()),
           *((body.start, body.start, ["{"]) for body in bodies)]
    for node in program.statements:
        if (len(node.declarators) > 1 and not node.children
                and not (node.parent and node.parent.kind == "for")):
            head = program.tokens[node.start:node.declarators[0][0]]
            yield [(end, end + 1, (";", *head)) for _, end in node.declarators[:-1]]


def zeroing(program: Program, place: Tokens, kind: str) -> list[str]:
    """Statements that give zeros to a variable, or to its members. Arrays are left out."""
    if kind in types.SHAPES:
        return [*place, "=", *types.constant(kind, 0), ";"]
    return [token for member in program.members.get(kind, {}).values() if member.type != kind
            for token in zeroing(program, [*place, ".", member.name], member.type)]


def initialisers(program: Program) -> Iterator[Edit]:
    """Gives zeros to every variable and output that starts with no value, and to a function that
    may end without one. Then any assignment can go without leaving a value undefined."""
    mains = {program.section_of(node.start): node.children[0].start + 1
             for node in program.functions() if node.symbols[0].name == "main"}
    for symbol in program.symbols:
        node, main = symbol.declaration, mains.get(program.section_of(symbol.at))
        is_plain = symbol.kind == "variable" and symbol.qualifiers <= OPTIONAL_QUALIFIERS
        if not node or node.expression or not symbol.uses:
            continue
        if is_plain and symbol.type in types.SHAPES and not symbol.is_global:
            yield [(symbol.at + 1, symbol.at + 1, ("=", *types.constant(symbol.type, 0)))]
        elif is_plain or symbol.is_output and "buffer" not in symbol.qualifiers:
            if at := main if symbol.is_global else node.is_in_block and node.end:
                yield [(at, at, zeroing(program, [symbol.name], symbol.type))]
    for function in program.functions():
        body, result = function.children[0], function.symbols[0].type
        if result in types.SHAPES and body.children and body.children[-1].kind != "return":
            yield [(body.end - 1, body.end - 1, ("return", *types.constant(result, 0), ";"))]
    for section, at in mains.items():
        written = {program.tokens[node.start] for node in program.expressions
                   if node.is_target and node.kind == "name" and node.start in section}
        for name in sorted(written & types.BUILT_IN_VARIABLES.keys()):
            yield [(at, at, zeroing(program, [name], types.BUILT_IN_VARIABLES[name]))]


def unknown_bounds(program: Program, uniforms: Uniforms) -> Iterator[Edit]:
    """A loop with a constant bound is unrolled once it is short, and then a fault in loops goes."""
    for node in program.statements:
        condition = node.expression
        if node.kind == "for" and condition and condition.kind == "binary":
            bound = condition.operands[1]
            if bound.kind == "literal" or bound.symbol and "const" in bound.symbol.qualifiers:
                declaration, name = uniforms.new("int", node.start)
                if value := types.convert([name], "int", bound.type):
                    yield [declaration, (bound.start, bound.end, value)]


def safe_indices(program: Program) -> Iterator[Edit]:
    """Brings all indices into range at once, since the flaw stays while any is out. They become 0,
    or else 0 or 1 for a fault that needs one unknown, in arrays that are long enough for that."""
    tokens = program.tokens
    every = [node.operands[1] for node in program.expressions if node.kind == "index"]
    # A tessellation control shader may write to no other vertex.
    unknown = [index for index in every
               if index.kind != "literal" and tokens[index.start] != "gl_InvocationID"]
    yield [(index.start, index.end, ("0",)) for index in unknown
           if not any(outer.start < index.start < outer.end for outer in unknown)]
    bounded: Edit = [splice for index in unknown for splice in (
        (index.start, index.start, ("int", "(", "bool", "(")), (index.end, index.end, (")", ")")))]
    yield bounded
    starts = {index.start for index in every}
    yield [*bounded, *((at, at + 1, ("2",)) for at in range(1, len(tokens)) if at not in starts
                       and "".join(tokens[at - 1:at + 2]) in ("[1]", "[1u]"))]
