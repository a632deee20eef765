"""Ranks the lines of a shader by their part in a change, with the edit that caused it first.

The lines whose cost changed need not be the cause: a new loop bound or macro costs nothing where it
is written. So an edit also answers for the functions that it calls, and for what goes away when the
shader is compiled without it.
"""
from __future__ import annotations

import dataclasses
from collections import Counter
from dataclasses import dataclass
from typing import Callable, Mapping, NamedTuple, Optional

from reports.explain.alignment import Edit, align, pair_files
from reports.explain.model import Annotated, Cost, Line, cost_field

_MOST_TRIALS = 24


@dataclass(frozen=True)
class LineChange:
    line: Line  # As the later run has it, unless it was removed.
    before: Line | None
    after: Line | None
    old: Cost
    new: Cost
    edit: str = ""  # "edited", "added", "moved" or "removed".
    effect: int = 0  # Of an edit, on the whole shader, so far as that is known.
    is_cause: bool = False

    def change(self, measure: str) -> int:
        return self.new.of(measure) - self.old.of(measure)


class FileEdit(NamedTuple):
    old_path: str
    new_path: str
    edit: Edit

    def lines(self) -> list[tuple[Line, bool]]:
        """Each with whether it is of the later text."""
        return ([(Line(self.new_path, number), True) for number in self.edit.new]
                or [(Line(self.old_path, number), False) for number in self.edit.old])


class Trial(NamedTuple):
    """The later shader, compiled without one edit."""
    effect: int  # What the edit adds to the measure.
    cures: bool  # A width that was lost is back, or a new spill is gone.


Undo = Callable[[FileEdit], Optional[Trial]]  # None if it does not compile.


def file_edits(before: Mapping[str, list[str]],
               after: Mapping[str, list[str]]) -> tuple[dict[Line, Line], list[FileEdit]]:
    """What became of each line of the files that both have, and the edits to them."""
    matches: dict[Line, Line] = {}
    edits = []
    for old, new in pair_files(list(before), list(after)).items():
        alignment = align(before[old], after[new])
        matches.update((Line(old, first), Line(new, second))
                       for first, second in alignment.matches.items())
        edits += [FileEdit(old, new, edit) for edit in alignment.edits]
    return matches, edits


def _outline(shader: Annotated, path: str) -> dict[int, str]:
    """Stands in for the text of a file that a module does not hold: each line's opcodes."""
    opcodes: dict[int, list[str]] = {}
    for each in shader.code:
        if each.line.path == path and each.line.number:
            opcodes.setdefault(each.line.number, []).append(each.opcode)
    return {number: " ".join(sorted(opcodes[number])) for number in sorted(opcodes)}


def _match_without_text(before: Annotated, after: Annotated) -> dict[Line, Line]:
    """The numbers hold if the translation is the same. Otherwise they may have shifted."""
    old_paths, new_paths = ([path for path in dict.fromkeys(line.path for line in shader.notes)
                             if path not in shader.sources] for shader in (before, after))
    old_input, new_input = (shader.optimiser[shader.stage].steps[0] for shader in (before, after))
    matches = {}
    for old, new in pair_files(old_paths, new_paths).items():
        first, second = _outline(before, old), _outline(after, new)
        old_numbers, new_numbers = list(first), list(second)
        numbers = {old_numbers[left - 1]: new_numbers[right - 1] for left, right in
                   align(list(first.values()), list(second.values())).matches.items()}
        if old_input.text == new_input.text and first.keys() & second.keys():
            numbers = dict(zip(first, first))
        matches.update({Line(old, left): Line(new, right) for left, right in numbers.items()})
    return matches


class Correspondence:
    """Which line of one shader is which of the other."""

    def __init__(self, before: Annotated, after: Annotated) -> None:
        self.forward, self.edits = file_edits(before.sources, after.sources)
        self.forward.update(_match_without_text(before, after))
        self.forward[next(iter(before.notes))] = next(iter(after.notes))  # The driver's.
        self.backward = {new: old for old, new in self.forward.items()}

    def of_before(self, line: Line) -> tuple[Line | None, Line | None]:
        return line, self.forward.get(line)

    def of_after(self, line: Line) -> tuple[Line | None, Line | None]:
        return self.backward.get(line), line


Key = tuple[Optional[Line], Optional[Line]]  # A line before and after.


