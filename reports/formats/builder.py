"""Collects what a reader finds, in any order and with any fields, into a run's columns."""
from __future__ import annotations

from typing import Any, Sequence

from reports.measures import measure_key
from reports.model import Number, ReportError, Run, Shader, Unread

MOST_FIELDS = 256
# At most 18 digits, so that every value fits SQLite's integers.
NUMBER = r"-?[0-9]{1,18}(?:\.[0-9]{1,30})?"


class Unreadable(Exception):
    """One line cannot be read, for the reason given. The rest of the file still can."""


def to_number(text: str) -> Number:
    whole, _, fraction = text.partition(".")
    return float(text) if fraction.strip("0") else int(whole)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "...")


class RunBuilder:
    def __init__(self, name: str) -> None:
        self.run = Run(name)
        self.file = name
        self._occurrences: dict[tuple[str, str], int] = {}
        self._claimed: set[Shader] = set()
        self._names: dict[tuple[bool, str], str] = {}
        self._blocks: list[tuple[bool, str, Sequence[int], Sequence[Any]]] = []

    def next_shader(self, path: str, stage: str) -> Shader:
        """Counts an occurrence. Unread lines count too, so that those after them still pair."""
        path, stage = path.strip(), stage.strip()
        occurrence = self._occurrences.get((path, stage), 0) + 1
        while self._claimed and (path, stage, occurrence) in self._claimed:
            occurrence += 1
        self._occurrences[path, stage] = occurrence
        return (path, stage, occurrence)

    def claim(self, shader: Shader) -> bool:
        """Takes an occurrence that the file states. Returns whether it was still free."""
        path, stage, occurrence = shader
        if shader in self._claimed or occurrence <= self._occurrences.get((path, stage), 0):
            return False
        self._claimed.add(shader)
        return True

    def add_shader(self, path: str, stage: str) -> int:
        self.run.shaders.append(self.next_shader(path, stage))
        return len(self.run.shaders) - 1

    def skip(self, line: int, reason: str, shader: Shader | None = None) -> None:
        self.run.unread.append(Unread(self.file, line, reason, shader))

    def name_field(self, name: str, label: bool) -> str:
        """Gives a field its place in the order, and returns its first spelling."""
        spelling = self._names.setdefault((label, measure_key(name)), name)
        if len(self._names) > MOST_FIELDS:
            raise ReportError(f"{self.file}: more than the limit of {MOST_FIELDS} measures")
        return spelling

    def add_values(self, name: str, label: bool, rows: Sequence[int],
                   values: Sequence[Any]) -> None:
        """`rows` are indices from `add_shader`, in rising order."""
        self._blocks.append((label, self.name_field(name, label), rows, values))

    def finish(self) -> Run:
        count = len(self.run.shaders)
        columns: dict[tuple[bool, str], list[Any]] = {}
        for label, name, rows, values in self._blocks:
            if len(rows) == count:
                columns[label, name] = list(values)
                continue
            if (label, name) not in columns:
                columns[label, name] = [None] * count
            column = columns[label, name]
            for row, value in zip(rows, values):
                column[row] = value
        for (label, _), name in self._names.items():
            column = columns.get((label, name), [])
            if all(value is None for value in column):
                continue
            if label:
                self.run.labels[name] = column
            else:
                self.run.measures[name] = column
        return self.run
