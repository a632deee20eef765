"""Collects what a reader finds, in any order and with any fields, into a run's columns."""
from __future__ import annotations

import re
from typing import Any, Sequence

from reports.measures import measure_key
from reports.model import Number, ReportError, Run, Shader, Unread, shader_name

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
    def __init__(self, name: str, file_count: int) -> None:
        self.run = Run(name)
        self.file, self.file_count = name, file_count
        self._occurrences: dict[tuple[str, str], int] = {}
        self._claimed: set[Shader] = set()
        self._wrong: list[tuple[str, int, str]] = []
        self.shards: list[tuple[int, int]] = []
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

    def add_wrong(self, line: int, text: str) -> None:
        """`text` is `SHADER: DETAIL`. The shader's statistics may still be to come."""
        self._wrong.append((self.file, line, text))

    def add_shard(self, text: str) -> bool:
        """Returns whether the text is of the form K/N."""
        match = re.fullmatch(r"([1-9][0-9]{0,8})/([1-9][0-9]{0,8})", text)
        if not match or int(match[1]) > int(match[2]):
            return False
        self.shards.append((int(match[1]), int(match[2])))
        return True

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

    def _mark_wrong(self) -> None:
        run = self.run
        by_name = {shader_name(shader): shader for shader in run.shaders} if self._wrong else {}
        for file, line, text in self._wrong:
            for colon in re.finditer(":(?: |$)", text):
                if shader := by_name.get(text[:colon.start()]):
                    run.wrong[shader] = text[colon.end():]
                    break
            else:
                run.unread.append(Unread(
                    file, line, f"{excerpt(text)} is WRONG, but has no statistics", None))

    def _partial_shards(self) -> str:
        """Empty if the shards that were read make a whole run."""
        shards = sorted(set(self.shards))
        if all(count == len(shards) for _, count in shards):
            return ""
        return " ".join(f"{index}/{count}" for index, count in shards)

    def finish(self) -> Run:
        self._mark_wrong()
        self.run.shard = self._partial_shards()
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
