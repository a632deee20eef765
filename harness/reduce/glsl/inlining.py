"""Edits that move a value or a function's body to where it is used. They need not keep the
program's meaning, only its fault."""
from __future__ import annotations

from typing import Iterator

from harness.reduce.glsl.declarations import removal, renamed_locals
from harness.reduce.glsl.tokens import Edit, Splice, Tokens
from harness.reduce.glsl.tree import (ASSIGNMENT, BINARY, POSTFIX, Expression, Program, Statement,
                                      Symbol, fitted)


def forwarded(program: Program, node: Statement, symbol: Symbol, value: Expression) -> Edit | None:
    """Puts the value that a statement gives a variable into what reads it, up to the next
    assignment. If the statement is the declaration, that assignment takes its place."""
    text = program.text_of(value)
    later = [name for name in symbol.names if name.start >= node.end]
    write = next((name for name in later if name.is_target), None)
    edit: list[Splice] = [removal(node)]
    if write:
        store = next((each for each in program.statements if each.start == write.start
                      and each.assignment and each.assignment.operands[0] is write), None)
        if not store or not store.assignment:
            return None
        later = [name for name in later if name.start < store.end and name is not write]
        if node.kind == "declaration":
            edit.append((store.start, store.start, program.tokens[node.start:symbol.at]))
        if operator := program.tokens[write.end][:-1]:
            edit.append((write.end, write.end + 1,
                         ("=", *fitted(text, value.precedence, BINARY[operator]), operator)))
            if store.assignment.operands[1].precedence <= BINARY[operator]:
                edit += [(write.end + 1, write.end + 1, ("(",)),
                         (store.end - 1, store.end - 1, (")",))]
    return edit + [(name.start, name.end, fitted(text, value.precedence, name.slot))
                   for name in later]


def variables(program: Program) -> Iterator[Edit]:
    for node in program.statements:
        edit = None
        if node.kind == "declaration" and len(node.symbols) == 1 and node.expression:
            edit = forwarded(program, node, node.symbols[0], node.expression)
        elif node.assignment:
            target, value = node.assignment.operands
            if target.symbol and program.tokens[target.end] == "=":
                edit = forwarded(program, node, target.symbol, value)
        if edit:
            yield edit


def inlined(program: Program, function: Statement, call: Expression) -> Edit | None:
    body = function.children[0]
    last = body.children[-1] if body.children and body.children[-1].kind == "return" else None
    host = next((node for node in reversed(program.statements)
                 if node.start <= call.start < node.end and node.is_in_block), None)
    if not host or program.text_of(body).count("return") > bool(last):
        return None
    replaced: dict[int, Tokens] = dict(renamed_locals(program, function))
    before: list[str] = []
    for parameter, argument in zip(function.parameters, call.operands):
        for symbol in parameter.symbols:
            text = program.text_of(argument)
            if argument.is_target or not symbol.is_written and (
                    argument.kind == "name" or len(symbol.uses) < 2):
                replaced.update((name.start, fitted(text, argument.precedence, name.slot))
                                for name in symbol.names)
            else:
                before += [*program.copy(parameter.type_start, parameter.end, replaced), "=",
                           *fitted(text, argument.precedence, ASSIGNMENT), ";"]
    before += program.copy(body.start + 1, last.start if last else body.end - 1, replaced)
    if last and (value := last.expression):
        # A parameter that is returned as it is has become its argument, which may be anything.
        precedence = ASSIGNMENT if value.kind == "name" else min(value.precedence, POSTFIX)
        result = fitted(program.copy(value.start, value.end, replaced), precedence, call.slot)
        return [(host.start, host.start, before), (call.start, call.end, result)]
    return [(host.start, host.end, before)]


def calls_of(program: Program, function: Statement) -> list[Expression]:
    return [node for node in program.expressions if node.symbol is function.symbols[0]
            and node.kind == "call" and len(node.operands) == len(function.parameters)]


def functions(program: Program) -> Iterator[Edit]:
    for function in reversed(program.functions()):
        calls = calls_of(program, function)
        edits = [inlined(program, function, call) for call in calls]
        if calls and all(edits):
            yield [removal(function), *(splice for edit in edits for splice in edit or ())]


def without_item(items: list[Expression] | list[Statement], index: int) -> Splice:
    """Removes one of a list, with a comma."""
    if index:
        return items[index - 1].end, items[index].end, ()
    return items[0].start, items[1].start if items[1:] else items[0].end, ()


def parameters(program: Program) -> Iterator[Edit]:
    """Drops a parameter that is not used, with its arguments."""
    for function in program.functions():
        for index, parameter in enumerate(function.parameters):
            if not any(symbol.uses for symbol in parameter.symbols):
                calls = calls_of(program, function)
                yield [without_item(function.parameters, index),
                       *(without_item(call.operands, index) for call in calls)]
