"""The one line that a failed budget or gate names."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from reports.explain import stored
from reports.explain.attribution import Attribution
from reports.explain.layout import plain
from reports.explain.model import Annotated, Line, cost_field
from reports.explain.recompile import Recompiler
from reports.measures import measure_key
from reports.model import ReportError, Run, Shader

_TEXT_COLUMNS = 60
_MOST_TRIALS = 8


@dataclass(frozen=True)
class Culprit:
    line: Line | None
    words: str  # What to print of the line, or why there is none.


def _named(line: Line, words: str, text: str) -> Culprit:
    return Culprit(line, f"{line} {words}" + (f": {plain(text, _TEXT_COLUMNS)}" if text else ""))


def _loop_lines(shader: Annotated) -> list[Line]:
    return [each.line for each in shader.code if each.opcode == "while"]


def costliest_line(recompiler: Recompiler, run: Run, shader: Shader, measure: str) -> Culprit:
    try:
        annotated = recompiler.annotated(run, shader)
    except ReportError as error:
        return Culprit(None, str(error))
    field, costs = cost_field(measure), annotated.costs
    if measure_key(measure) == "loops" and (loops := _loop_lines(annotated)):
        line = max(loops, key=loops.count)
        return _named(line, f"has {loops.count(line)} of its {len(loops)} loops",
                      annotated.text(line))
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
        sides = (recompiler.recompiled(before_run, before_shader),
                 recompiler.recompiled(after_run, after_shader))
    except ReportError as error:
        return Culprit(None, str(error))
    change = Attribution(recompiler, sides, (before_shader, after_shader), measure, _MOST_TRIALS)
    field, before, after = change.measure, change.old, change.new
    if measure_key(measure) == "loops":
        earlier = Counter(map(change.correspondence.forward.get, _loop_lines(before)))
        for line, count in Counter(_loop_lines(after)).most_common():
            if count > earlier[line]:
                return _named(line, f"{count - earlier[line]:+} loops", after.text(line))
    by_edits = change.is_edits_fault
    for each in change.lines if by_edits else sorted(change.lines,
                                                     key=lambda each: -each.change(field)):
        is_cause = by_edits and each.is_cause
        if (growth := each.effect if is_cause else each.change(field)) > 0:
            words = f"({each.edit}) " * is_cause + f"{growth:+} {field.replace('_', ' ')}"
            return _named(each.line, words, (after if each.after else before).text(each.line))
    return Culprit(None, f"no line has more {field.replace('_', ' ')} than before")


def lost_width_line(recompiler: Recompiler, before_run: Run, lost: Shader, after_run: Run,
                    later_name: Shader) -> Culprit:
    """Why a width is missing, with the edit behind it or else the line where demand peaks."""
    kept, width = stored.stage_shaders(after_run.shaders, later_name), stored.width_of(lost)
    if not kept:
        return Culprit(None, "the program no longer has that stage")
    earlier = next((each for each in stored.stage_shaders(before_run.shaders, lost)
                    if each[1] == kept[-1][1]), lost)
    try:
        sides = (recompiler.recompiled(before_run, earlier),
                 recompiler.recompiled(after_run, kept[-1]))
    except ReportError as error:
        return Culprit(None, str(error))
    change = Attribution(recompiler, sides, (earlier, kept[-1]), "instructions", _MOST_TRIALS,
                         width)
    if not (missing := change.new.missing.get(width)):
        return Culprit(None, f"genc gives no reason for SIMD{width}")
    if change.lines and (first := change.lines[0]).is_cause and change.is_edits_fault:
        return Culprit(first.line, f"{first.line} ({first.edit}): {missing.text}")
    line = (missing.peak or change.new.demand).line
    return Culprit(line, missing.text + f"; demand peaks at {line}" * bool(missing.peak))
