"""The runs of one compiler, GPU and corpus, gathered one at a time.

Only what differs from the run before is kept, so hundreds of runs take little more room than one.
Each shader has a row, which is its own in every run.
"""
from __future__ import annotations

import enum
import operator
from array import array
from dataclasses import dataclass, field
from itertools import compress
from typing import Callable, Iterator, Mapping, Sequence

from reports.comparison import code_hashes
from reports.measures import SOURCE_HASH, Measure, measure_key
from reports.model import Column, Number, Run, Shader, is_from
from reports.pairing import Move, find_move, pick
from reports.stages import plain_spelling


class Status(enum.IntEnum):
    """Whether a run gave a shader values that count, or why not."""
    ABSENT = 0  # Not in the corpus at that time.
    MEASURED = 1
    WRONG = 2
    FAILED = 3
    LOST = 4  # Its program compiled without it.
    LEFT_OUT = 5
    OTHER_SHARD = 6
    NOT_REACHED = 7
    NOT_ASKED = 8  # The run was given only some folders or permutations.
    UNREAD = 9


@dataclass(frozen=True)
class Step:
    """The rows in which a run differs from what was last known, in rising order. Each has the
    difference from its last value, or None if it has lost its value."""
    rows: Sequence[int] = ()
    differences: Sequence[Number | None] = ()


@dataclass
class Values:
    """One measure of every shader, over the runs."""
    measure: Measure
    steps: list[Step]
    _latest: Column = field(default_factory=list)
    _last_number: list[Number] = field(default_factory=list)
    # Of the run before, which the next can be compared with directly if it has the same shaders.
    _rows: list[int] = field(default_factory=list)
    _column: Column = field(default_factory=list)

    def add(self, rows: list[int], column: Column, row_count: int) -> None:
        latest, last_number = self._latest, self._last_number
        latest += [None] * (row_count - len(latest))
        last_number += [0] * (row_count - len(last_number))
        earlier = self._column if rows is self._rows else pick(latest, rows)
        self._rows, self._column = rows, column
        places = compress(range(len(rows)), map(operator.ne, earlier, column))
        changed = sorted(places, key=rows.__getitem__)
        differences: Column = []
        for row, value in zip(pick(rows, changed), pick(column, changed)):
            latest[row] = value
            differences.append(None if value is None else value - last_number[row])
            if value is not None:
                last_number[row] = value
        self.steps.append(Step(array("I", pick(rows, changed)), differences))


@dataclass(frozen=True)
class Entry:
    """A run without its values. Paths are the timeline's."""
    run: Run
    root: str
    rows: list[int]
    wrong: dict[int, str]  # By row, with what `--check` said.
    failures: dict[str, str]
    left_out: set[str]
    unread: set[Shader]


def _root(run: Run) -> str:
    return run.corpus.rstrip("/") + "/" if run.corpus else run.prefix


def _renaming(run: Run, move: Move) -> Callable[[str], str]:
    absolute = Move(run.prefix, _root(run))
    return lambda path: move.path(absolute.path(path))


def _source_hashes(run: Run) -> set[str | None]:
    """Not those of a log, which may change with the driver's version."""
    return set(run.labels.get(SOURCE_HASH, ())) - {None} if run.corpus else set()


