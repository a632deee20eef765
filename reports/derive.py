"""`--derive NAME=EXPRESSION`: arithmetic on whole columns. The text is parsed, never run."""
from __future__ import annotations

import operator
import re
from dataclasses import dataclass
from typing import Callable, Mapping, Union

from reports.formats.builder import to_number
from reports.measures import SPELLINGS, Measure, find_measure
from reports.model import Column, Number, ReportError

MOST_TOKENS = 200
_LARGEST = 1e30
_OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@dataclass(frozen=True)
class Operation:
    symbol: str
    left: Expression
    right: Expression


Expression = Union[Operation, Measure, int, float]


class _Parser:
    def __init__(self, text: str, measures: Mapping[str, Measure]) -> None:
        self.text = text
        self.measures = measures
        # Names hold spaces, hyphens and brackets, so the longest known name is tried first.
        names = sorted([*measures, *SPELLINGS], key=len, reverse=True)
        spelled = "|".join("[ _-]".join(map(re.escape, re.split("[ _-]", name))) for name in names)
        self.tokens = list(re.finditer(
            rf"(?P<name>(?:{spelled})(?!\w)|[^\W\d]\w*)|"
            r"(?P<number>[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)|\S", text, re.IGNORECASE))
        if len(self.tokens) > MOST_TOKENS:
            raise ReportError(f"--derive: more than the limit of {MOST_TOKENS} terms and signs")
        self.at = 0

    def error(self, expected: str) -> ReportError:
        column = self.tokens[self.at].start() if self.at < len(self.tokens) else len(self.text)
        return ReportError(f"--derive: expected {expected}\n    {self.text}\n    {' ' * column}^")

    def take(self, *symbols: str) -> str | None:
        if self.at < len(self.tokens) and self.tokens[self.at][0] in symbols:
            self.at += 1
            return self.tokens[self.at - 1][0]
        return None

    def sum(self) -> Expression:
        left = self.product()
        while symbol := self.take("+", "-"):
            left = Operation(symbol, left, self.product())
        return left

    def product(self) -> Expression:
        left = self.operand()
        while symbol := self.take("*", "/"):
            left = Operation(symbol, left, self.operand())
        return left

    def operand(self) -> Expression:
        if symbol := self.take("+", "-"):
            return Operation(symbol, 0, self.operand())
        if self.take("("):
            inner = self.sum()
            if not self.take(")"):
                raise self.error("')'")
            return inner
        if self.at == len(self.tokens) or not self.tokens[self.at].lastgroup:
            raise self.error("a measure, a number or '('")
        token = self.tokens[self.at]
        self.at += 1
        return to_number("0" + token[0]) if token["number"] else find_measure(
            token[0], self.measures)


def parse_expression(text: str, measures: Mapping[str, Measure]) -> Expression:
    parser = _Parser(text, measures)
    expression = parser.sum()
    if parser.at < len(parser.tokens):
        raise parser.error("one of + - * /")
    return expression


def evaluate(expression: Expression, column_of: Callable[[str], Column], count: int) -> Column:
    """A shader has no value if it lacks an operand, divides by zero or overflows."""
    if isinstance(expression, Measure):
        return column_of(expression.key)
    if not isinstance(expression, Operation):
        return [expression] * count
    apply, divides = _OPERATORS[expression.symbol], expression.symbol == "/"
    results = (None if left is None or right is None or (divides and not right)
               else apply(left, right)
               for left, right in zip(evaluate(expression.left, column_of, count),
                                      evaluate(expression.right, column_of, count)))
    return [None if value is None or abs(value) > _LARGEST else value for value in results]


def without_rounding_noise(column: Column) -> Column:
    """Keeps 0.1*3 against 0.1*1 + 0.2*1 from counting as a change."""
    return [float(f"{value:.14g}") if isinstance(value, float) else value for value in column]
