"""Lays a shader's source before and after into one list of rows, for source_view.js."""
from __future__ import annotations

import re
from typing import Iterator

from reports.changed_code import ShaderCode
from reports.explain.blame import Correspondence, Key
from reports.explain.model import Annotated, Cost, Line

_MOST_POINTED_OUT = 4
_MOST_COLUMNS = 400


def _lines_in_use(shader: Annotated | None) -> set[Line]:
    return {*shader.costs, *(line for each in shader.code for line in each.callers)} \
        if shader else set()


class _Rows:
    """A row is a line before and the same line after. Either may be missing."""

    def __init__(self, before: Annotated | None, after: Annotated | None) -> None:
        self.before, self.after = before, after
        matched = Correspondence(before, after) if before and after else None
        self.forward = matched.forward if matched else {}
        self.backward = matched.backward if matched else {}
        self.edits = matched.edits if matched else []
        self.kinds = {line: edit.edit.kind for edit in self.edits
                      for line, is_new in edit.lines() if is_new}
        # Each removed line, with the line of the later text that it would follow.
        self.removed = {line: Line(edit.new_path, edit.edit.follows) for edit in self.edits
                        for line, is_new in edit.lines() if not is_new and line not in self.forward}

    def _with_whole_files(self, shader: Annotated | None, lines: set[Line]) -> set[Line]:
        paths = {line.path for line in lines if line.number}
        return lines | {Line(path, number + 1) for path, text in shader.sources.items()
                        if path in paths for number in range(len(text))} if shader else lines

    def keys(self) -> list[tuple[str, Key]]:
        """Each under its file, in order. What the driver adds is last, under no file."""
        earlier = _lines_in_use(self.before) | set(self.removed)
        if not self.after:
            earlier = self._with_whole_files(self.before, earlier)
        later = self._with_whole_files(self.after, {
            *_lines_in_use(self.after), *self.kinds,
            *(self.forward[line] for line in earlier if line in self.forward),
            *(Line(line.path, 1) for line in self.removed.values()
              if self.after and self.after.sources[line.path])})
        places: dict[Key, tuple[str, int, int]] = {
            (self.backward.get(line), line): (line.path * bool(line.number), line.number, 0)
            for line in later}
        for line in earlier - set(self.forward):
            path, number = self.removed.get(line, line)
            places[line, None] = path * bool(line.number), number, line.number
        files = [path for shader in (self.after, self.before) if shader for path in shader.sources]

        def order(key: Key) -> tuple[bool, int, tuple[str, int, int]]:
            path = places[key][0]
            return not path, files.index(path) if path in files else len(files), places[key]

        return [(places[key][0], key) for key in sorted(places, key=order)]

    def row(self, key: Key) -> dict[str, object]:
        was, now = key
        row: dict[str, object] = {}
        for side, shader, line in ("before", self.before, was), ("after", self.after, now):
            if shader and line:
                cost = shader.costs.get(line, Cost())
                row.update(text=shader.text(line)[:_MOST_COLUMNS], number=line.number)
                if cost != Cost():
                    row[side] = cost.instructions, cost.cycles, cost.registers
        kind = self.kinds.get(now, "") if now else "removed" * (was in self.removed)
        if kind == "edited" and was and self.before:
            row["oldText"] = self.before.text(was)[:_MOST_COLUMNS]
        return {**row, "edit": kind} if kind else row


def _listing(shader: Annotated, row_of: dict[Line, int]) -> Iterator[list[object]]:
    """Each instruction's text and cycles, its row, and the rows of the calls that inlined it."""
    for each in shader.code:
        yield [re.sub(r"(?<=\S) {2,}", " ", each.text.rstrip()), each.cycles,
               *(row_of[line] for line in (each.line, *each.callers))]


def source_data(code: ShaderCode, folder: str) -> dict[str, object]:
    rows = _Rows(code.before, code.after)
    keys = rows.keys()
    place = {key: index for index, (_, key) in enumerate(keys)}
    found: dict[str, object] = {
        "rows": [rows.row(key) for _, key in keys],
        "files": {index: path.removeprefix(folder) for index, (path, _) in enumerate(keys)
                  if not index or keys[index - 1][0] != path}}
    for side, (name, shader) in enumerate((("before", code.before), ("after", code.after))):
        if shader:
            row_of = {line: index for key, index in place.items() if (line := key[side])}
            found[name] = list(_listing(shader, row_of))
    found["changed"] = [place[each.before, each.after]
                        for each in code.changed_lines[:_MOST_POINTED_OUT]]
    return found
