"""Finds the fields in the message of one log line, for each way that drivers write them.

A field says where its value stands. Lines that differ only there have the same shape, and the
log reader takes them apart with one regular expression in place of the work done here.
"""
from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from reports.formats import log_line
from reports.formats.builder import NUMBER, Unreadable, excerpt
from reports.measures import is_label, known_measures, measure_key

TEXT = r"[\w+-]+(?:\.[\w+-]+)*"
_NAME = r"[A-Za-z(_](?:[\w()/%+#-]|\.(?=\w)| (?=[\w(])){0,80}"

_VALUE_THEN_NAME = re.compile(rf"(\S+) +({_NAME})")
_JOINED = re.compile(rf"({NUMBER}(?::{NUMBER})+) ({_NAME}(?::{_NAME})+)")
_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
_NAME_THEN_VALUE = re.compile(rf"[\s,]*({_NAME}): +({NUMBER})(?=[\s,]|$)")
_AMD_ENDING = re.compile(r"[\s,]*\((\w+), W([0-9]{1,3})\)")
_OLD_ITEM = re.compile(rf"[\s,]*({NUMBER}) ([A-Za-z][\w-]*(?: [A-Za-z][\w-]*)*)")

# Intel's items that do not begin with their value.
_PHRASES = (
    (re.compile(rf"scheduled with mode ({TEXT})"), ("scheduler mode",)),
    (re.compile(rf"{log_line.PROMOTED}({NUMBER}) constants"), (log_line.PROMOTED_NAME,)),
    (re.compile(rf"{log_line.COMPACTED}({NUMBER}) to ({NUMBER}) bytes"),
     (log_line.COMPACTED_FROM_NAME, log_line.COMPACTED_TO_NAME)),
)


class Field(NamedTuple):
    name: str
    label: bool
    start: int
    end: int


def _field(name: str, label: bool, span: tuple[int, int]) -> Field:
    return Field(log_line.LONG_NAME if name == log_line.SHORT_NAME else name, label, *span)


def _item_fields(message: str, start: int, end: int) -> Iterator[Field]:
    for pattern, names in _PHRASES:
        if match := pattern.fullmatch(message, start, end):
            for group, name in enumerate(names, 1):
                yield _field(name, is_label(name), match.span(group))
            return
    match = _JOINED.fullmatch(message, start, end)
    if match and match[1].count(":") == match[2].count(":"):
        for value, name in zip(match[1].split(":"), match[2].split(":")):
            yield _field(name, is_label(name), (start, start + len(value)))
            start += len(value) + 1
        return
    if match := _VALUE_THEN_NAME.fullmatch(message, start, end):
        value, name = match.groups()
        if re.fullmatch(NUMBER, value) and not is_label(name):
            yield _field(name, False, match.span(1))
            return
        new_label = (value[0].isalpha() and value not in ("nan", "inf", "Promoted", "compacted")
                     and measure_key(name) not in known_measures())
        if re.fullmatch(TEXT, value) and (is_label(name) or new_label):
            yield _field(name, True, match.span(1))
            return
    raise Unreadable(f"{excerpt(message[start:end])} is not a value and a name")


def value_first(message: str) -> list[Field]:
    """`212 inst, 2:5 spills:fills, 604 code size.`"""
    if message.endswith(","):
        raise Unreadable("the line is cut off after a comma")
    items = _ITEM.finditer(message.removesuffix("."))
    return [field for item in items for field in _item_fields(message, *item.span())]


def _consume(pattern: re.Pattern[str], message: str, name: int,
             value: int) -> tuple[list[Field], int]:
    fields, at = [], 0
    while match := pattern.match(message, at):
        fields.append(_field(match[name], is_label(match[name]), match.span(value)))
        at = match.end()
    return fields, at


def name_first(message: str) -> list[Field]:
    """`SGPRS: 40 Code Size: 1180 (PS, W64)` and `type: 4, gpr: 18`"""
    fields, at = _consume(_NAME_THEN_VALUE, message, 1, 2)
    if ending := _AMD_ENDING.fullmatch(message, at):
        return [*fields, _field("wave size", False, ending.span(2))]
    if at < len(message):
        raise Unreadable(f"{excerpt(message[at:].strip(', '))} is not a name and a value")
    return fields


def old_form(message: str) -> list[Field]:
    """`25 instructions 4 temps`, one of the several lines that very old drivers print."""
    fields, at = _consume(_OLD_ITEM, message, 2, 1)
    if at < len(message):
        raise Unreadable(f"{excerpt(message[at:].strip(', '))} is not a value and a name")
    return fields
