"""Parses preprocessed GLSL, resolves its names and types its expressions.

It never fails. What it does not understand becomes a statement of the kind "other", which runs to
the next semicolon or closing brace, and can still be deleted.
"""
from __future__ import annotations

import re
from typing import Callable

from harness.reduce.glsl import types
from harness.reduce.glsl.tokens import Tokens, is_header, is_line, is_name
from harness.reduce.glsl.tree import (ASSIGNMENT, BINARY, CONDITIONAL, POSTFIX, SEQUENCE, UNARY,
                                      Expression, Program, Statement, Symbol)

QUALIFIERS = frozenset(
    "const uniform in out inout attribute varying buffer shared centroid flat smooth noperspective "
    "patch sample invariant precise highp mediump lowp coherent volatile restrict readonly "
    "writeonly layout nonuniformEXT devicecoherent workgroupcoherent subgroupcoherent nonprivate "
    "perprimitiveEXT taskPayloadSharedEXT rayPayloadEXT rayPayloadInEXT hitAttributeEXT".split())
ASSIGNMENTS = frozenset("= += -= *= /= %= <<= >>= &= |= ^=".split())
JUMPS = frozenset("break continue discard demote terminateInvocation".split())
WRITES_FIRST_ARGUMENT = re.compile(r"atomic(?!Counter|Load)\w+")
END = "\n"


class NotUnderstood(Exception):
    pass


class Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = [*tokens, END, END, END]
        self.at = 0
        self.program = Program(tokens)
        self.scopes: list[dict[str, Symbol]] = [{}]
        self.members = self.program.members

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead]

    def accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise NotUnderstood

    def name(self) -> str:
        if not is_name(self.peek()):
            raise NotUnderstood
        self.at += 1
        return self.peek(-1)

    def look_up(self, name: str) -> Symbol | None:
        return next((scope[name] for scope in reversed(self.scopes) if name in scope), None)

    def use(self, at: int) -> Symbol | None:
        symbol = self.look_up(self.tokens[at])
        if symbol:
            symbol.uses.append(at)
        return symbol

    def declare(self, node: Statement, at: int, kind: str, of_type: str) -> Symbol:
        qualifiers = QUALIFIERS.intersection(self.tokens[node.start:node.type_start])
        symbol = Symbol(self.tokens[at], kind, of_type, at, qualifiers, len(self.scopes) == 1, node)
        node.symbols.append(symbol)
        self.program.symbols.append(symbol)
        if kind != "member":
            self.scopes[-1][symbol.name] = symbol
        return symbol

    def closing(self, at: int) -> int:
        """The token after the bracket that closes the one at `at`."""
        depth = 0
        while not is_line(token := self.tokens[at]):
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            at += 1
            if not depth:
                return at
        raise NotUnderstood

    # Expressions

    def node(self, kind: str, start: int, of_type: str, operands: list[Expression],
             precedence: int = POSTFIX) -> Expression:
        node = Expression(kind, start, self.at, of_type, operands, precedence)
        self.program.expressions.append(node)
        return node

    @staticmethod
    def mark_target(node: Expression) -> None:
        node.is_target = True
        while node.kind in ("index", "member", "group"):
            node = node.operands[0]
            node.is_target = True

    def arguments(self, close: str) -> list[Expression]:
        found = []
        while not self.accept(close):
            found.append(self.expression(ASSIGNMENT))
            if self.peek() != close:
                self.expect(",")
        return found

    def call(self, start: int, symbol: Symbol | None, dimensions: str) -> Expression:
        name, arguments = self.tokens[start], self.arguments(")")
        if symbol and symbol.kind == "function" and symbol.declaration:
            result = symbol.type
            for parameter, argument in zip(symbol.declaration.parameters, arguments):
                if {"out", "inout"}.intersection(self.program.text_of(parameter)):
                    self.mark_target(argument)
        elif symbol or name in types.SHAPES:
            result = name + dimensions
        else:
            result = types.of_built_in_call(name, [each.type for each in arguments])
            if arguments and WRITES_FIRST_ARGUMENT.fullmatch(name):
                self.mark_target(arguments[0])
        node = self.node("call", start, result, arguments)
        node.symbol = symbol
        return node

    def primary(self) -> Expression:
        start, token = self.at, self.peek()
        if is_line(token):
            raise NotUnderstood
        self.at += 1
        if token == "(":
            inner = self.expression()
            self.expect(")")
            return self.node("group", start, inner.type, [inner])
        if token == "{":
            return self.node("list", start, "", self.arguments("}"))
        if token in ("true", "false"):
            return self.node("literal", start, "bool", [])
        if token.lstrip(".")[:1].isdigit():
            return self.node("literal", start, types.of_literal(token), [])
        if not is_name(token):
            raise NotUnderstood
        symbol = self.use(start)
        is_type = symbol.kind == "struct" if symbol else token in types.SHAPES
        dimensions = self.dimensions() if is_type else ""
        if self.accept("("):
            return self.call(start, symbol, dimensions)
        node = self.node("name", start,
                         symbol.type if symbol else types.BUILT_IN_VARIABLES.get(token, ""), [])
        if symbol:
            node.symbol = symbol
            symbol.names.append(node)
        return node

    def member_type(self, whole: str) -> str:
        name = self.name()
        if name == "length" and self.accept("("):
            self.expect(")")
            return "int"
        if member := self.members.get(whole, {}).get(name):
            member.uses.append(self.at - 1)
            return member.type
        return types.BUILT_IN_VARIABLES.get(name) or types.of_swizzle(whole, name)

    def unary(self) -> Expression:
        start = self.at
        if self.peek() in ("+", "-", "!", "~", "++", "--"):
            self.at += 1
            operand = self.expression(UNARY)
            if self.tokens[start] in ("++", "--"):
                self.mark_target(operand)
            return self.node("unary", start, operand.type, [operand], UNARY)
        node = self.primary()
        while (token := self.peek()) in ("[", ".", "++", "--"):
            self.at += 1
            node.slot = POSTFIX
            if token == "[":
                index = self.expression()
                self.expect("]")
                node = self.node("index", start, types.of_element(node.type), [node, index])
            elif token == ".":
                node = self.node("member", start, self.member_type(node.type), [node])
            else:
                self.mark_target(node)
                node = self.node("unary", start, node.type, [node])
        return node

    def expression(self, slot: int = SEQUENCE) -> Expression:
        start, left = self.at, self.unary()
        while True:
            token = self.peek()
            precedence = BINARY.get(token) or (CONDITIONAL if token == "?" else SEQUENCE
                                               if token == "," else
                                               ASSIGNMENT if token in ASSIGNMENTS else 0)
            if precedence < slot:
                left.slot = slot
                return left
            self.at += 1
            left.slot = precedence + (precedence == CONDITIONAL)
            if precedence == CONDITIONAL:
                chosen = self.expression()
                self.expect(":")
                left = self.node("conditional", start, chosen.type,
                                 [left, chosen, self.expression(ASSIGNMENT)], precedence)
            elif precedence == ASSIGNMENT:
                self.mark_target(left)
                left = self.node("assignment", start, left.type,
                                 [left, self.expression(ASSIGNMENT)], precedence)
            else:
                right = self.expression(precedence + 1)
                result = (right.type if token == "," else
                          types.of_operation(token, left.type, right.type))
                left = self.node("binary", start, result, [left, right], precedence)

    # Declarations

    def dimensions(self) -> str:
        found = ""
        while self.accept("["):
            if self.peek() != "]":
                self.expression()
            self.expect("]")
            found += "[]"
        return found

    def qualifiers(self, node: Statement) -> None:
        while self.peek() in QUALIFIERS and not self.look_up(self.peek()) and (
                self.peek() == "layout" or is_name(self.peek(1)) or self.peek(1) == ";"):
            if self.name() == "layout" and self.peek() == "(":
                end = self.closing(self.at)
                for at in range(self.at, end):
                    if self.tokens[at - 1] not in ("(", ","):
                        self.use(at)
                self.at = end
        node.type_start = self.at

    def type_of(self, node: Statement) -> str:
        is_struct = self.accept("struct")
        name = f"struct at {self.at}" if self.peek() == "{" else self.name()
        if self.peek() != "{":
            self.use(self.at - 1)
            return name + self.dimensions()
        if is_name(name) and (is_struct or "buffer_reference" in self.tokens[node.start:self.at]):
            self.declare(node, self.at - 1, "struct", name)
        self.at += 1
        while not self.accept("}"):
            node.children.append(self.statement(node, lambda one: self.declaration(one, "member")))
        members = [symbol for child in node.children for symbol in child.symbols]
        self.members[name] = {member.name: member for member in members}
        if not is_struct and self.peek() == ";" and not node.symbols:
            for member in members:
                member.qualifiers = QUALIFIERS.intersection(self.tokens[node.start:node.type_start])
            self.scopes[-1].update(self.members[name])
        return name

    def parameter(self, node: Statement) -> None:
        node.kind = "declaration"
        self.qualifiers(node)
        of_type = self.type_of(node)
        if is_name(self.peek()):
            self.at += 1
            self.declare(node, self.at - 1, "parameter", of_type + self.dimensions())
        node.end = self.at

    def function(self, node: Statement, result: str) -> None:
        node.kind = "function"
        known = self.scopes[-1].get(self.peek())
        if known:
            node.symbols.append(known)
        else:
            self.declare(node, self.at, "function", result)
        self.at += 2
        self.scopes.append({})
        if self.peek(1) == ")":
            self.accept("void")
        while not self.accept(")"):
            node.parameters.append(Statement("declaration", self.at, parent=node))
            self.parameter(node.parameters[-1])
            self.accept(",")
        if not self.accept(";"):
            node.children.append(self.statement(node))

    def declaration(self, node: Statement, kind: str = "variable") -> None:
        node.kind = "declaration"
        self.qualifiers(node)
        if self.accept(";"):
            return
        of_type = self.type_of(node)
        if self.peek(1) == "(":
            self.function(node, of_type)
            return
        while not self.accept(";"):
            start = self.at
            self.name()
            dimensions = self.dimensions()
            if self.accept("="):
                value = self.expression(ASSIGNMENT)
                value.type = of_type + dimensions if not value.type else value.type
                node.expression = node.expression or value
            self.declare(node, start, kind, of_type + dimensions)
            node.declarators.append((start, self.at))
            if self.peek() != ";":
                self.expect(",")

    # Statements

    def starts_declaration(self) -> bool:
        after = self.at + 1
        while self.tokens[after] == "[":
            after = self.closing(after)
        return self.peek() == "layout" or is_name(self.peek()) and is_name(self.tokens[after])

    def simple_statement(self, node: Statement) -> None:
        if self.starts_declaration():
            self.declaration(node)
            return
        node.kind = "expression"
        node.expression = self.expression() if self.peek() != ";" else None
        self.expect(";")

    def condition(self) -> Expression:
        self.expect("(")
        value = self.expression()
        self.expect(")")
        return value

    def loop_header(self, node: Statement) -> None:
        self.expect("(")
        self.scopes.append({})
        node.parameters.append(self.statement(node, self.simple_statement))
        node.expression = self.expression() if self.peek() != ";" else None
        self.expect(";")
        if self.peek() != ")":
            self.expression()
        self.expect(")")

    def keyword_statement(self, node: Statement) -> None:
        keyword = node.kind = self.name()
        if keyword in JUMPS:
            node.kind = "jump"
            self.expect(";")
        elif keyword in ("return", "case", "default"):
            node.kind, close = ("return", ";") if keyword == "return" else ("label", ":")
            node.expression = self.expression() if self.peek() != close else None
            self.expect(close)
        elif keyword == "do":
            node.children.append(self.statement(node))
            self.expect("while")
            node.expression = self.condition()
            self.expect(";")
        else:
            if keyword == "for":
                self.loop_header(node)
            else:
                node.expression = self.condition()
            node.children.append(self.statement(node))
            if keyword == "if" and self.accept("else"):
                node.children.append(self.statement(node))

    def any_statement(self, node: Statement) -> None:
        while self.peek() == self.peek(1) == "[":  # An attribute, such as [[unroll]].
            self.at = self.closing(self.at)
        token = self.peek()
        if is_line(token):
            node.kind = "line"
            self.at += 1
        elif self.accept("{"):
            node.kind = "block"
            self.scopes.append({})
            while not self.accept("}"):
                node.children.append(self.statement(node))
        elif token in JUMPS or token in ("if", "for", "while", "do", "switch", "return", "case",
                                         "default"):
            self.keyword_statement(node)
        elif token == "precision":
            raise NotUnderstood
        else:
            self.simple_statement(node)

    def skip(self) -> None:
        depth, start = 0, self.at
        while (token := self.peek()) != END and not is_header(token):
            if token == "}" and not depth and self.at > start:
                break
            self.use(self.at)
            self.at += 1
            depth += (token == "{") - (token == "}")
            if depth <= 0 and token in (";", "}"):
                break

    def statement(self, parent: Statement | None,
                  parse: Callable[[Statement], None] | None = None) -> Statement:
        if parent and (self.peek() == END or is_header(self.peek())):
            raise NotUnderstood
        program, node = self.program, Statement("other", self.at, parent=parent)
        program.statements.append(node)
        marks = len(program.statements), len(program.expressions), len(program.symbols)
        scope_count = len(self.scopes)
        try:
            (parse or self.any_statement)(node)
        except (NotUnderstood, RecursionError):
            del program.statements[marks[0]:], program.expressions[marks[1]:]
            del program.symbols[marks[2]:]
            node = program.statements[-1] = Statement("other", node.start, parent=parent)
            self.at = node.start
            self.skip()
        del self.scopes[scope_count:]
        node.end = self.at
        return node


def parse(tokens: Tokens) -> Program:
    parser = Parser(tokens)
    program = parser.program
    while parser.at < len(tokens):
        if is_header(parser.peek()):
            program.headers.append(parser.at)
            parser.scopes = [{}]
        program.items.append(parser.statement(None))
    program.expressions.sort(key=lambda node: (node.start, -node.end))
    return program
