"""Edits that remove statements, take them out of what encloses them, or cut a function short."""
from __future__ import annotations

from typing import Iterator

from harness.reduce.glsl import types
from harness.reduce.glsl.declarations import removal, renamed_locals
from harness.reduce.glsl.expressions import Uniforms, converted
from harness.reduce.glsl.tokens import Edit, Splice, Tokens
from harness.reduce.glsl.tree import ASSIGNMENT, Expression, Program, Statement


def at_depth(program: Program, depth: int) -> Iterator[Edit]:
    """The last come first, since nothing depends on them. Declarations go once they are unused."""
    for node in reversed(program.statements):
        if node.is_in_block and node.depth == depth and node.kind not in ("declaration", "line"):
            if node.kind != "return" or not node.expression or depth > 1:
                yield [removal(node)]


def bodies(program: Program, uniforms: Uniforms) -> Iterator[Edit]:
    """Leaves a function nothing to do but to return a uniform."""
    for function in program.functions():
        body, result = function.children[0], function.symbols[0].type
        inside = body.start + 1, body.end - 1
        if result == "void" and function.symbols[0].name != "main" and body.children:
            yield [(*inside, ())]
        elif result in types.SHAPES and len(body.children) > 1:
            declaration, name = uniforms.new(result, body.start)
            yield [declaration, (*inside, ("return", name, ";"))]


def inside_of(program: Program, node: Statement, renamed: dict[int, list[str]]) -> list[str]:
    has_braces = node.kind == "block"
    return program.copy(node.start + has_braces, node.end - has_braces, renamed)


def contents(program: Program, node: Statement) -> Iterator[Tokens]:
    """What could stand in the place of a compound statement."""
    renamed = renamed_locals(program, node)
    if node.kind == "block":
        yield inside_of(program, node, renamed)
    elif node.kind == "switch":
        case: list[str] = []
        for child in node.children[0].children:
            if child.kind not in ("label", "jump"):
                case += program.copy(child.start, child.end, renamed)
            elif case:
                yield case
                case = []
        yield case
    else:
        start = [token for each in node.parameters for token in inside_of(program, each, renamed)]
        yield from (start + inside_of(program, body, renamed) for body in node.children)
    condition, first = node.expression, node.children[:1]
    if node.kind == "if" and len(node.children) == 2:
        yield program.tokens[node.start:node.children[0].end]
        yield [*program.tokens[node.start:node.children[0].start],
               *program.text_of(node.children[1])]
    if condition and node.kind in ("for", "while", "do"):
        yield [*start, "if", "(", *program.copy(condition.start, condition.end, renamed), ")",
               *program.copy(first[0].start, first[0].end, renamed)]


def unwrapped(program: Program) -> Iterator[Edit]:
    for node in program.statements:
        if node.kind in ("if", "for", "while", "do", "switch") or (
                node.kind == "block" and node.is_in_block):
            for text in contents(program, node):
                yield [(node.start, node.end, text if node.is_in_block else ("{", *text, "}"))]


def output_of(program: Program, main: Statement) -> Expression | None:
    """Where the stage puts a result: the position if it writes one, or else its last output."""
    targets = []
    for node in program.statements:
        if node.assignment and node.start in program.section_of(main.start):
            target = node.assignment.operands[0]
            while target.kind in ("member", "index") and target.operands[0].type in types.SHAPES:
                target = target.operands[0]
            if target.type in types.SHAPES and (not target.root.symbol
                                                or target.root.symbol.is_output):
                targets.append(target)
    positions = [each for each in targets if program.tokens[each.start] == "gl_Position"]
    return (positions or targets)[-1] if targets else None


def result_of(program: Program, function: Statement) -> tuple[Tokens, str]:
    """How a statement that gives the function's result begins, and the type that it takes."""
    if function.symbols[0].name != "main":
        return ["return"], function.symbols[0].type
    output = output_of(program, function)
    return ([*program.text_of(output), "="], output.type) if output else ([], "")


def early_results(program: Program) -> Iterator[Edit]:
    """Ends a function at one of its statements, with the value computed there as its result. All
    that only carried the value to an output then goes at once."""
    for function in reversed(program.functions()):
        opening, kind = result_of(program, function)
        body = function.children[0]
        for node in body.children if kind in types.SHAPES else []:
            target, value = node.assignment.operands if node.assignment else (None, node.expression)
            if not value or node.kind not in ("declaration", "expression", "if"):
                continue
            if target and program.tokens[target.end] != "=":
                start, value = node.end, target
            else:
                start = node.start
            if value.operands or start == node.end:
                if text := converted(program, value, kind, ASSIGNMENT):
                    yield [(start, body.end - 1, (*opening, *text, ";"))]


def direct_calls(program: Program, uniforms: Uniforms) -> Iterator[Edit]:
    """Has `main` do nothing but call one function on uniforms."""
    functions = program.functions()
    for main in (each for each in functions if each.symbols[0].name == "main"):
        opening, kind = result_of(program, main)
        for function in functions:
            symbol = function.symbols[0]
            kinds = [each.symbols[0].type if each.symbols else "" for each in function.parameters]
            if (function.start not in program.section_of(main.start) or function is main
                    or not all(each in types.SHAPES for each in kinds)):
                continue
            edit: list[Splice] = []
            arguments: list[str] = []
            for each in kinds:
                declaration, name = uniforms.new(each, main.start)
                edit.append(declaration)
                arguments += [",", name]
            if call := types.convert([symbol.name, "(", *arguments[1:], ")"], symbol.type, kind):
                body = main.children[0]
                yield [*edit, (body.start + 1, body.end - 1, (*opening, *call, ";"))]
