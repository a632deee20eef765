"""`--fail-above MEASURE=PERCENT`: finds the reasons why a CI job should fail.

A gate passes only what it has judged. Each shader of the earlier run must have a value in the
later one that is within the limit, unless `-S` or `--only-changed` left it out on purpose, or
its author deleted it.
"""
from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Collection, Iterator, Sequence

from reports.change import Change
from reports.comparison import Comparison
from reports.model import ReportError, Shader, shader_name
from reports.notes import Note, counted
from reports.render.numbers import format_shader_change


@dataclass(frozen=True)
class Gate:
    measure: str
    percent: str  # As typed, so that 10 -> 11 is exactly 10 and passes a limit of 10.


@dataclass(frozen=True)
class GateNote(Note):
    """A failure whose items are shaders, the worst first, in which a cause can be looked for."""
    shaders: Sequence[Shader]
    measure: str
    causes: list[str] = field(default_factory=list)  # A source line for each of the first, or "".

    def lines(self, most: int | None) -> list[str]:
        heading, *items = super().lines(most)
        for at, cause in reversed(list(enumerate(self.causes[:most], 1))):
            items[at:at] = [f"        {cause}"] * bool(cause)
        return [heading, *items]


def _with_every_shader(comparison: Comparison) -> Comparison:
    """A report's figures leave out shaders whose loops changed or that were WRONG before."""
    if not (comparison.loops_changed or comparison.was_wrong):
        return comparison
    return Comparison(dataclasses.replace(comparison.before, wrong={}), comparison.after,
                      dataclasses.replace(comparison.selection, ignore_loops=True),
                      comparison.measures, comparison.among_gpus)


def is_idle(comparison: Comparison, gate: Gate) -> bool:
    """Whether the gate has nothing to judge on this GPU, though it may have on another."""
    return all(map(comparison.lacks, comparison.keys_meant(gate.measure)))


def count_unmeasured(comparison: Comparison, gate: Gate) -> int:
    """How many shaders have no such value in either run, as radeonsi's have no instructions."""
    columns = [comparison.column(later, key)
               for key in comparison.keys_meant(gate.measure) for later in (False, True)]
    return sum(values.count(None) == len(columns) for values in zip(*columns))


def _gated_change(comparison: Comparison, key: str) -> Change:
    measure = comparison.measures[key]
    if measure.direction == "none":
        raise ReportError(f"--fail-above: {measure.name} has no direction, so it cannot get worse")
    change = comparison.change(measure.key)
    # These explain why no shader is left, and each has a verdict of its own.
    explained = (comparison.newly_failing or comparison.after.wrong or comparison.unread
                 or any(shader[0] in comparison.after_programs for shader in comparison.lost)
                 or (comparison.left_out or comparison.not_reached or comparison.new
                     or comparison.deleted) and not comparison.shaders)
    if not change.count and not explained:
        raise ReportError(f"--fail-above: no shader has {measure.name} in both "
                          f"'{comparison.before.name}' and '{comparison.after.name}'")
    return change


def _judge(comparison: Comparison, gate: Gate, key: str) -> Iterator[Note]:
    change = _gated_change(comparison, key)
    limit = Fraction(gate.percent) / 100
    items, shaders = [], []
    for row in reversed(change.hurt.rows):
        before, after = change.before[row], change.after[row]
        was, now = Fraction(repr(before)), Fraction(repr(after))
        if abs(now - was) <= limit * abs(was):
            break
        items.append(f"{comparison.names[row]}: {format_shader_change(before, after)}")
        shaders.append(comparison.shaders[row])
    name = change.measure.name
    yield GateNote("fail_above", f"{name} got worse by more than {gate.percent}% in "
                   + counted(len(items), "shader"), items, shaders, key)
    yield Note("one_sided", f"{counted(len(change.one_sided), 'shader')} with a value of {name} "
               "in only one run", [comparison.names[row] for row in change.one_sided])


def _gone(comparison: Comparison) -> list[Note]:
    failing = list(comparison.newly_failing)
    lost = [shader for shader in comparison.lost
            if shader[0] in comparison.after_programs and shader[0] not in comparison.newly_failing]
    return [Note("newly_failing", f"{counted(len(failing), 'program')} newly failing", failing),
            GateNote("lost", f"{counted(len(lost), 'shader')} LOST", list(map(shader_name, lost)),
                     lost, "")]


def _unjudged(comparison: Comparison) -> Iterator[tuple[str, str, str, list[str]]]:
    """Whatever else has no pair of values that could be held to a limit."""
    before, after = comparison.before, comparison.after
    tried = comparison.after_programs
    absent = {shader[0] for shader in (*comparison.lost, *comparison.not_reached)} - tried
    yield "missing", "program", f"that '{after.name}' lacks", sorted(absent)
    if before.shard and before.shard != after.shard:
        # A program that is new has no baseline. One that lies in another shard has, elsewhere.
        absent = {shader[0] for shader in comparison.gained} - comparison.before_programs
        yield "missing", "program", f"outside the shard '{before.name}'", sorted(absent)
    yield "unfinished", "run", "unfinished", [
        run.name for run in (before, after) if not run.finished]
    yield "unread", "line", "that could not be read", [
        str(line) for run in (before, after) for line in run.unread
        if not line.shader or comparison.selects_stage(line.shader[1])]


def failed_gates(comparison: Comparison, gates: list[Gate],
                 idle: Collection[Gate] = ()) -> list[Note]:
    if not gates:
        return []
    comparison = _with_every_shader(comparison)
    found = [note for gate in gates if gate not in idle
             for key in comparison.keys_meant(gate.measure)
             for note in _judge(comparison, gate, key)]
    found += _gone(comparison)
    found += [Note(kind, f"{counted(len(items), noun)} {text}", items)
              for kind, noun, text, items in _unjudged(comparison)]
    return [note for note in found if note.items]
