"""One run as `shaderstat show` prints it: where it came from, then a row for each shader."""
from __future__ import annotations

from typing import Iterator, Sequence

from reports.intervals import total
from reports.model import Run, shader_name
from reports.notes import counted
from reports.render.numbers import format_number
from reports.render.report import aligned


def heading(run: Run) -> Iterator[str]:
    facts = {
        "run": run.name + ("" if run.finished else " (unfinished)"),
        "time": run.time,
        "compiler": run.compiler,
        **run.properties,
        "commit": f"{run.commit or ''}{' (dirty)' if run.dirty else ''} {run.subject}".strip(),
        "options": " ".join(run.options.splitlines()),
        "env": " ".join(run.env.splitlines()),
        "corpus": run.corpus,
        "shard": run.shard,
        "left out": f"{counted(len(run.left_out), 'file')}, by --only-changed" * bool(run.left_out),
        "skipped": run.skipped.removeprefix("skipped "),
        "CPU time": "" if run.cpu_seconds is None else f"{run.cpu_seconds:.2f} s",
    }
    yield from (f"{title + ':':9} {fact}" for title, fact in facts.items() if fact)


def table(run: Run, rows: Sequence[int]) -> list[str]:
    cells = [["shader", *run.measures, *run.labels]]
    for row in sorted(rows, key=lambda row: run.shaders[row][0]):
        values = (column[row] for column in run.measures.values())
        cells.append([shader_name(run.shaders[row]),
                      *("-" if value is None else format_number(value) for value in values),
                      *(labels[row] or "-" for labels in run.labels.values())])
    if len(rows) > 1:
        sums = (total([value for row in rows if (value := column[row]) is not None])
                for column in run.measures.values())
        cells.append([f"total of {len(rows)} shaders", *map(format_number, sums),
                      *("" for _ in run.labels)])
    return aligned(cells) if rows else []


def faults(run: Run) -> list[tuple[str, str]]:
    """The name of each wrong shader and failed program, with a line about it."""
    found = [(shader_name(shader), "WRONG", detail) for shader, detail in run.wrong.items()]
    found += [(path, failure.status, failure.message) for path, failure in run.failures.items()]
    return [(name, f"{status}: " + (text if text.startswith(f"{name}:") else f"{name}: {text}"))
            for name, status, text in sorted(found)]
