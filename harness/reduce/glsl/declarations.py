"""Edits of what a program declares: its stages, variables, qualifiers and names."""
from __future__ import annotations

import itertools
from collections import Counter
from typing import Iterator

from harness.reduce.glsl.tokens import Edit, Splice, is_line
from harness.reduce.glsl.tree import Program, Statement, Symbol

REQUIRE = "[require]\n"
SEPARATE = "SSO ENABLED\n"
OPTIONAL_QUALIFIERS = frozenset(
    "const centroid flat smooth noperspective sample invariant precise highp mediump lowp coherent "
    "volatile restrict readonly writeonly".split())


def removal(node: Statement) -> Splice:
    """The body of an `if` or a loop, and the start of a `for`, must leave something behind."""
    if node.parent is None or node.parent.kind in ("block", "declaration"):
        return node.start, node.end, ()
    return node.start, node.end, (";",) if node in node.parent.parameters else ("{", "}")


def stages(program: Program) -> Iterator[Edit]:
    """Keeps one stage alone, or drops one. What is left no longer links, so it is separate."""
    tokens = program.tokens
    sections = [program.section_of(at) for at in program.headers if tokens[at] != REQUIRE]
    if len(sections) < 2:
        return
    separate: list[Splice] = []
    if tokens[sections[0].start].startswith("[") and SEPARATE not in tokens:
        has_require = REQUIRE in tokens
        at = program.section_of(tokens.index(REQUIRE)).stop if has_require else 0
        separate = [(at, at, (SEPARATE,) if has_require else (REQUIRE, SEPARATE))]
    for header in dict.fromkeys(tokens[section.start] for section in reversed(sections)):
        others = [(each.start, each.stop, ()) for each in sections if tokens[each.start] != header]
        if others:
            yield [*separate, *others]
    for section in sections:
        yield [(section.start, section.stop, ())]
        yield [*separate, (section.start, section.stop, ())]


def declared_by(node: Statement) -> list[Symbol]:
    """A block with no name of its own declares its members."""
    return node.symbols or [symbol for member in node.children for symbol in member.symbols]


def unused(program: Program) -> Iterator[Edit]:
    """What nothing reads, with the statements that only assign to it. Each edit takes for granted
    that those before it are made."""
    is_gone = bytearray(len(program.tokens))
    stores = {node.assignment.operands[0].root.start: node for node in program.statements
              if node.assignment}
    for node in reversed(program.statements):
        symbols = declared_by(node) if node.kind in ("declaration", "function") else []
        is_member = node.parent is not None and node.parent.kind == "declaration"
        if (not symbols or symbols[0].name == "main" or is_gone[node.start]
                or is_member and node.parent and sum(
                    not is_gone[each.start] for each in node.parent.children) < 2):
            continue
        uses = [at for symbol in symbols for at in symbol.uses if not is_gone[at]]
        dead = [stores[at] for at in uses if at in stores]
        if uses and (is_member or any(symbol.is_output for symbol in symbols) or any(
                symbol.kind != "variable" for symbol in symbols) or not all(
                any(store.start <= at < store.end for store in dead) for at in uses)):
            continue
        edit = [removal(each) for each in (node, *dead)]
        for start, end, _ in edit:
            is_gone[start:end] = b"\1" * (end - start)
        yield edit


def whole_declarations(program: Program) -> Iterator[Edit]:
    """Overloads, prototypes, defaults and whatever else `unused` cannot tell to be needless."""
    for node in reversed(program.items):
        symbols = declared_by(node)
        if node.kind != "line" and (node.kind == "function" or not any(
                symbol.uses for symbol in symbols)) and program.tokens[node.start] != "precision":
            yield [removal(node)]


def lines(program: Program) -> Iterator[Edit]:
    """Directives and requirements, but for those that give the version or excuse a stage."""
    for at, token in enumerate(program.tokens):
        if (is_line(token) and at not in program.headers
                and not token.startswith(("#version", "GLSL ", SEPARATE))):
            yield [(at, at + 1, ())]
    yield from ([removal(node)] for node in program.statements
                if program.tokens[node.start] == "precision")


