"""Ranks the lines of a shader by their part in a change, with the edit that caused it first.

The lines whose cost changed need not be the cause: a new loop bound or macro costs nothing where it
is written. So an edit also answers for the functions that it calls, and for what goes away when the
shader is compiled without it.
"""
from __future__ import annotations

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Mapping, NamedTuple, Optional

from reports.explain.alignment import Edit, align, pair_files, pair_texts
from reports.explain.model import Annotated, Cost, Line, cost_field

# Lines that decide how much of the other code there is. Of too many edits, these are tried first.
_STEERING = re.compile(r"[\s}]*(?:#|(?:const|for|while|if|else|layout)\b)")

Key = tuple[Optional[Line], Optional[Line]]  # A line before and after.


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


class Trials(NamedTuple):
    undo: Callable[[FileEdit], Optional[Trial]]  # None if it does not compile.
    most: int

    def of(self, edits: list[FileEdit]) -> list[Trial | None]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.undo, edits[:self.most]))


def file_edits(before: Mapping[str, list[str]],
               after: Mapping[str, list[str]]) -> tuple[dict[Line, Line], list[FileEdit]]:
    """What became of each line of the files that both have, and the edits to them."""
    matches: dict[Line, Line] = {}
    edits = []
    for old, new in pair_texts(before, after).items():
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
        self.edited = {(self.of_after if is_new else self.of_before)(line): edit
                       for edit in self.edits for line, is_new in edit.lines()
                       if is_new or line not in self.forward}

    def of_before(self, line: Line) -> Key:
        return line, self.forward.get(line)

    def of_after(self, line: Line) -> Key:
        return self.backward.get(line), line


def _call_chains(shader: Annotated, key_of: Callable[[Line], Key]) -> list[tuple[Key, ...]]:
    """For each instruction, its line and those of the calls that lead to it."""
    return [tuple(map(key_of, (each.line, *each.callers))) for each in shader.code]


def _charged(shader: Annotated, field: str, key_of: Callable[[Line], Key],
             edited: Mapping[Key, FileEdit], other_chains: set[tuple[Key, ...]]) -> Counter[Key]:
    """Each edited line's own cost, with that of the code that it calls. An instruction goes to the
    innermost edit, unless that line has only gained or lost a caller."""
    charged = Counter({key_of(line): cost.of(field) for line, cost in shader.costs.items()})
    for each, chain in zip(shader.code, _call_chains(shader, key_of)):
        edits = [key for key in chain if key in edited]
        if edits:
            owner = next((key for key in edits if chain in other_chains or None in key), edits[-1])
            cost = {"instructions": 1, "cycles": each.cycles,
                    "weighted_cycles": each.cycles}.get(field, 0)
            charged[chain[0]] -= cost
            charged[owner] += cost
    return charged


def _deciding_line(edit: FileEdit, keys: list[Key], trials: Trials, sign: int) -> Key:
    """Of added lines that cost little where they stand: the one without which the most goes, or
    else the last that the shader needs."""
    added = sorted((key[1].number, key) for key in keys if key[1])
    if len(added) < 2:
        return keys[0]
    results = trials.of([edit._replace(edit=Edit((), (number,), number - 1))
                         for number, _ in added])
    return max((sign * trial.effect if trial else 0, not trial, at, key)
               for at, (trial, (_, key)) in enumerate(zip(results, added)))[-1]


