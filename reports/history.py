"""Facts about a whole series: each measure's totals, and the step that broke each shader."""
from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from reports.change import Totals
from reports.comparison import Comparison, code_hashes
from reports.intervals import total
from reports.model import Number, Run, Shader


@dataclass(frozen=True)
class History:
    """Totals cover only the shaders that every run has, so that they can be set side by side."""
    titles: list[str]
    shaders: int
    totals: dict[str, list[Totals]]  # By measure, then by run, each against the run before.


def run_title(run: Run, name: str = "") -> str:
    if run.commit and run.subject:
        return f"{run.commit[:12]} {run.subject}"
    return name or run.name


def blame_wrong_once(steps: Sequence[Comparison]) -> None:
    """Leaves each WRONG shader to the step at which it went wrong.

    A shader is still known to be wrong after a run that lacks it, or that has the same code for
    it and did not check it.
    """
    known: dict[Shader, str | None] = {}  # With the hash of its wrong code.
    for step in steps:
        if known or step.before.wrong:
            code = code_hashes(step.before)
            known = {shader: was for shader, was in known.items()
                     if shader not in code or was and code[shader] == was}
            known.update((shader, code.get(shader)) for shader in step.before.wrong)
            known = {step.move.shader(shader): was for shader, was in known.items()}
            step.discount_wrong(known)


def history(steps: Sequence[Comparison]) -> History:
    """`steps` compare each run with the next."""
    # For each shader that every step so far has, its row in each of them.
    trails = [[row] for row in range(len(steps[0].shaders))]
    for earlier, step in zip(steps, steps[1:]):
        onward = {in_run: row for row, in_run in enumerate(step.pairing.before_rows)}
        rows = [onward.get(earlier.pairing.after_rows[trail[-1]]) for trail in trails]
        trails = [[*trail, row] for trail, row in zip(trails, rows) if row is not None]
    totals = {}
    for measure in {change.measure: None for step in steps for change in step.changes}:
        columns = [steps[0].column(False, measure.key),
                   *(step.column(True, measure.key) for step in steps)]
        whole: list[list[Number]] = []
        for trail in trails:
            values = [value for column, row in zip(columns, [trail[0], *trail])
                      if (value := column[row]) is not None]
            if len(values) == len(columns):
                whole.append(values)
        if sums := list(map(total, zip(*whole))):
            totals[measure.name] = list(map(Totals, [sums[0], *sums], sums))
    runs = [steps[0].before, *(step.after for step in steps)]
    return History(list(map(run_title, runs)), len(trails), totals)
