"""Reads `shaderstat.toml` as TOML, and says on which line each key stands.

harness/corpus/project.py gives the keys their meaning, but for `[budgets]`, which reports read.
"""
from __future__ import annotations

import functools
import json
import os
import re
import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Iterator, Sequence

from reports.model import ReportError

if sys.version_info >= (3, 11):
    import tomllib

Keys = tuple[str | int, ...]  # The way to a value: names in tables, and indexes in lists.

_LARGEST_BYTES = 1 << 20
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")
BACKSLASH_ADVICE = "in double quotes a backslash begins an escape, so write / between folders"


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text + "\n")
    except tomllib.TOMLDecodeError:
        return None


def _keys_in(value: Any, keys: Keys) -> Iterator[Keys]:
    yield keys
    if isinstance(value, (dict, list)):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _keys_in(each, (*keys, key))


def _innermost(table: Any) -> tuple[Keys, Any]:
    """Follows a dotted key, or a table's header, to its end."""
    keys: Keys = ()
    while isinstance(table, dict) and len(table) == 1:
        (key, table), = table.items()
        keys += (key,)
    return keys, table


def _statements(lines: list[str]) -> Iterator[tuple[int, dict[str, Any], list[int]]]:
    """Each header or assignment, parsed by itself, with the index of its first line. For a list
    that runs over several lines, also the index of each item's line; the last is for the rest."""
    first, items = 0, []
    for at, line in enumerate(lines):
        if at > first and (row := _parsed(f"items = [{line}\n]")) is not None:
            items += [at] * len(row["items"])
        elif (statement := _parsed("\n".join(lines[first:at + 1]))) is not None:
            yield first, statement, [*items, at]
            first, items = at + 1, []
        elif at == first and (begun := _parsed(f"{line}\n]")):
            items = [at] * len(_innermost(begun)[1])


@dataclass(frozen=True)
class TomlFile:
    path: str
    text: str
    data: dict[str, Any]  # Numbers with a point or an exponent are Decimal.

    @functools.cached_property
    def _lines(self) -> dict[Keys, int]:
        """tomllib keeps no positions, so it is given one statement at a time."""
        lines = self.text.split("\n")
        found: dict[Keys, int] = {}
        table: Keys = ()
        repeats: Counter[Keys] = Counter()
        for first, statement, items in _statements(lines):
            keys, value = _innermost(statement)
            if lines[first].lstrip().startswith("["):
                repeats[keys] += isinstance(value, list)
                table = ()
                for length, key in enumerate(keys, 1):
                    found.setdefault(table := (*table, key), first + 1)
                    if repeats[keys[:length]]:
                        found.setdefault(table := (*table, repeats[keys[:length]] - 1), first + 1)
                continue
            for each in _keys_in(statement, ()):
                index = each[len(keys)] if len(each) > len(keys) else None
                at = items[min(index, len(items) - 1)] if isinstance(index, int) else first
                found.setdefault(table + each, at + 1)
        return found

    def line(self, *keys: str | int) -> int:
        """Of the value that the keys lead to, or else of the nearest that holds it."""
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._lines[keys] if keys else 1

    def error(self, keys: Sequence[str | int], message: str) -> ReportError:
        return ReportError(f"{self.path}:{self.line(*keys)}: {message}")


def _likely_cause(line: str, complaint: str) -> str:
    """What people do to a line that TOML then refuses."""
    bare = _STRING_OR_COMMENT.sub('""', line)
    if odd := re.search(r"[^\t -~]", bare):
        name = unicodedata.name(odd[0], "").lower() or f"U+{ord(odd[0]):04X}"
        return (f"it has a typographic quote ({odd[0]}); write a plain \"" if "quotation" in name
                else f"it has a {name} outside quotes; type plain ASCII there")
    if re.search(r'"[^"]*\\', line):
        return BACKSLASH_ADVICE
    if re.search("[\u2018-\u201f]", line):
        return 'it has a typographic quote; write a plain "'
    if re.search(r"\b(True|False|TRUE|FALSE)\b", bare):
        return "true and false are written in lower case"
    if re.match(r"\s*(//|;)", bare):
        return "a comment begins with #"
    if bare.lstrip().startswith("```"):
        return "it is the fence of a Markdown block; delete it"
    if re.match(r"(<{7}|={7}|>{7})", bare):
        return "it is a marker of a merge conflict"
    if bare.count("{") > bare.count("}") or re.search(r",\s*}", bare):
        return "a table in { } stands on one line, with no comma at its end"
    if re.match(r"[^=]*[*/?]", bare):
        return "a pattern goes in quotes"
    if "overwrite" in complaint or "twice" in complaint or "Duplicate" in complaint:
        return "the key or table is given twice"
    return "text goes in quotes, and a list in [ ]" if complaint == "Invalid value" else ""


def _syntax_error(path: str, text: str, error: tomllib.TOMLDecodeError) -> ReportError:
    lines = text.rstrip("\n").split("\n")
    complaint, _, place = str(error).rpartition(" (at ")
    number = min(int(at[1]), len(lines)) if (at := re.match(r"line (\d+)", place)) else len(lines)
    cause = _likely_cause(lines[number - 1], complaint)
    return ReportError(f"{path}:{number}: not valid TOML: {cause or complaint}")


def read_toml(path: str | os.PathLike[str]) -> TomlFile:
    path = os.fspath(path)
    if sys.version_info < (3, 11):
        raise ReportError(f"reading {path} needs Python 3.11 or later")
    try:
        with open(path, "rb") as file:
            contents = file.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise ReportError(f"cannot read {path}: {error.strerror}") from None
    if len(contents) > _LARGEST_BYTES:
        raise ReportError(f"{path} is over the limit of {_LARGEST_BYTES >> 20} MB")
    try:
        text = re.sub(r"\r\n?", "\n", contents.decode(json.detect_encoding(contents)))
    except UnicodeDecodeError as error:
        number = contents.count(b"\n", 0, error.start) + 1
        raise ReportError(f"{path}:{number}: not UTF-8; save the file as that") from None
    try:
        return TomlFile(path, text, tomllib.loads(text, parse_float=Decimal))
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(path, text, error) from None
