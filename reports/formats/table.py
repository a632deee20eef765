"""Reads CSV: Fossilize's statistics, RGA's or our own export, also after a spreadsheet."""
from __future__ import annotations

import csv
import decimal
import re
from typing import Iterator, Sequence

from reports.formats import rga
from reports.formats.builder import (MOST_FIELDS, NUMBER, RunBuilder, Unreadable, excerpt,
                                     to_number)
from reports.measures import is_label, known_measures, measure_key
from reports.model import FAILURE_STATUSES, Failure, Number, ReportError, Shader

FOSSILIZE_KEYS = ("database", "pipeline hash", "executable name")
OUR_KEYS = ("program", "stage", "occurrence", "status", "message", "run cpu seconds")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

_ABSENT = frozenset(("", "-", "n/a", "#n/a", "na", "null", "none", "nan"))
_BOOLEANS = {"true": 1, "false": 0}
_NUMBER = re.compile(NUMBER)
_WHOLE_COLUMN = re.compile(r"[0-9]{1,18}(?:\n[0-9]{1,18})*")
_EXPONENT = re.compile(r"-?[0-9]+(?:[.,]([0-9]+))?[Ee]([-+][0-9]{1,3})")
_EITHER = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"(-?[1-9][0-9]{0,2}([,.' \u00a0\u202f\u2019])[0-9]{3}(?:\2[0-9]{3})*)"
                      r"(?:(?!\2)[.,]([0-9]+))?")
_PIPELINE_HASH = re.compile(r"(?:0x)?([0-9a-fA-F]{1,16})")


def column_key(name: str) -> str:
    return measure_key(" ".join(name.replace("_", " ").split()))


_RGA_SPELLINGS = {column_key(name): name for name in rga.COLUMNS}


def _keys_of(header: Sequence[str]) -> tuple[str, ...]:
    """The columns that say which shader a row is for. There are none if this is no header."""
    keys = set(map(column_key, header))
    if keys.issuperset(OUR_KEYS[:3]):
        return OUR_KEYS
    if keys.issuperset(FOSSILIZE_KEYS[1:]):
        return FOSSILIZE_KEYS
    return rga.KEYS if keys.issuperset(rga.KEYS) and keys & _RGA_SPELLINGS.keys() else ()