def _effects(direct: dict[Key, int], edited: Mapping[Key, FileEdit], total: int,
             trials: Trials, steering: set[Key]) -> tuple[dict[Key, int], set[Key]]:
    """The effect of each edited line, and the lines that may have cost a width or made a spill."""
    sign = -1 if total < 0 else 1
    groups: dict[FileEdit, list[Key]] = {}
    for key in sorted(edited, key=lambda key: -sign * direct[key]):
        groups.setdefault(edited[key], []).append(key)
    effects, rest = dict(direct), total - sum(direct.values())

    def charge(edit: FileEdit, more: int) -> None:
        keys = groups[edit]
        is_elsewhere = sign * more > 0 and sign * sum(direct[key] for key in keys) <= 0
        if is_elsewhere:
            keys.insert(0, _deciding_line(edit, keys, trials, sign))
        effects[keys[0]] += more

    if len(groups) == 1:
        charge(next(iter(groups)), rest)
        return effects, set()
    costliest, others = list(groups)[:trials.most // 2], list(groups)[trials.most // 2:]
    tried = costliest + sorted(others, key=lambda edit: steering.isdisjoint(groups[edit]))
    results = dict(zip(tried, trials.of(tried)))
    beyond = {edit: sign * (trial.effect - sum(direct[key] for key in groups[edit]))
              for edit, trial in results.items() if trial}
    # Without an edit that only uses what another computes, both costs go. So an edit takes no more
    # than is left unexplained.
    rest = sign * rest - sum(min(each, 0) for each in beyond.values())
    for edit, more in beyond.items():
        charge(edit, sign * min(more, max(rest, 0)))
    if not any(trial and trial.cures for trial in results.values()):
        return effects, set()
    return effects, {groups[edit][0] for edit, trial in results.items() if (
        trial.cures if trial else sign * effects[groups[edit][0]] > 0)}


def _cancel_moves(effects: dict[Key, int], edited: Mapping[Key, FileEdit],
                  chains: set[tuple[Key, ...]]) -> None:
    """Code that moves into a function or out of one gains no cost: what its lines gain is set
    against what is lost at the call."""
    def is_beside(first: FileEdit, second: FileEdit) -> bool:
        return first.new_path == second.new_path and abs(
            first.edit.follows - second.edit.follows) <= 2

    calls = {(inner, call) for chain in chains for at, inner in enumerate(chain)
             for call in chain[at + 1:] if inner in edited and None in inner and call in edited}
    for inner, call in sorted(calls, key=lambda pair: (abs(effects[pair[0]]), str(pair))):
        for other in call, *(key for key in edited if key.count(None) == 1 and key.index(None) !=
                             inner.index(None) and is_beside(edited[key], edited[call])):
            if effects[inner] * effects[other] < 0:
                moved = min(effects[inner], -effects[other], key=abs)
                effects[inner] -= moved
                effects[other] += moved


def _causes(before: Annotated, after: Annotated, field: str, lines: Correspondence,
            trials: Trials, by_edits: int | None) -> dict[Key, int]:
    """The edited lines that caused the change, likeliest first, with their effects."""
    total = after.total.of(field) - before.total.of(field) if by_edits is None else by_edits
    sign, edited = -1 if total < 0 else 1, lines.edited
    if not edited or by_edits == 0:
        return {}
    old_chains = {*_call_chains(before, lines.of_before)}
    new_chains = {*_call_chains(after, lines.of_after)}
    old = _charged(before, field, lines.of_before, edited, new_chains)
    new = _charged(after, field, lines.of_after, edited, old_chains)
    steering = {key for key in edited for shader, line in zip((before, after), key)
                if line and _STEERING.match(shader.text(line))}
    effects, curing = _effects({key: new[key] - old[key] for key in edited}, edited, total,
                               trials, steering)
    _cancel_moves(effects, edited, old_chains | new_chains)
    causes = [key for key in edited if key in curing or sign * effects[key] > 0]
    if not causes and len({*edited.values()}) == 1:
        causes = [next(iter(edited))]
    return {key: effects[key] for key in sorted(
        causes, key=lambda key: (key not in curing, -sign * effects[key]))}


def changed_lines(before: Annotated, after: Annotated, measure: str, trials: Trials,
                  by_edits: int | None) -> list[LineChange]:
    """The edits that caused the change, then every other line whose cost changed. `by_edits` is
    the part of the change that the edits account for, if something else changed too."""
    field, lines = cost_field(measure), Correspondence(before, after)
    causes = _causes(before, after, field, lines, trials, by_edits)
    sign = -1 if after.total.of(field) < before.total.of(field) else 1

    def change_of(key: Key) -> LineChange:
        was, now = key
        line, kind = now or was, lines.edited[key].edit.kind if key in lines.edited else ""
        assert line
        return LineChange(line, was, now, before.costs.get(was, Cost()) if was else Cost(),
                          after.costs.get(now, Cost()) if now else Cost(),
                          "moved" if kind == "added" and was else kind, causes.get(key, 0),
                          key in causes)

    def size(each: LineChange) -> tuple[int, ...]:
        return (abs(each.change(field)), sign * each.change(field),
                abs(each.change("instructions")), abs(each.change("cycles")))

    keys = dict.fromkeys([*map(lines.of_after, after.costs), *map(lines.of_before, before.costs)])
    others = [change_of(key) for key in keys if key not in causes]
    return [*map(change_of, causes),
            *sorted((each for each in others if any(size(each))), key=size, reverse=True)]
