"""`--fail-above MEASURE=PERCENT`: finds the shaders that should fail a CI job."""
from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from reports.comparison import Comparison
from reports.measures import find_measure
from reports.model import ReportError
from reports.notes import Note, counted
from reports.render.numbers import format_shader_change


@dataclass(frozen=True)
class Gate:
    measure: str
    percent: str  # As typed, so that 10 -> 11 is exactly 10 and passes a limit of 10.


def _exceeding(comparison: Comparison, gate: Gate) -> Note:
    measure = find_measure(gate.measure, comparison.measures)
    if measure.direction == "none":
        raise ReportError(f"--fail-above: {measure.name} has no direction, so it cannot get worse")
    change = comparison.change(measure.key)
    if not change.count and not comparison.loops_changed and not comparison.newly_failing:
        raise ReportError(f"--fail-above: no shader has {measure.name} in both "
                          f"'{comparison.before.name}' and '{comparison.after.name}'")
    limit = Fraction(gate.percent) / 100
    items = []
    for row in reversed(change.hurt.rows):
        before, after = change.before[row], change.after[row]
        was, now = Fraction(repr(before)), Fraction(repr(after))
        if abs(now - was) <= limit * abs(was):
            break
        items.append(f"{comparison.names[row]}: {format_shader_change(before, after)}")
    return Note("fail_above", f"{measure.name} got worse by more than {gate.percent}% in "
                + counted(len(items), "shader"), items)


def failed_gates(comparison: Comparison, gates: list[Gate]) -> list[Note]:
    found = [_exceeding(comparison, gate) for gate in gates]
    if gates:
        # A program that stops compiling has no count that could get worse.
        paths = list(comparison.newly_failing)
        found.append(Note("newly_failing", f"{counted(len(paths), 'program')} newly failing",
                          paths))
    return [note for note in found if note.items]
