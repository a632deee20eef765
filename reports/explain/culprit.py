"""The one line that a failed budget or gate names."""
from __future__ import annotations

from dataclasses import dataclass

from reports.explain.blame import changed_lines
from reports.explain.layout import plain
from reports.explain.model import Line, cost_field
from reports.explain.recompile import Recompiler
from reports.model import ReportError, Run, Shader

_TEXT_COLUMNS = 60


@dataclass(frozen=True)
class Culprit:
    line: Line | None
    words: str  # What to print of the line, or why there is none.


def _named(line: Line, words: str, text: str) -> Culprit:
    return Culprit(line, f"{line} {words}" + (f": {plain(text, _TEXT_COLUMNS)}" if text else ""))


def costliest_line(recompiler: Recompiler, run: Run, shader: Shader, measure: str) -> Culprit:
    try:
        annotated = recompiler.annotated(run, shader)
    except ReportError as error:
        return Culprit(None, str(error))
    field, costs = cost_field(measure), annotated.costs
    if field == "registers":
        peak = annotated.demand
        return _named(peak.line, f"is where {peak.registers} registers are live",
                      annotated.text(peak.line))
    # The user can do nothing about what the driver adds.
    line = max(costs, key=lambda each: (bool(each.number and costs[each].of(field)),
                                        costs[each].of(field), costs[each].instructions))
    return _named(line, f"has {costs[line].of(field)} of its {annotated.total.of(field)} "
                  + field.replace("_", " "), annotated.text(line))


def most_grown_line(recompiler: Recompiler, before_run: Run, before_shader: Shader, after_run: Run,
                    after_shader: Shader, measure: str) -> Culprit:
    """The edit that caused the growth, or else the line that grew most."""
    try:
        before = recompiler.annotated(before_run, before_shader)
        after = recompiler.annotated(after_run, after_shader)
    except ReportError as error:
        return Culprit(None, str(error))
    field = cost_field(measure)
    for each in changed_lines(before, after, field):
        if (growth := each.effect if each.is_cause else each.change(field)) > 0:
            words = f"({each.edit}) " * bool(each.edit) + f"{growth:+} {field.replace('_', ' ')}"
            return _named(each.line, words, (after if each.after else before).text(each.line))
    return Culprit(None, f"no line has more {field.replace('_', ' ')} than before")
