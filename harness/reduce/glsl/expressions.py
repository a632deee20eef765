"""Edits that put something simpler in the place of an expression."""
from __future__ import annotations

import itertools
from typing import Iterator

from harness.reduce.glsl import types
from harness.reduce.glsl.tokens import Edit, Splice, Tokens
from harness.reduce.glsl.tree import ASSIGNMENT, Expression, Program, fitted

MOST_OPERANDS = 12  # Of an expression's descendants, so that a long one costs few tries.
MOST_VARIABLES = 4


class Uniforms:
    """Makes values that the compiler cannot know. Vulkan has uniforms only in blocks."""

    def __init__(self, program: Program, is_vulkan: bool) -> None:
        self.program, self.is_vulkan = program, is_vulkan
        self.names = program.fresh_names("u")

    def new(self, kind: str, at: int) -> tuple[Splice, str]:
        """The declaration of one for use at a token, and its name."""
        program, name = self.program, next(self.names)
        start = program.item_at(at).start
        if not self.is_vulkan:
            return (start, start, ("uniform", kind, name, ";")), name
        for node in program.items:
            if (node.children and not node.symbols and node.start in program.section_of(at)
                    and node.end <= start and "uniform" in program.text_of(node)):
                end = node.children[-1].end
                return (end, end, (kind, name, ";")), name
        tokens = program.tokens
        bindings = [int(tokens[each + 2]) for each, token in enumerate(tokens[:-2])
                    if token == "binding" and tokens[each + 2].isdigit()]
        binding = max(bindings, default=-1) + 1 + int(name[1:])
        return (start, start, ("layout", "(", "binding", "=", str(binding), ")", "uniform",
                               name.upper(), "{", kind, name, ";", "}", ";")), name

    def in_place_of(self, node: Expression) -> Edit:
        declaration, name = self.new(node.type, node.start)
        return [declaration, (node.start, node.end, (name,))]


def converted(program: Program, value: Expression, kind: str, slot: int) -> Tokens | None:
    """An expression as a value of another type, for a place of some precedence."""
    text = program.text_of(value)
    if value.type == kind or not value.type or not kind:
        return fitted(text, value.precedence, slot)
    return types.convert(fitted(text, value.precedence, ASSIGNMENT), value.type, kind)


def whole_values(program: Program, uniforms: Uniforms) -> Iterator[Edit]:
    """A uniform for each initialiser, assigned value and condition. That cuts the data flow there,
    and keeps what comes after from being folded away."""
    for node in program.statements:
        value = node.assignment.operands[1] if node.assignment else node.expression
        if (value and value.type in types.SHAPES and value.kind not in ("name", "literal")
                and node.kind in ("declaration", "if", "return") + ("expression",) * bool(
                    node.assignment) and node.depth):
            yield uniforms.in_place_of(value)


def other_variables(program: Program, node: Expression) -> Iterator[str]:
    """The inputs of its type, and then the variables of its function."""
    section, function = program.section_of(node.start), program.item_at(node.start)
    visible = [symbol for symbol in program.symbols
               if symbol.type == node.type and symbol.kind != "function"
               and section.start <= symbol.at < node.start and symbol is not node.symbol
               and (symbol.is_input or symbol.at >= function.start)]
    return (symbol.name for symbol in visible[:MOST_VARIABLES])


def replacements(program: Program, node: Expression) -> Iterator[Tokens]:
    if node.type in types.SHAPES:
        is_divisor = program.tokens[node.start - 1] in ("/", "%", "/=", "%=")
        yield from (types.constant(node.type, value) for value in range(is_divisor, 2))
    is_length = node.kind == "member" and program.tokens[node.end - 1] == ")"
    if is_length and node.operands[0].kind == "call":
        yield [str(len(node.operands[0].operands))]
    if node.kind != "literal":
        yield from ([name] for name in other_variables(program, node))
    operands = list(itertools.islice(node.descendants(), MOST_OPERANDS))
    for operand in sorted(operands, key=lambda each: (each.type != node.type,
                                                      each.end - each.start)):
        if operand.type == node.type or operand.kind != "literal":
            if text := converted(program, operand, node.type, node.slot):
                yield text


def shorter_assignments(program: Program, node: Expression) -> Iterator[Edit]:
    """Assigns to a whole variable in place of a part, which makes the last assignment to the whole
    needless, and by `=` in place of `+=`."""
    target, value = node.operands
    if program.tokens[target.end] != "=":
        yield [(target.end, value.start, ("=",))]
    if target.kind in ("member", "index"):
        whole = target.operands[0]
        if whole.type in types.SHAPES and (text := converted(program, value, whole.type,
                                                             ASSIGNMENT)):
            earlier = [(each.start, each.end, ()) for each in program.statements
                       if each.end <= node.start and each.is_in_block and each.assignment
                       and program.text_of(each.assignment.operands[0]) == program.text_of(whole)]
            yield [(whole.end, node.end, ("=", *text)), *earlier[-1:]]


def simpler(program: Program, uniforms: Uniforms, first: int) -> Iterator[tuple[int, Edit]]:
    """For each expression from the `first` on, outer before inner: its number and its edits."""
    for number, node in enumerate(program.expressions[first:], first):
        if node.is_target:
            continue
        edits: list[Edit] = [[(node.start, node.end, text)] for text in replacements(program, node)]
        if node.kind == "assignment":
            edits = list(shorter_assignments(program, node))
            edits += [] if node.slot < ASSIGNMENT else [
                [(node.start, node.operands[1].start, ())]]
        elif node.type in types.SHAPES and node.kind != "literal" and not (
                node.symbol and "uniform" in node.symbol.qualifiers and node.symbol.kind
                == "variable"):
            edits.insert(2, uniforms.in_place_of(node))
        if node.kind in ("call", "list"):
            edits += [[(one.end, other.end, ())]
                      for one, other in zip(node.operands, node.operands[1:])]
        yield from ((number, edit) for edit in edits)