class Timeline:
    def __init__(self, compiler: str, gpu: str) -> None:
        self.compiler, self.gpu = compiler, gpu
        self.shaders: list[Shader] = []
        self.entries: list[Entry] = []
        self.values: dict[str, Values] = {}  # By the measure's key.
        self._rows: dict[Shader, int] = {}
        self._paths: set[str] = set()
        self._moves: dict[str, Move] = {}  # From each run's folder to that of the first.
        self._sources: set[str | None] = set()
        self._wrong_code: dict[int, tuple[str | None, str]] = {}
        self._last_shaders: tuple[str, str, list[Shader]] | None = None

    def _is_same_corpus(self, run: Run) -> bool:
        """Applications reuse file names, so names alone do not show that a folder has moved."""
        hashes = _source_hashes(run)
        return (any(entry.run.prefix == run.prefix for entry in self.entries)
                or 2 * len(hashes & self._sources) >= min(len(hashes), len(self._sources)))

    def move_for(self, run: Run) -> Move | None:
        """How the run's paths become ours, or None if it is of another corpus."""
        root = _root(run)
        if root in self._moves:
            return self._moves[root]
        paths = set(map(_renaming(run, Move()), run.programs() | run.left_out))
        move = find_move(paths, self._paths)
        if not self._paths.isdisjoint(map(move.path, paths)) and (
                move == Move() or self._is_same_corpus(run)):
            return move
        return next((move for known, move in self._moves.items()
                     if known and root.startswith(known)), None)

    def _row(self, shader: Shader) -> int:
        path, stage, occurrence = shader
        row = self._rows.setdefault((path, plain_spelling(stage), occurrence), len(self.shaders))
        if row == len(self.shaders):
            self.shaders.append(shader)
            self._paths.add(path)
        return row

    def _rows_of(self, run: Run, rename: Callable[[str], str]) -> list[int]:
        if self._last_shaders == (run.prefix, run.corpus, run.shaders):
            return self.entries[-1].rows
        self._last_shaders = run.prefix, run.corpus, run.shaders
        return [self._row((rename(path), stage, repeat)) for path, stage, repeat in run.shaders]

    def _wrong_rows(self, run: Run, rows: list[int]) -> dict[int, str]:
        """Code that was found wrong stays so in a later run that did not check it."""
        if not run.wrong and not self._wrong_code:
            return {}
        wrong = {}
        for row, (shader, code) in zip(rows, code_hashes(run).items()):
            if shader in run.wrong:
                self._wrong_code[row] = code, run.wrong[shader]
                wrong[row] = run.wrong[shader]
            elif code and row in self._wrong_code and self._wrong_code[row][0] == code:
                wrong[row] = self._wrong_code[row][1]
        return wrong

    def add(self, run: Run, move: Move, measures: Mapping[str, Measure]) -> None:
        """Takes the values of these measures, and leaves the run with none."""
        self._moves[_root(run)] = move
        self._sources |= _source_hashes(run)
        rename = _renaming(run, move)
        rows = self._rows_of(run, rename)
        for key, measure in measures.items():
            self.values.setdefault(key, Values(measure, [Step()] * len(self.entries)))
        columns = {measure_key(name): column for name, column in run.measures.items()}
        for key, values in self.values.items():
            values.add(rows, columns.get(key) or [None] * len(rows), len(self.shaders))
        entry = Entry(
            run, rename(run.prefix), rows, self._wrong_rows(run, rows),
            {rename(path): f"{failure.status}: {failure.message}"
             for path, failure in run.failures.items()},
            set(map(rename, run.left_out)),
            {(rename(line.shader[0]), *line.shader[1:]) for line in run.unread if line.shader})
        self.entries.append(entry)
        self._paths.update(entry.failures, entry.left_out)
        run.shaders, run.labels, run.left_out = [], {}, set()
        run.measures = {name: [] for name in run.measures}

    def _why_missing(self, entry: Entry, shader: Shader, tried: set[str], was: int | None) -> int:
        path, run = shader[0], entry.run
        if shader in entry.unread:
            return Status.UNREAD
        if path in entry.failures or is_from(path, entry.failures):
            return Status.FAILED
        if path in tried:
            # A width that has yet to be gained was not lost.
            return Status.ABSENT if was in (None, Status.ABSENT) else Status.LOST
        if was == Status.ABSENT:
            return Status.ABSENT
        if is_from(path, entry.left_out):
            return Status.LEFT_OUT
        if run.corpus and not path.startswith(entry.root):
            return Status.NOT_ASKED
        if not run.finished:
            return Status.NOT_REACHED
        if run.shard:
            return Status.OTHER_SHARD
        return Status.NOT_ASKED if run.partial_project else Status.ABSENT

    def statuses(self) -> Iterator[bytearray]:
        """For each run, the status of every row."""
        known: list[int | None] = [None] * len(self.shaders)  # By the last run that looked.
        for entry in self.entries:
            status = bytearray(len(self.shaders))
            for row in entry.rows:
                status[row] = known[row] = Status.MEASURED
            missing = list(compress(range(len(status)), map(operator.not_, status)))
            tried = {self.shaders[row][0] for row in entry.rows} if missing else set()
            for row in missing:
                status[row] = self._why_missing(entry, self.shaders[row], tried, known[row])
                if status[row] in (Status.ABSENT, Status.LOST):
                    known[row] = status[row]
            for row in entry.wrong:
                status[row] = Status.WRONG
            yield status
