"""What the parser finds in a list of tokens. Every node is a range of that list."""
from __future__ import annotations

import bisect
import itertools
from dataclasses import dataclass, field
from typing import Iterator, Mapping

from harness.reduce.glsl.tokens import Tokens

# Precedences, from the loosest. The binary operators lie between CONDITIONAL and UNARY.
SEQUENCE, ASSIGNMENT, CONDITIONAL, UNARY, POSTFIX = 1, 2, 3, 15, 16
BINARY = {operator: precedence for precedence, operators in enumerate(
    ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"),
    CONDITIONAL + 1) for operator in operators.split()}
INPUT_QUALIFIERS = {"uniform", "in", "attribute"}


@dataclass(eq=False)
class Symbol:
    """The overloads and prototypes of a function share one."""
    name: str
    kind: str  # "variable", "parameter", "function", "struct" or "member".
    type: str
    at: int  # Its name's token.
    qualifiers: frozenset[str]
    is_global: bool
    declaration: Statement | None = None
    uses: list[int] = field(default_factory=list)  # Tokens, in order.
    names: list[Expression] = field(default_factory=list)  # The uses that could be parsed.

    @property
    def is_written(self) -> bool:
        return any(name.is_target for name in self.names)

    @property
    def is_input(self) -> bool:
        return self.is_global and bool(self.qualifiers & INPUT_QUALIFIERS
                                       or "varying" in self.qualifiers and not self.is_written)

    @property
    def is_output(self) -> bool:
        return self.is_global and bool(self.qualifiers & {"out", "buffer"}
                                       or "varying" in self.qualifiers and self.is_written)


@dataclass(eq=False)
class Expression:
    # "name", "literal", "call", "index", "member", "group", "unary", "binary", "conditional",
    # "assignment" or "list".
    kind: str
    start: int
    end: int
    type: str
    operands: list[Expression] = field(default_factory=list)
    precedence: int = POSTFIX
    slot: int = SEQUENCE  # The least precedence that can stand in its place without parentheses.
    symbol: Symbol | None = None  # Of a name or a call.
    is_target: bool = False  # It is written, or a part of it is.

    @property
    def root(self) -> Expression:
        """The variable of `a[i].b`."""
        node = self
        while node.kind in ("index", "member", "group"):
            node = node.operands[0]
        return node

    def descendants(self) -> Iterator[Expression]:
        """The nearest first."""
        level = self.operands
        while level:
            yield from level
            level = [operand for node in level for operand in node.operands]


@dataclass(eq=False)
class Statement:
    # "declaration", "function", "expression", "block", "if", "for", "while", "do", "switch",
    # "label", "return", "jump", "line", or "other" for what was not understood.
    kind: str
    start: int
    end: int = 0
    parent: Statement | None = None
    children: list[Statement] = field(default_factory=list)  # Bodies, or a declaration's members.
    expression: Expression | None = None  # The value, the condition or the first initialiser.
    symbols: list[Symbol] = field(default_factory=list)  # What it declares.
    type_start: int = 0  # A declaration's qualifiers end here,
    declarators: list[tuple[int, int]] = field(default_factory=list)  # and these follow its type.
    parameters: list[Statement] = field(default_factory=list)  # Or the start of a `for`.

    @property
    def depth(self) -> int:
        """The number of blocks around it."""
        return self.parent.depth + (self.parent.kind == "block") if self.parent else 0

    @property
    def is_in_block(self) -> bool:
        return self.parent is not None and self.parent.kind == "block"

    @property
    def assignment(self) -> Expression | None:
        value = self.expression if self.kind == "expression" else None
        return value if value and value.kind == "assignment" else None


@dataclass
class Program:
    tokens: Tokens
    items: list[Statement] = field(default_factory=list)  # Those outside any function.
    statements: list[Statement] = field(default_factory=list)  # All of them, outer before inner.
    expressions: list[Expression] = field(default_factory=list)  # Likewise.
    symbols: list[Symbol] = field(default_factory=list)
    members: dict[str, dict[str, Symbol]] = field(default_factory=dict)  # By struct or block.
    headers: list[int] = field(default_factory=list)  # The tokens that begin sections.

    def text_of(self, node: Expression | Statement) -> Tokens:
        return self.tokens[node.start:node.end]

    def section_of(self, at: int) -> range:
        bounds = [0, *self.headers, len(self.tokens)]
        index = bisect.bisect_right(bounds, at)
        return range(bounds[index - 1], bounds[index])

    def item_at(self, at: int) -> Statement:
        return self.items[bisect.bisect_right(self.items, at, key=lambda item: item.start) - 1]

    def functions(self) -> list[Statement]:
        return [item for item in self.items if item.kind == "function" and item.children]

    def copy(self, start: int, end: int, replaced: Mapping[int, Tokens]) -> list[str]:
        return [token for at in range(start, end) for token in replaced.get(at, (self.tokens[at],))]

    def fresh_names(self, prefix: str) -> Iterator[str]:
        taken = set(self.tokens)
        return (name for number in itertools.count() if (name := f"{prefix}{number}") not in taken)


def fitted(tokens: Tokens, precedence: int, slot: int) -> Tokens:
    return tokens if precedence >= slot else ["(", *tokens, ")"]
