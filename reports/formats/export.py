"""Writes a run as a log or as CSV, either of which reads back as the same run."""
from __future__ import annotations

import csv
import decimal
import io
from typing import Iterator

from reports.formats.read import read_contents
from reports.formats.table import FORMULA_STARTS, OUR_KEYS, column_key
from reports.measures import measure_key
from reports.model import LEFT_OUT, Number, ReportError, Run, shader_name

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
    """As Mesa words them, since scripts look for `inst` and `spills:fills`."""
    joined = "spills" in fields and "fills" in fields
    for name, value in fields.items():
        if joined and name == "spills":
            yield f"{_text(value)}:{_text(fields['fills'])} spills:fills"
        elif not (joined and name == "fills"):
            yield f"{_text(value)} {'inst' if name == 'instructions' else name}"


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


def to_log(run: Run) -> str:
    lines = [f"{path or 'SHADER-DB:'} - {stage} shader: {', '.join(_items(fields))}"
             for (path, stage, _), fields in zip(run.shaders, _fields(run))]
    lines += [f"ERROR: {path}: {failure.status}: {_one_line(failure.message)}"
              for path, failure in run.failures.items()]
    lines += [f"WRONG: {shader_name(shader)}: {_one_line(detail)}"
              for shader, detail in run.wrong.items()]
    lines += [f"SKIP: {path}: {LEFT_OUT}" for path in sorted(run.left_out)]
    lines += [f"SHARD: {shard}" for shard in run.shard.split()]
    lines += [f"UNREAD: {_one_line(str(line))}" for line in run.unread]
    if not run.finished:
        lines.append(f"UNFINISHED: {_one_line(run.name)}")
    if run.cpu_seconds is not None:
        lines.append(f"Thread 0 took {_text(run.cpu_seconds)} seconds and compiled "
                     f"{len(run.programs())} shaders")
    log = "".join(line + "\n" for line in lines)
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