def qualifiers(program: Program, is_vulkan: bool = False) -> Iterator[Edit]:
    """Vulkan's GLSL keeps its locations and bindings. Without them it may still compile, but only
    as OpenGL's."""
    needed = {"location", "binding"} if is_vulkan else set()
    tokens = program.tokens
    parameters = [each for node in program.functions() for each in node.parameters]
    for node in program.statements + parameters:
        for at in range(node.start, node.type_start):
            if tokens[at] in OPTIONAL_QUALIFIERS or tokens[at] == "in" and node in parameters:
                yield [(at, at + 1, ())]
            elif tokens[at] == "layout":
                end = max((each + 1 for each in range(at, node.type_start) if tokens[each] == ")"),
                          default=at + 1)
                commas = [each for each in range(at, end) if tokens[each] == ","]
                parts = [(at, end), *zip(commas, [*commas[1:], end - 1])]
                yield from ([(start, stop, ())] for start, stop in parts
                            if needed.isdisjoint(tokens[start:stop]))


def steers_loop(program: Program, written: Symbol, tested: Symbol) -> bool:
    """Whether a loop writes the one and tests the other."""
    writes = [written.at, *(name.start for name in written.names if name.is_target)]
    return any(
        loop.kind in ("for", "while", "do") and loop.expression
        and any(loop.expression.start <= at < loop.expression.end for at in tested.uses)
        and any(loop.start <= at < loop.end for at in writes) for loop in program.statements)


def merged_variables(program: Program) -> Iterator[Edit]:
    """Uses an earlier variable of the same type in the place of another. A loop's exit must
    not come to depend on the other, since trials can miss the inputs that make it endless."""
    variables = [symbol for symbol in program.symbols if symbol.kind == "variable"]
    for index, symbol in reversed(list(enumerate(variables))):
        node, section = symbol.declaration, program.section_of(symbol.at)
        if not node or len(node.symbols) > 1:
            continue
        for other in variables[:index]:
            if (other.type == symbol.type and other.at in section
                    and not (other.is_input and symbol.is_written)
                    and (other.is_global or program.item_at(other.at).end > symbol.at)
                    and not steers_loop(program, symbol, other)
                    and not steers_loop(program, other, symbol)):
                uses = [(at, at + 1, (other.name,)) for at in symbol.uses]
                yield [removal(node), *uses]
                if node.expression and not node.symbols[0].is_global:
                    yield [(node.start, symbol.at + 1, (other.name,)), *uses]


def prefix_of(symbol: Symbol) -> str:
    if symbol.kind != "variable":
        return {"parameter": "p", "function": "f", "struct": "S", "member": "m"}[symbol.kind]
    return ("u" if "uniform" in symbol.qualifiers else "o" if symbol.is_output else
            "i" if symbol.is_input else "v")


def short_names(program: Program) -> Iterator[Edit]:
    """Goes by spelling, so that the stages still agree on the names that link them."""
    places: dict[str, list[int]] = {}
    symbols = {symbol.name: symbol for symbol in reversed(program.symbols)}
    for symbol in program.symbols:
        places.setdefault(symbol.name, []).extend((symbol.at, *symbol.uses))
    for node in program.items:
        if node.kind == "function":
            places.setdefault(node.symbols[0].name, []).append(
                program.tokens.index(node.symbols[0].name, node.start))
        elif node.children and (name := program.tokens[node.type_start]) != "struct":
            places.setdefault(name, []).append(node.type_start)
    fresh = {prefix: program.fresh_names(prefix) for prefix in "pfSmuoivB"}
    for name, tokens in places.items():
        if len(name) > 2 and name != "main" and not name.startswith("gl_"):
            new = next(fresh[prefix_of(symbols[name]) if name in symbols else "B"])
            if len(new) < len(name):
                yield [(at, at + 1, (new,)) for at in set(tokens)]


def renamed_locals(program: Program, node: Statement) -> dict[int, list[str]]:
    """New names for what is declared in a statement, where they could clash outside it."""
    spellings = Counter(symbol.name for symbol in program.symbols)
    clashing = (symbol for symbol in program.symbols if node.start <= symbol.at < node.end
                and not symbol.is_global and symbol.kind != "member" and spellings[symbol.name] > 1)
    return {at: [name] for symbol, name in zip(clashing, program.fresh_names("v"))
            for at in itertools.chain((symbol.at,), symbol.uses)}
