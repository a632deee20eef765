"""The keys of `shaderstat.toml` and the types of their values. docs/user/project.md describes them.

Stages, APIs, the names of macros and the values of constants are checked by the C code that takes
them from a command line too. So each value here keeps its line.
"""
from __future__ import annotations

import difflib
import itertools
import posixpath
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Iterator, NamedTuple, Sequence

from reports.model import ReportError
from reports.project_file import BACKSLASH_ADVICE, Keys, TomlFile

UNDEFINED = "undefined"  # INPUT_UNDEFINED of compiler/input/permutations.h.

_TOP_KEYS = ("paths", "exclude", "gpus", "options", "shaders", "budgets")
_RULE_KEYS = ("include", "define", "constants", "vary", "skip", "stage", "api", "link")
_OTHER_WORDS = {"macros": "define", "permutations": "vary", "variants": "vary",
                "ignore": "exclude", "sources": "paths", "files": "paths"}


class Text(NamedTuple):
    text: str
    line: int


class Choice(NamedTuple):
    """A macro, or a constant by its number, with its one value or with those that it varies by."""
    name: str
    values: tuple[str, ...]
    varied: bool
    line: int


class Skip(NamedTuple):
    """Permutations that have all of these NAME=VALUE are left out."""
    assignments: tuple[str, ...]
    line: int


@dataclass
class Rule:
    """A table `[shaders."PATTERN"]`, or the same keys at the top, which have no pattern."""
    pattern: Text | None
    include: list[Text]
    choices: dict[str, Choice]
    skip: list[Skip]
    link: list[Text] | None  # None leaves that of an earlier rule.
    words: dict[str, Text] = field(default_factory=dict)  # "stage" and "api"


@dataclass
class Project:
    paths: list[Text]
    exclude: list[Text]
    gpus: list[Text]
    options: list[Text]  # NAME=VALUE
    rules: list[Rule]
    has_budgets: bool


