"""Sorts a database's runs into timelines, so that no line joins counts that cannot be compared."""
from __future__ import annotations

import fnmatch
import re
from contextlib import suppress
from typing import Sequence

from reports.comparison import Selection, measures_of
from reports.database import Database
from reports.gpus import DEFAULT_GPU, gpu_option
from reports.measures import Measure, find_measures
from reports.model import ReportError, Run, storable
from reports.pairing import Move
from reports.timeline import Timeline

IMPORTED = "imported"  # What a run that came from a log has for its compiler.
_ON_GPU = re.compile(r"(.*)@((?:\w+:)?[A-Za-z0-9]+)", re.DOTALL)


def _shared_names(database: Database) -> dict[str, str]:
    """For each run as they were stored: NAME if it is the NAME@GPU of a list, or else its own."""
    rows = database.connection.execute(
        "SELECT name, compiler = ? OR options GLOB '*gpu=*' FROM runs ORDER BY id", (IMPORTED,))
    return {name: found[1] if has_gpu and (found := _ON_GPU.fullmatch(name)) else name
            for name, has_gpu in rows}


def run_names(database: Database, patterns: Sequence[str], last: int | None) -> list[str]:
    """In the order of the patterns, and otherwise as they were stored."""
    database.need_last(1)
    shared = _shared_names(database)
    names: list[str] = []
    for pattern in map(storable, patterns):
        found = ([name for name in shared if name == pattern]
                 or [name for name in shared if shared[name] == pattern]
                 or [name for name in shared if fnmatch.fnmatchcase(name, pattern)
                     or fnmatch.fnmatchcase(shared[name], pattern)])
        if not found:
            raise ReportError(f"{database.path} has no run that matches '{pattern}'; the latest "
                              f"are: {', '.join(list(shared)[:-11:-1])}")
        names += found
    names = list(dict.fromkeys(names or shared))
    kept = set(list(dict.fromkeys(shared[name] for name in reversed(names)))[:last])
    return [name for name in names if shared[name] in kept]


def _compiler_and_gpu(run: Run) -> tuple[str, str]:
    """A compiler's versions make one history. Any other command is a compiler of its own."""
    if ours := re.match(r"(genc|Mesa) [0-9]", run.compiler):
        return ours[1], gpu_option(run) or DEFAULT_GPU
    named = _ON_GPU.fullmatch(run.name) if run.compiler == IMPORTED else None
    return run.compiler, gpu_option(run) or (named[2] if named else "")


def _wanted(measures: dict[str, Measure], typed: Sequence[str]) -> dict[str, Measure]:
    if not typed:
        return {key: measure for key, measure in measures.items() if measure.direction != "none"}
    wanted = {}
    for name in typed:
        with suppress(ReportError):  # It need only be some run's.
            wanted.update({measure.key: measure for measure in find_measures(name, measures)})
    return wanted


def _timeline_for(run: Run, found: list[Timeline]) -> tuple[Timeline, Move]:
    compiler, gpu = _compiler_and_gpu(run)
    for timeline in reversed(found):
        if (timeline.compiler, timeline.gpu) == (compiler, gpu):
            if (move := timeline.move_for(run)) is not None:
                return timeline, move
    found.append(Timeline(compiler, gpu))
    return found[-1], Move()


def timelines(database: Database, names: Sequence[str], typed: Sequence[str]) -> list[Timeline]:
    """Longest first. `typed` are the measures that the user named, if any."""
    found: list[Timeline] = []
    every_measure: dict[str, Measure] = {}
    for name in names:
        run = database.load(name)
        measures = measures_of([run], Selection())
        every_measure.update(measures)
        timeline, move = _timeline_for(run, found)
        timeline.add(run, move, _wanted(measures, typed))
    for name in typed:
        find_measures(name, every_measure)
    found = [timeline for timeline in found if timeline.values]
    if not found:
        raise ReportError(f"no run of these in {database.path} has measured a shader")
    return sorted(found, key=lambda timeline: -len(timeline.entries))