def find_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The index of the header, which may stand below a title, and its delimiter."""
    for index, line in enumerate(lines[:100]):
        for delimiter in ",;\t|":
            if _keys_of(line.replace('"', "").split(delimiter)):
                return index, delimiter
    return None


def _cell_number(text: str, delimiter: str) -> Number | None:
    lowered = text.lower()
    if lowered in _ABSENT or lowered in _BOOLEANS:
        return _BOOLEANS.get(lowered)
    # Where cells are separated by semicolons, a full stop may group thousands.
    if _EITHER.fullmatch(text) and ("," in text or delimiter == ";"):
        raise ReportError(f"{excerpt(text)} may be a fraction or a number of thousands; save "
                          "the file with commas between cells and no thousands separators")
    plain = text.removeprefix("+").replace(",", ".")
    if exponent := _EXPONENT.fullmatch(text):
        if int(exponent[2]) > len(exponent[1] or ""):
            raise Unreadable(f"a spreadsheet has rounded a value to {excerpt(text)}")
        plain = format(decimal.Decimal(plain), "f")
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        plain = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    if not _NUMBER.fullmatch(plain):
        raise Unreadable(f"{excerpt(text)} is not a number")
    return to_number(plain)


def _unescape(text: str) -> str:
    """Takes off the apostrophe with which `export` keeps a cell from being a formula."""
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


class _Section:
    """The rows under one header. Files that were joined have several."""

    def __init__(self, builder: RunBuilder, line: int, header: list[str], delimiter: str) -> None:
        self.builder = builder
        self.delimiter = delimiter
        self.names = [_unescape(name.strip()) for name in header]
        while not self.names[-1]:
            self.names.pop()
        if len(self.names) > MOST_FIELDS:
            raise ReportError(f"{builder.file}:{line}: more than the limit of {MOST_FIELDS} "
                              "measures")
        keys = [column_key(name) for name in self.names]
        for name, key in zip(self.names, keys):
            if key and keys.count(key) > 1:
                raise ReportError(f"{builder.file}:{line}: two columns are called {excerpt(name)}")
        self.at = {key: index for index, key in enumerate(keys)}
        self.keys = _keys_of(header)
        if self.keys == rga.KEYS:
            self.names = list(map(_RGA_SPELLINGS.get, keys, self.names))
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        self.shaders: list[Shader] = []
        self.short: list[int] = []

    def _cell(self, row: list[str], key: str) -> str:
        index = self.at.get(key, len(row))
        return row[index].strip() if index < len(row) else ""

    def _rejoin_path(self, row: list[str]) -> list[str]:
        """Fossilize quotes nothing, so a comma in the first cell shifts the others."""
        if self.at.get("database") == 0 and self.at.get("pipeline type") == 1:
            for index, cell in enumerate(row):
                if index and cell in ("GRAPHICS", "COMPUTE"):
                    return row if index == 1 else [",".join(row[:index]), *row[index:]]
        return row

    def _fossilize_shader(self, row: list[str]) -> Shader:
        text, stage = self._cell(row, "pipeline hash"), self._cell(row, "executable name")
        if _EXPONENT.fullmatch(text):
            raise Unreadable(f"a spreadsheet has rounded the pipeline hash to {excerpt(text)}")
        match = _PIPELINE_HASH.fullmatch(text)
        if not match or not stage:
            raise Unreadable("the row has no pipeline hash or no executable name")
        # A spreadsheet drops the leading zeros of a hash that has no letters.
        path = f"{self._cell(row, 'database')}:{match[1].lower().zfill(16)}"
        return self.builder.next_shader(path, stage)

    def _rga_shader(self, row: list[str]) -> Shader:
        builder = self.builder
        path, stage = rga.path_and_stage(builder.file, self._cell(row, "device"),
                                         builder.file_count == 1)
        if not any(self._cell(row, key) for key in _RGA_SPELLINGS):
            raise Unreadable("the row has no values")
        return builder.next_shader(path, stage)

    def _our_shader(self, row: list[str]) -> Shader | None:
        path, stage, occurrence, status, message, seconds = (
            _unescape(self._cell(row, key)) for key in OUR_KEYS)
        run = self.builder.run
        if status and _NUMBER.fullmatch(seconds := seconds.replace(",", ".")):
            run.cpu_seconds = float(seconds)
        if status in FAILURE_STATUSES:
            run.failures[path] = Failure(status, message)
            return None
        if status == "left out":
            run.left_out.add(path)
            return None
        if status == "unfinished":
            run.finished = False
            return None
        if status == "shard":
            if not self.builder.add_shard(message.replace(" of ", "/")):
                raise Unreadable(f"{excerpt(message)} is not a shard, such as '1 of 4'")
            return None
        if status == "unread":
            raise Unreadable(f"exported without {message}")
        if not re.fullmatch(r"[1-9][0-9]{0,8}(\.0*)?", occurrence):
            raise Unreadable(f"{excerpt(occurrence)} is not an occurrence number")
        shader = (path, stage, int(float(occurrence)))
        if not self.builder.claim(shader):
            raise Unreadable("an earlier row is for the same shader")
        if status == "wrong":
            run.wrong[shader] = message
        return shader

    def add_row(self, line: int, row: list[str], unterminated: bool) -> None:
        shader = None
        width = len(self.names)
        try:
            if self.keys == FOSSILIZE_KEYS:
                row = self._rejoin_path(row)
                shader = self._fossilize_shader(row)
            elif self.keys == rga.KEYS:
                row = rga.without_placeholders(row)
                shader = self._rga_shader(row)
            else:
                shader = self._our_shader(row)
            if "".join(row[width:]).strip():
                raise Unreadable(f"the row has {len(row)} cells and the header {width}")
            if len(row) < width and unterminated:
                raise Unreadable("the file ends in the middle of this row")
        except Unreadable as error:
            self.builder.skip(line, str(error), shader)
            return
        if shader:
            if len(row) < width:
                self.short.append(line)
                row += [""] * (width - len(row))
            self.rows.append(row)
            self.lines.append(line)
            self.shaders.append(shader)

    def _numbers(self, name: str, cells: Sequence[str],
                 problems: dict[int, str]) -> list[Number | None] | None:
        """Returns None for a column of text."""
        joined = "\n".join(cells)
        if joined.count("\n") == len(cells) - 1 and _WHOLE_COLUMN.fullmatch(joined):
            return list(map(int, cells))
        known = known_measures().get(measure_key(name))
        values: list[Number | None] = []
        found = {}
        for index, cell in enumerate(cells):
            try:
                values.append(_cell_number(cell.strip(), self.delimiter))
            except Unreadable as error:
                values.append(None)
                found[index] = f"{name}: {error}"
            except ReportError as error:
                raise ReportError(f"{self.builder.file}:{self.lines[index]}: {error}") from None
        if not known and found and all(value is None for value in values):
            self.builder.run.remarks.append(
                f"{self.builder.file}: the column {excerpt(name)} has no numbers to compare")
            return None
        problems.update(found)
        return values

    def finish(self) -> None:
        problems: dict[int, str] = {}
        columns: list[tuple[str, bool, Sequence[object]]] = []
        for name, cells in zip(self.names, zip(*self.rows)):
            if name and column_key(name) not in self.keys:
                numbers = None if is_label(name) else self._numbers(name, cells, problems)
                if numbers is None:
                    texts = [_unescape(cell.strip()) or None for cell in cells]
                    columns.append((name, True, texts))
                else:
                    columns.append((name, False, numbers))
        for index, reason in sorted(problems.items()):
            self.builder.skip(self.lines[index], reason, self.shaders[index])
        kept = [index for index in range(len(self.rows)) if index not in problems]
        shaders = self.builder.run.shaders
        rows = range(len(shaders), len(shaders) + len(kept))
        shaders.extend(self.shaders[index] for index in kept)
        for name, label, values in columns:
            self.builder.add_values(name, label, rows,
                                    [values[index] for index in kept] if problems else values)
        if self.short:
            self.builder.run.remarks.append(
                f"{self.builder.file}:{self.short[0]}: the row has fewer cells than the header "
                f"({len(self.short)} such in all); the missing ones are taken as absent")


def _rows(lines: list[str], first: int, delimiter: str, file: str) -> Iterator[
        tuple[int, list[str]]]:
    reader = csv.reader((line + "\n" for line in lines[first:]), delimiter=delimiter,
                        skipinitialspace=True)
    try:
        for row in reader:
            if "".join(row).strip():
                yield first + reader.line_num, row
    except csv.Error as error:
        raise ReportError(f"{file}:{first + reader.line_num}: {error}") from None


def read_table(lines: list[str], first: int, delimiter: str, builder: RunBuilder) -> None:
    """Reads from the header that `find_header` found."""
    section = None
    header: list[str] = []
    for line, row in _rows(lines, first, delimiter, builder.file):
        if row == header:
            continue
        # Most rows end in a number, which no header does, and that is quick to see.
        if not (section and row[-1].isdigit()) and _keys_of(row):
            if section:
                section.finish()
            section, header = _Section(builder, line, row, delimiter), row
        elif section:
            section.add_row(line, row, line == len(lines))
        else:
            raise ReportError(f"{builder.file}:{line}: the header's quotes do not match")
    if section:
        section.finish()
