"""Fetches the code of a comparison's most changed shaders: diffs, and source lines with costs."""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

from reports import listings
from reports.change import Change, relative_change
from reports.comparison import Comparison
from reports.explain.attribution import Attribution
from reports.explain.blame import LineChange
from reports.explain.model import Annotated
from reports.explain.recompile import Recompiler
from reports.gates import GateNote
from reports.model import ReportError, Run, Shader, shader_name
from reports.notes import Note

_MOST_TRIALS = 4


@dataclass(frozen=True)
class ShaderCode:
    name: str
    row: int | None  # In the comparison. None for a shader that only the later run has.
    measure: str  # The key of the one for which it was chosen.
    diff: list[str] | None
    before: Annotated | None
    after: Annotated | None
    reason: str  # Why a side has no source lines. If neither has, it is the later one's.
    changed_lines: Sequence[LineChange] = ()  # The cause first.


@dataclass
class ChangedCode:
    shaders: list[ShaderCode] = field(default_factory=list)
    reason: str = ""  # Why there are none.
    diff_error: str = ""


def changed_measures(comparison: Comparison) -> list[Change]:
    """Instructions lead, wherever the driver lists them, unless the user gave the order."""
    return sorted((change for change in comparison.changes if change.changed), key=lambda change:
                  change.measure.key != "instructions" or bool(comparison.selection.measures))


def largest_first(comparison: Comparison) -> list[int]:
    """The affected rows by the size of their relative change, in the first measure and then in
    each later one."""
    rows = list(comparison.affected)
    for change in reversed(changed_measures(comparison)):
        sizes = {row: abs(relative_change(change.before[row], change.after[row]))
                 for row in change.changed}
        rows.sort(key=lambda row: -sizes.get(row, 0))
    return rows


def _chosen(comparison: Comparison, failures: Sequence[Note], count: int) -> dict[Shader, str]:
    """Each with its measure. Those that fail a gate come first, and a patch that mostly helps
    still has its worst regressions among them."""
    chosen: dict[Shader, str] = {}
    gates = [note for note in failures if isinstance(note, GateNote) and note.kind != "lost"]
    for rank in range(count):
        for note in gates:
            if rank < len(note.shaders) and len(chosen) < count // 2:
                chosen.setdefault(note.shaders[rank], note.measure)
    changes = changed_measures(comparison)
    worst = [row for change in changes for row in reversed(change.hurt.rows)]
    order = largest_first(comparison)
    rows = set(list(dict.fromkeys(worst[:count // 4] + order))[:count - len(chosen)])
    for row in filter(rows.__contains__, order):
        chosen.setdefault(comparison.shaders[row], next(
            change.measure.key for change in changes
            if change.counted[row] and change.before[row] != change.after[row]))
    return chosen


def _annotated(recompiler: Recompiler, run: Run, shader: Shader,
               reasons: list[str]) -> Annotated | None:
    try:
        return recompiler.annotated(run, shader)
    except ReportError as error:
        reasons.append(str(error))
        return None


def _diff(recompiler: Recompiler, comparison: Comparison, row: int) -> list[str] | None:
    for run, rows in ((comparison.before, comparison.pairing.before_rows),
                      (comparison.after, comparison.pairing.after_rows)):
        if recompiler.database.listing(run.name, run.shaders[rows[row]], ir=False) is None:
            return None
    before, after = listings.listing_pair(recompiler.database, comparison, row, ir=False)
    return list(listings.unified(before, after, listings.hunks(before, after, 3)))


def without_code(comparison: Comparison) -> ChangedCode | None:
    """The result if a run is a log's. That is known without a database."""
    for run in comparison.after, comparison.before:
        if not run.corpus:
            reason = f"'{run.name}' was read from a log, which has no source or code"
            return ChangedCode(reason=reason * bool(comparison.affected))
    return None


def changed_code(recompiler: Recompiler, comparison: Comparison, failures: Sequence[Note],
                 count: int) -> ChangedCode:
    found, code_changed = ChangedCode(), set(comparison.code_changed)
    rows = {shader: row for row, shader in enumerate(comparison.shaders)}
    for shader, measure in _chosen(comparison, failures, count).items():
        row, diff, before = rows.get(shader), None, None
        reasons: list[str] = []
        after = _annotated(recompiler, comparison.after, shader, reasons)
        lines: Sequence[LineChange] = ()
        if row is not None:
            earlier = comparison.before.shaders[comparison.pairing.before_rows[row]]
            before = _annotated(recompiler, comparison.before, earlier, reasons)
            if before and after:
                sides = (recompiler.recompiled(comparison.before, earlier),
                         recompiler.recompiled(comparison.after, shader))
                lines = Attribution(recompiler, sides, (earlier, shader), measure,
                                    _MOST_TRIALS).lines
        if row is not None and row in code_changed:
            try:
                diff = _diff(recompiler, comparison, row)
            except ReportError as error:
                found.diff_error = str(error)
        if before or after or diff is not None:
            found.shaders.append(ShaderCode(shader_name(shader), row, measure, diff, before, after,
                                            "".join(reasons[:1]), lines))
        elif not found.reason:
            found.reason = reasons[0] + (". For diffs, run it with --option assembly=1"
                                         if comparison.after.compiler.startswith("Mesa") else "")
    return found
