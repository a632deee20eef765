"""Writes a run as a log or as CSV, either of which reads back as the same run."""
from __future__ import annotations

import csv
import decimal
import io
from typing import Iterator

from reports.formats import log_line
from reports.formats.read import read_contents
from reports.formats.table import FORMULA_STARTS, OUR_KEYS, column_key
from reports.measures import measure_key
from reports.model import Number, ReportError, Run, shader_name

Value = Number | str | None


def _text(value: Value) -> str:
    """Exact, and without an exponent."""
    if isinstance(value, float):
        return format(decimal.Decimal(repr(value)), "f")
    return "" if value is None else str(value)


def _fields(run: Run) -> Iterator[dict[str, Value]]:
    names = [*run.measures, *run.labels]
    if both := run.measures.keys() & run.labels.keys():
        raise ReportError(f"'{min(both)}' is a number for some shaders and text for others")
    for _, *values in zip(run.shaders, *run.measures.values(), *run.labels.values()):
        yield {name: value for name, value in zip(names, values) if value is not None}


def _items(fields: dict[str, Value]) -> Iterator[str]:
    first, second = log_line.JOINED_FIRST, log_line.JOINED_SECOND
    joined = first in fields and second in fields
    for name, value in fields.items():
        if joined and name == first:
            yield f"{_text(value)}:{_text(fields[second])} {first}:{second}"
        elif not (joined and name == second):
            yield f"{_text(value)} {log_line.SHORT_NAME if name == log_line.LONG_NAME else name}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _check_reads_back(run: Run, log: str) -> None:
    def contents(each: Run) -> list[object]:
        return [(shader[:2], {measure_key(name): value for name, value in fields.items()})
                for shader, fields in zip(each.shaders, _fields(each))]

    try:
        again = contents(read_contents(run.name, [("", log.encode())]))
    except ReportError:
        again = []
    for index, row in enumerate(contents(run)):
        if again[index:index + 1] != [row]:
            raise ReportError(f"a log line cannot hold the names or values of "
                              f"{shader_name(run.shaders[index])!r}; use --format csv")


def log_lines(run: Run) -> Iterator[str]:
    """The run's faults follow its statistics, so that a report on the log has the same verdict."""
    for (path, stage, _), fields in zip(run.shaders, _fields(run)):
        yield (f"{path or 'SHADER-DB:'}{log_line.BEFORE_STAGE}{stage}{log_line.AFTER_STAGE}"
               + ", ".join(_items(fields)))
    for path, failure in run.failures.items():
        yield f"{log_line.ERROR}{path}: {failure.status}: {_one_line(failure.message)}"
    for shader, detail in run.wrong.items():
        yield f"{log_line.WRONG}{shader_name(shader)}: {_one_line(detail)}"
    yield from (f"{log_line.SKIP}{path}: {log_line.LEFT_OUT}" for path in sorted(run.left_out))
    yield from (log_line.SHARD + shard for shard in run.shard.split())
    yield from (log_line.UNREAD + _one_line(str(line)) for line in run.unread)
    if not run.finished:
        yield log_line.UNFINISHED + _one_line(run.name)
    if run.cpu_seconds is not None:
        yield (f"Thread 0 took {_text(run.cpu_seconds)} seconds and compiled "
               f"{len(run.programs())} shaders")


def to_log(run: Run) -> str:
    log = "".join(line + "\n" for line in log_lines(run))
    _check_reads_back(run, log)
    return log


def _cell(value: Value) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) \
        else _text(value)


def to_csv(run: Run) -> str:
    names = [*run.measures, *run.labels]
    keys = [*OUR_KEYS, *map(column_key, names)]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ReportError(f"two columns would be called '{repeated[0]}'; use --format log")
    rows: list[list[Value]] = [[*OUR_KEYS, *names]]
    for shader, fields in zip(run.shaders, _fields(run)):
        status = "wrong" if shader in run.wrong else "compiled"
        rows.append([*shader, status, run.wrong.get(shader), run.cpu_seconds,
                     *map(fields.get, names)])
    others = [(path, failure.status, failure.message) for path, failure in run.failures.items()]
    others += [(path, "left out", "") for path in sorted(run.left_out)]
    # A spreadsheet would turn 1/4 into a date.
    others += [("", "shard", shard.replace("/", " of ")) for shard in run.shard.split()]
    others += [("", "unread", str(line)) for line in run.unread]
    others += [("", "unfinished", "")] * (not run.finished)
    for path, status, message in others:
        rows.append([path, None, None, status, message, run.cpu_seconds, *(None for _ in names)])
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return output.getvalue()