@dataclass(frozen=True)
class _Value:
    file: TomlFile
    keys: Keys
    value: Any

    @property
    def name(self) -> str:
        return next(key for key in reversed(self.keys) if isinstance(key, str))

    @property
    def line(self) -> int:
        return self.file.line(*self.keys)

    def error(self, message: str) -> ReportError:
        return self.file.error(self.keys, message)

    def mistyped(self, wanted: str) -> ReportError:
        kinds = {bool: "true or false", int: "a number", Decimal: "a number", str: "text",
                 list: "a list", dict: "a table"}
        return self.error(f"{self.name} takes {wanted}, not "
                          + kinds.get(type(self.value), "a date or a time"))

    def table(self, example: str) -> dict[str, _Value]:
        if not isinstance(self.value, dict):
            raise self.mistyped(f"a table, such as {example}")
        return {key: _Value(self.file, (*self.keys, key), each) for key, each in self.value.items()}

    def items(self) -> list[_Value]:
        """A single value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self]
        return [_Value(self.file, (*self.keys, at), each) for at, each in enumerate(self.value)]

    def text(self, wanted: str = "text in quotes") -> Text:
        if not isinstance(self.value, str):
            raise self.mistyped(wanted)
        if re.search(r"[\0-\x1f\x7f]", self.value):
            raise self.error(f"{self.value!r} has a control character: {BACKSLASH_ADVICE}")
        if odd := re.search("[\u2018-\u201f]", self.value[:1] + self.value[-1:]):
            raise self.error(f"{self.name} has a typographic quote ({odd[0]}) inside its quotes")
        return Text(self.value.strip(), self.line)

    def path(self) -> Text:
        text, line = self.text("paths in quotes")
        if not text:
            raise self.error(f"{self.name} has an empty path")
        if re.match(r"[A-Za-z]:[\\/]", text):
            raise self.error(f"{text} begins with a drive; give the path from this file's folder")
        return Text(text.replace("\\", "/"), line)

    def as_value_of(self, name: str) -> str:
        """A macro that is false is not defined, so that `#ifdef` and `#if` agree about it."""
        if isinstance(self.value, bool):
            return str(self.value).lower() if name.isdigit() else "1" if self.value else UNDEFINED
        if isinstance(self.value, Decimal) and self.value.is_finite():
            return str(self.value) + ("" if re.search("[.E]", str(self.value)) else ".0")
        if isinstance(self.value, int):
            return str(self.value)
        return self.text("a finite number, true, false or text in quotes").text


def _check_keys(table: dict[str, _Value], known: Sequence[str]) -> None:
    for key, value in table.items():
        if key in known:
            continue
        if key in _TOP_KEYS:
            raise value.error(f"{key} is for the whole project: move it above the first [table]")
        near = ([_OTHER_WORDS[key]] if key in _OTHER_WORDS
                else difflib.get_close_matches(key.lower(), (*_TOP_KEYS, *_RULE_KEYS), 1))
        if len(value.keys) > 1 and isinstance(value.value, dict) and not near:
            pattern = ".".join(map(str, value.keys[1:]))
            raise value.error(f"there is no key '{key}'; a pattern with a dot goes in quotes: "
                              f'[shaders."{pattern}"]')
        raise value.error(f"there is no key '{key}'; " + (
            f"did you mean {near[0]}?" if near else f"the keys here are {', '.join(known)}"))


def _named_values(value: _Value | None, example: str) -> Iterator[tuple[str, _Value]]:
    for name, each in value.table(example).items() if value else ():
        if not re.fullmatch(r"[ -<>-~]+", name):
            raise each.error(f"{name!r} is neither a macro's name nor a constant's number")
        yield name, each


def _defines(value: _Value) -> Iterator[Choice]:
    """A table, or a list in the form of -D."""
    if isinstance(value.value, dict):
        for name, each in _named_values(value, "{ LIGHTS = 4 }"):
            yield Choice(name, (each.as_value_of(name),), False, each.line)
        return
    for each in value.items():
        name, equals, text = each.text("a table, such as { LIGHTS = 4 }").text.partition("=")
        yield Choice(name.strip(), (text.strip() if equals else "1",), False, each.line)


def _choices(file: TomlFile, table: dict[str, _Value]) -> Iterator[Choice]:
    for choice in _defines(table["define"]) if "define" in table else ():
        if choice.name.isdigit():
            raise ReportError(f"{file.path}:{choice.line}: {choice.name} is no macro's name; "
                              "a specialisation constant goes in constants")
        yield choice
    for name, each in _named_values(table.get("constants"), "{ 0 = 16 }"):
        if not name.isdigit():
            raise each.error(f"a constant goes by its constant_id, which is a number, not {name}")
        yield Choice(name, (each.as_value_of(name),), False, each.line)
    for name, each in _named_values(table.get("vary"), "{ LIGHTS = [1, 4] }"):
        if not isinstance(each.value, list):
            raise each.mistyped("a list of values, such as [0, 1]")
        if not each.value:
            raise each.error(f"{name} has no values to vary by")
        yield Choice(name, tuple(item.as_value_of(name) for item in each.items()), True, each.line)


def _skips(value: _Value) -> Iterator[Skip]:
    for each in value.items():
        options = [[f"{name}={item.as_value_of(name)}" for item in values.items()]
                   for name, values in _named_values(each, "{ SHADOWS = 1, LIGHTS = 0 }")]
        if not options or not all(options):
            raise each.error("skip names no values")
        yield from (Skip(assignments, each.line) for assignments in itertools.product(*options))


def _paths(table: dict[str, _Value], key: str) -> list[Text]:
    return [each.path() for each in table[key].items()] if key in table else []


def _places(table: dict[str, _Value], key: str) -> list[Text]:
    """Only a folder of includes may belong to the machine, and not to the project."""
    for each in table[key].items() if key in table and key != "include" else ():
        if each.path().text.startswith("/"):
            raise each.error(f"{each.value} is absolute; give the path from this file's folder")
    return [Text(posixpath.normpath(text), line) for text, line in _paths(table, key)]


def _options(value: _Value) -> Iterator[Text]:
    for name, each in value.table("{ robust = 1 }").items():
        if name == "gpu" or not name.isidentifier():
            raise each.error("the GPUs go in gpus" if name == "gpu" else f"{name!r} is no option")
        text = (each.path().text if name == "build" else int(each.value)
                if isinstance(each.value, int) else each.text("a whole number or text").text)
        yield Text(f"{name}={text}", each.line)


def _rule(file: TomlFile, pattern: Text | None, table: dict[str, _Value]) -> Rule:
    choices: dict[str, Choice] = {}
    for choice in _choices(file, table):
        if (earlier := choices.setdefault(choice.name, choice)) is not choice:
            raise ReportError(f"{file.path}:{choice.line}: {choice.name} " + (
                f"is varied, but line {earlier.line} gives it one value" if choice.varied
                else "is defined twice"))
    return Rule(pattern, _places(table, "include"), choices,
                list(_skips(table["skip"])) if "skip" in table else [],
                _places(table, "link") if "link" in table else None,
                {key: table[key].text() for key in ("stage", "api") if key in table})


def read_project(file: TomlFile) -> Project:
    top = _Value(file, (), file.data).table("")
    _check_keys(top, (*_TOP_KEYS, *_RULE_KEYS))
    rules = [_rule(file, None, top)]
    tables = top["shaders"].table('[shaders."*.frag"]') if "shaders" in top else {}
    for key, value in tables.items():
        pattern = _Value(file, value.keys, key).path().text
        if ":" in pattern:
            raise value.error("this pattern chooses files, not permutations, so it has no colon")
        if key in _RULE_KEYS:
            raise value.error(f'{key} goes above the first [table], or under [shaders."PATTERN"]')
        table = value.table(f'[shaders."{pattern}"]')
        _check_keys(table, _RULE_KEYS)
        rules.append(_rule(file, Text(pattern, value.line), table))
    for key in "paths", "gpus":
        if key in top and not top[key].items():
            raise top[key].error(f"{key} is empty; leave it out for the default")
    gpus = [Text(name.strip(), each.line) for each in (top["gpus"].items() if "gpus" in top else ())
            for name in each.text("names in quotes").text.split(",")]
    return Project(_places(top, "paths") or [Text(".", 1)], _paths(top, "exclude"), gpus,
                   list(_options(top["options"])) if "options" in top else [],
                   rules, "budgets" in top and bool(top["budgets"].table("[budgets]")))