def _charged(shader: Annotated, field: str, key_of: Callable[[Line], Key],
             edited: Mapping[Key, FileEdit]) -> Counter[Key]:
    """Each edited line's own cost, with that of the unedited code that it calls."""
    charged = Counter({key_of(line): cost.of(field) for line, cost in shader.costs.items()
                       if key_of(line) in edited})
    for each in shader.code if edited else []:
        innermost = next(filter(edited.get, map(key_of, (each.line, *each.callers))), None)
        if innermost and innermost != key_of(each.line):
            charged[innermost] += {"instructions": 1, "cycles": each.cycles,
                                   "weighted_cycles": each.cycles}.get(field, 0)
    return charged


def _effects(direct: dict[Key, int], edited: Mapping[Key, FileEdit], total: int,
             undo: Undo | None, needs_cure: bool) -> tuple[dict[Key, int], set[Key]]:
    """The effect of each edited line, and the lines of the edits that may have caused a fault."""
    sign = -1 if total < 0 else 1
    groups: dict[FileEdit, list[Key]] = {}
    for key in sorted(edited, key=lambda key: -sign * direct[key]):
        groups.setdefault(edited[key], []).append(key)
    effects, rest = dict(direct), total - sum(direct.values())
    if len(groups) == 1:
        effects[next(iter(groups.values()))[0]] += rest
        return effects, set()
    is_clear = sign * rest < max((sign * each for each in direct.values()), default=1) / 4
    trials = {} if not undo or is_clear and not needs_cure else {
        edit: undo(edit) for edit in list(groups)[:_MOST_TRIALS]}
    for edit, trial in trials.items():
        if trial:
            beyond = trial.effect - sum(direct[key] for key in groups[edit])
            # An edit that only uses what another computes must not take that one's cost too.
            effects[groups[edit][0]] += sign * min(sign * beyond, max(sign * rest, 0))
    if not any(trial and trial.cures for trial in trials.values()):
        return effects, set()
    return effects, {groups[edit][0] for edit, trial in trials.items() if (
        trial.cures if trial else sign * effects[groups[edit][0]] > 0)}


def changed_lines(before: Annotated, after: Annotated, measure: str, undo: Undo | None = None,
                  needs_cure: bool = False, by_edits: int | None = None) -> list[LineChange]:
    """The edits that caused the change, then every other line whose cost changed.

    `needs_cure` says that a width was lost or a spill is new. `by_edits` is the part of the change
    that the source accounts for, if the compiler changed too."""
    field, lines = cost_field(measure), Correspondence(before, after)
    edited = {(lines.of_after if is_new else lines.of_before)(line): edit
              for edit in lines.edits for line, is_new in edit.lines()
              if is_new or line not in lines.forward}
    old, new = (_charged(before, field, lines.of_before, edited),
                _charged(after, field, lines.of_after, edited))
    total = after.total.of(field) - before.total.of(field)
    effects, curing = _effects({key: new[key] - old[key] for key in edited}, edited,
                               total if by_edits is None else by_edits, undo, needs_cure)
    sign, changes = -1 if total < 0 else 1, []
    is_sole = len(set(edited.values())) == 1 and by_edits is None and (
        before.code_hash != after.code_hash or needs_cure)
    for key in dict.fromkeys([*edited, *map(lines.of_after, after.costs),
                              *map(lines.of_before, before.costs)]):
        was, now = key
        line = now or was
        assert line
        change = LineChange(line, was, now, before.costs.get(was, Cost()) if was else Cost(),
                            after.costs.get(now, Cost()) if now else Cost())
        if key in edited:
            kind = edited[key].edit.kind
            is_cause = key in curing or sign * effects[key] > 0 and by_edits != 0
            change = dataclasses.replace(
                change, edit="moved" if kind == "added" and was else kind, effect=effects[key],
                is_cause=is_cause or is_sole and key == max(edited, key=lambda each: (
                    sign * effects[each], each[1] in after.costs)))
        if change.is_cause or any(map(change.change, (field, "instructions", "cycles"))):
            changes.append((key in curing, change))

    def rank(item: tuple[bool, LineChange]) -> tuple[int, ...]:
        cures, each = item
        return (cures, each.is_cause, sign * each.effect * each.is_cause,
                2 * abs(each.change(field)) + (sign * each.change(field) > 0),
                abs(each.change("instructions")), abs(each.change("cycles")))

    return [change for _, change in sorted(changes, key=rank, reverse=True)]
