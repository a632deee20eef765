"""Reads budgets from an option, from a file of `GLOB MEASURE=LIMIT...` lines, or from a project."""
from __future__ import annotations

import pathlib
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Iterator, Sequence

from reports.formats.builder import excerpt
from reports.formats.read import clean_lines
from reports.gpus import DEFAULT_GPU
from reports.model import ReportError

_LARGEST_FILE_MB = 1
_CURLY_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", "\"\"\"''")
# In a line that a spreadsheet saved, the first cell is the pattern, and may hold blanks.
_PATTERN = re.compile(r""" "([^"]*)" | '([^']*)' | ([^\t,;=]+)(?=[\t,;]) |
                          ((?:\([^\s()]*\) | [^\s,;])+)""", re.X)
_SETTING = re.compile(r"""[\s,;"']* ([^=,;"'\t]+) ["']?\s* = \s*
                          ("[^"]*" | '[^']*' | [0-9][0-9.,]*[0-9](?![^\s,;"']) | [^\s,;"']+)""",
                      re.X)

Settings = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Budget:
    origin: str  # FILE:LINE, or the option.
    pattern: str
    limits: tuple[tuple[str, Decimal], ...]  # By measure, as typed.
    stage: str
    gpus: tuple[str, ...]
    exceptions: tuple[str, ...]
    file: pathlib.Path | None
    project_gpus: frozenset[str] = frozenset()  # All of its project's, as COMPILER:GPU.

    @property
    def is_of_project(self) -> bool:
        return _is_project(self.file)


def _is_project(file: pathlib.Path | None) -> bool:
    return file is not None and file.suffix.lower() == ".toml"


def _limit(origin: str, measure: str, text: str) -> Decimal:
    if re.fullmatch(r"[0-9.]*,[0-9.,]*", text):
        raise ReportError(f"{origin}: the comma in {excerpt(text)} may mark thousands or a "
                          "fraction; write it like 1500 or 1.5")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text):
        raise ReportError(f"{origin}: {excerpt(text)} may be a fraction or a number of thousands; "
                          "write it like 1500 or 1.5")
    if not re.fullmatch(r"[0-9][0-9_]{0,23}(\.[0-9]{0,9})?|\.[0-9]{1,9}", text):
        hint = "; --fail-above limits a change in percent" if text.endswith("%") else ""
        raise ReportError(f"{origin}: the limit of {measure} is {excerpt(text)}, which is not a "
                          f"number from 0 up{hint}")
    return Decimal(text)


def _budget(origin: str, pattern: str, settings: Settings, file: pathlib.Path | None) -> Budget:
    chosen: dict[str, list[str]] = {"stage": [], "gpu": [], "except": []}
    limits = []
    for name, value in settings:
        if name.lower() in chosen:
            chosen[name.lower()].append(value)
        else:
            limits.append((name, _limit(origin, name, value)))
    if not limits or not pattern:
        raise ReportError(f"{origin}: expected a pattern and limits, like *.frag cycles=500; "
                          "the pattern * is every shader")
    return Budget(origin, pattern, tuple(limits), " ".join(chosen["stage"]),
                  tuple(chosen["gpu"]), tuple(chosen["except"]), file)


def _settings(origin: str, text: str) -> Settings:
    settings, at = [], 0
    while match := _SETTING.match(text, at):
        settings.append((" ".join(match[1].split()), match[2].strip("\"'")))
        at = match.end()
    if rest := text[at:].strip(" \t,;\"'"):
        raise ReportError(f"{origin}: {excerpt(rest)} is not like cycles=500")
    return settings


def _line(origin: str, line: str, file: pathlib.Path) -> Budget:
    match = _PATTERN.match(line)
    assert match
    pattern, rest = match[match.lastindex or 0].strip(), line[match.end():]
    if line[0] == '"' and pattern and not rest.strip(" \t,;") and re.search(r"\s.*=", pattern):
        return _line(origin, pattern.lstrip(",;"), file)  # The whole line was one cell.
    if "=" not in rest and re.search("[\t,;]", rest):
        raise ReportError(f"{origin}: {excerpt(line)} is not like *.frag,cycles=500. Each cell "
                          "names its own measure, and a row of headings begins with #")
    return _budget(origin, pattern, _settings(origin, rest), file)


def _from_text(file: pathlib.Path) -> Iterator[Budget]:
    with file.open("rb") as stream:
        data = stream.read((_LARGEST_FILE_MB << 20) + 1)
    if len(data) > _LARGEST_FILE_MB << 20:
        raise ReportError(f"{file}: larger than the limit of {_LARGEST_FILE_MB} MB for budgets")
    for number, line in enumerate(clean_lines(data), 1):
        line = re.sub(r'(^|[\s,;])"?(#|//).*', "", line.translate(_CURLY_QUOTES)).strip(" \t,;")
        # Excel writes `sep=;` above its rows.
        if line.strip('", ;\t') not in ("", "sep="):
            yield _line(f"{file}:{number}", line.strip(), file)


def _from_project(file: pathlib.Path) -> Iterator[Budget]:
    from reports.project_file import read_toml  # Reports on logs need no TOML reader.
    project = read_toml(file)
    budgets = project.data.get("budgets", {})
    if not isinstance(budgets, dict):
        raise project.error(("budgets",), "budgets must be a table: write [budgets]")
    listed = project.data.get("gpus", DEFAULT_GPU)
    gpus = frozenset(gpu if ":" in gpu else f"genc:{gpu}"
                     for gpu in map(str, listed if isinstance(listed, list) else [listed]))
    for pattern, tables in budgets.items():
        origin = f"{file}:{project.line('budgets', pattern)}"
        for table in tables if isinstance(tables, list) and tables else [tables]:
            if not isinstance(table, dict) or dict in map(type, table.values()):
                raise ReportError(f"{origin}: expected a pattern in quotes and its limits, like "
                                  '"*.frag" = { cycles = 500 }')
            settings = [(name, str(each)) for name, value in table.items()
                        for each in (value if isinstance(value, list) else [value])]
            yield replace(_budget(origin, pattern, settings, file), project_gpus=gpus)


def read_budgets(options: Sequence[str], files: Sequence[pathlib.Path]) -> list[Budget]:
    budgets = [_budget("--budget", "*", _settings("--budget", text), None) for text in options]
    for file in dict.fromkeys(files):
        found = list(_from_project(file) if _is_project(file) else _from_text(file))
        if not found:
            raise ReportError(f"{file}: the file has no budget; a line is like *.frag cycles=500")
        budgets += found
    return budgets
