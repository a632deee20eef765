"""Compares two runs. Each shader ends up counted, LOST, GAINED, or in a list that says why not."""
from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass
from typing import Collection, Sequence

from reports.change import Change
from reports.derive import evaluate, parse_expression, without_rounding_noise
from reports.measures import (CODE_HASH, SOURCE_HASH, Measure, describe, find_measure,
                              find_measures, measure_key)
from reports.model import (Column, Failure, Labels, ReportError, Run, Shader, is_from,
                           shader_name)
from reports.pairing import applications, pair, pick
from reports.stages import stage_matches

_CODE_HASHES = (CODE_HASH, "hash")


@dataclass(frozen=True)
class Selection:
    """What the user asked to have compared."""
    measures: Sequence[str] = ()
    stage: str | None = None
    ignore_loops: bool = False
    derived: Sequence[tuple[str, str]] = ()
    higher_is_better: Sequence[str] = ()


def measures_of(runs: Sequence[Run], selection: Selection,
                others: Sequence[Run] = ()) -> dict[str, Measure]:
    """Every measure that some run has, and then the derived ones, by key. Those that only the
    `others` have are there so that the user may name them."""
    measures: dict[str, Measure] = {}
    for run in (*runs, *others):
        keys = list(map(measure_key, run.measures))
        for key, name in zip(keys, run.measures):
            measure = dataclasses.replace(describe(name, keys), **run.stated.get(key, {}))
            measures.setdefault(key, measure)
    for name, expression in selection.derived:
        if measure_key(name) in measures:
            raise ReportError(f"--derive: there is already a measure called '{name}'")
        parse_expression(expression, measures)
        measures[measure_key(name)] = Measure(name, "lower", "")
    for name in selection.higher_is_better:
        measure = find_measure(name, measures)
        measures[measure.key] = dataclasses.replace(measure, direction="higher")
    return measures


def stages_matching(typed: str, runs: Sequence[Run]) -> set[str]:
    stages = {shader[1] for run in runs for shader in run.shaders}
    matching = {stage for stage in stages if stage_matches(typed, stage)}
    if not matching:
        raise ReportError(f"no shader has the stage '{typed}'; the stages are: "
                          + ", ".join(sorted(stages)))
    return matching


def _hashes(run: Run, names: Collection[str]) -> Labels | None:
    return next((column for name, column in run.labels.items() if name.lower() in names), None)


def code_hashes(run: Run) -> dict[Shader, str | None]:
    """Has every shader of the run, with None where its code is not known."""
    return dict(zip(run.shaders, _hashes(run, _CODE_HASHES) or [None] * len(run.shaders)))


def _same_hash(one: str, other: str) -> bool:
    """Drivers write one hash with or without `0x` and leading zeros."""
    return one.lower().lstrip("0x") == other.lower().lstrip("0x")


class Comparison:
    def __init__(self, before: Run, after: Run, selection: Selection,
                 measures: dict[str, Measure], among_gpus: bool = False) -> None:
        """`measures` is from `measures_of`, and may cover more runs than these two. Among other
        GPUs, these runs may lack the measures and the stage that are selected."""
        self.before, self.after, self.selection = before, after, selection
        self.measures, self.among_gpus = measures, among_gpus
        # The runs are of two versions of the shaders, so that programs come and go on purpose.
        self.of_shaders = bool(before.shaders_of and after.shaders_of)
        self.pairing = pair(before, after)
        self.move = self.pairing.move
        self.share_nothing = not self.pairing.shaders
        self.wrong = dict(sorted(after.wrong.items()))
        self.was_wrong = sorted(set(map(self.move.shader, before.wrong)) - set(after.wrong))
        self.still_wrong: list[Shader] = []  # See `discount_wrong`.
        if selection.stage and among_gpus:
            stages = {shader[1] for run in (before, after) for shader in run.shaders}
            self._keep_stages(set(filter(self.selects_stage, stages)))
        elif selection.stage:
            self._keep_stages(stages_matching(selection.stage, (before, after)))
        if untrusted := {*self.wrong, *self.was_wrong}:
            self.pairing.keep([shader not in untrusted for shader in self.pairing.shaders])
        self.shaders = self.pairing.shaders
        self._sort_out_unpaired()

        self._columns: dict[tuple[bool, str], Column] = {}
        self._changes: dict[str, Change] = {}
        self.loops_changed: list[int] = []
        # A loop that a shader's author adds or removes is a part of the cost, not a trade.
        if "loops" in measures and not selection.ignore_loops and not self.of_shaders:
            self.loops_changed = self.change("loops").changed
        self.changes = [self.change(key) for key in self._selected_keys()
                        if not self.lacks(key)]
        # What the user named, and only other GPUs have.
        self.lacking = [typed for typed in selection.measures
                        if all(map(self.lacks, self.keys_meant(typed)))]
        if (selection.stage and among_gpus and not self.share_nothing and not any(
                self.selects_stage(shader[1]) for shader in (*before.shaders, *after.shaders))):
            self.lacking = [f"the stage {selection.stage}"]

    def has(self, *keys: str) -> bool:
        """Whether these runs have all the measures, which can tell their driver."""
        return set(keys) <= {*map(measure_key, (*self.before.measures, *self.after.measures))}

    def _has_values(self, key: str) -> bool:
        return any(value is not None
                   for later in (False, True) for value in self.column(later, key))

    def lacks(self, key: str) -> bool:
        """Whether a measure is left to the other GPUs, as no selected shader has it here."""
        return self.among_gpus and not self.share_nothing and not self._has_values(key)

    def keys_meant(self, typed: str) -> list[str]:
        """Several if a GPU's OpenGL and Vulkan drivers each have their name for the measure."""
        keys = [measure.key for measure in find_measures(typed, self.measures)]
        return list(filter(self._has_values, keys)) or keys[:1]

    def discount_wrong(self, known: Collection[Shader]) -> None:
        """Keeps a step of a series from being blamed for shaders that were WRONG before it."""
        self.still_wrong = [shader for shader in self.wrong if shader in known]
        self.wrong = {shader: text for shader, text in self.wrong.items() if shader not in known}

    def selects_stage(self, stage: str) -> bool:
        return not self.selection.stage or stage_matches(self.selection.stage, stage)

    def _keep_stages(self, stages: set[str]) -> None:
        pairing = self.pairing
        pairing.keep([shader[1] in stages for shader in pairing.shaders])
        pairing.only_before = [shader for shader in pairing.only_before if shader[1] in stages]
        pairing.only_after = [shader for shader in pairing.only_after if shader[1] in stages]

    def _sort_out_unpaired(self) -> None:
        """A shader is not LOST or GAINED just because its line is damaged, or because the other
        run was interrupted or was never asked to compile it."""
        before, after, move = self.before, self.after, self.move
        unread = {move.shader(line.shader) for line in before.unread if line.shader}
        unread.update(line.shader for line in after.unread if line.shader)
        self.unread = sorted(unread)
        self.before_programs = set(map(move.path, before.programs()))
        self.after_programs = after.programs()
        self.before_left_out = set(map(move.path, before.left_out))
        self.left_out: list[Shader] = []
        self.not_reached: list[Shader] = []
        self.lost: list[Shader] = []
        self.gained: list[Shader] = []
        self.deleted_shaders: list[Shader] = []
        self.new_shaders: list[Shader] = []
        for shaders, other, tried, passed_over, result, intended in (
                (self.pairing.only_before, after, self.after_programs, after.left_out, self.lost,
                 self.deleted_shaders),
                (self.pairing.only_after, before, self.before_programs, self.before_left_out,
                 self.gained, self.new_shaders)):
            for shader in sorted(set(shaders) - unread, key=shader_name):
                if shader[0] in tried:
                    result.append(shader)
                elif is_from(shader[0], passed_over):
                    self.left_out.append(shader)
                elif not other.finished:
                    self.not_reached.append(shader)
                else:
                    (intended if self.of_shaders else result).append(shader)
        self.new = sorted((self.after_programs - self.before_programs).union(move.refiled.values())
                          if self.of_shaders and before.finished else ())
        self.deleted = sorted((self.before_programs - self.after_programs).union(move.refiled)
                              if self.of_shaders and after.finished else ())
        self.gained = [shader for shader in self.gained if shader not in self.wrong]
        failed = set(map(move.path, before.failures))
        self.newly_failing: dict[str, Failure] = {
            path: failure for path, failure in sorted(after.failures.items())
            if path not in failed and (path in self.before_programs or self.of_shaders)}
        self.still_failing = sorted(set(after.failures) - set(self.newly_failing))
        self.no_longer_failing = sorted(
            (failed & self.after_programs).difference(after.failures))

    def _selected_keys(self) -> list[str]:
        derived = [measure_key(name) for name, _ in self.selection.derived]
        if self.selection.measures:
            named = [key for typed in self.selection.measures for key in self.keys_meant(typed)]
            return list(dict.fromkeys(named + derived))
        present = {*map(measure_key, (*self.before.measures, *self.after.measures)), *derived}
        return [key for key, measure in self.measures.items()
                if measure.direction != "none" and key in present]

    def column(self, later: bool, key: str) -> Column:
        """A measure's values in one of the runs, in the order of `shaders`."""
        if (later, key) not in self._columns:
            self._columns[later, key] = self._make_column(later, key)
        return self._columns[later, key]

    def _make_column(self, later: bool, key: str) -> Column:
        for name, text in self.selection.derived:
            if measure_key(name) == key:
                earlier = list(self.measures.items())[:list(self.measures).index(key)]
                return without_rounding_noise(evaluate(
                    parse_expression(text, dict(earlier)), functools.partial(self.column, later),
                    len(self.shaders)))
        run = self.after if later else self.before
        rows = self.pairing.after_rows if later else self.pairing.before_rows
        for name, values in run.measures.items():
            if measure_key(name) == key:
                whole = self.pairing.in_step and len(rows) == len(values)
                return values if whole else pick(values, rows)
        return [None] * len(rows)

    def change(self, key: str) -> Change:
        """Also of a measure that was not selected."""
        if key not in self._changes:
            # Unrolling trades one measure for another, so the figures would mislead.
            left_out = () if key == "loops" else self.loops_changed
            self._changes[key] = Change(self.measures[key], self.column(False, key),
                                        self.column(True, key), left_out)
        return self._changes[key]

    @functools.cached_property
    def names(self) -> list[str]:
        return list(map(shader_name, self.shaders))

    @functools.cached_property
    def affected(self) -> list[int]:
        """The rows in which some selected measure changed."""
        return sorted(set().union(*(change.changed for change in self.changes)))

    @functools.cached_property
    def applications(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        every = [*self.shaders, *self.lost, *self.gained, *self.wrong]
        for row, name in zip(range(len(self.shaders)), applications(every)):
            rows.setdefault(name, []).append(row)
        return dict(sorted(rows.items()))

    def _hash_changed(self, names: Collection[str], rows: list[int] | None = None) -> list[int]:
        before, after = _hashes(self.before, names), _hashes(self.after, names)
        if before is None or after is None or before == after and self.pairing.in_step:
            return []
        before_rows, after_rows = self.pairing.before_rows, self.pairing.after_rows
        return [row for row in (range(len(self.shaders)) if rows is None else rows)
                if (was := before[before_rows[row]]) != (now := after[after_rows[row]])
                and was and now and not _same_hash(was, now)]

    @functools.cached_property
    def source_changed(self) -> list[str]:
        return sorted({self.shaders[row][0] for row in self._hash_changed([SOURCE_HASH])})

    @functools.cached_property
    def code_changed(self) -> list[int]:
        return self._hash_changed(_CODE_HASHES)

    @functools.cached_property
    def only_code_changed(self) -> list[int]:
        """The rows whose code differs though no count does, selected or not."""
        if _hashes(self.before, _CODE_HASHES) is None:
            return []
        rows = list(range(len(self.shaders)))
        for key, measure in self.measures.items():
            if rows and measure.direction != "none":
                before, after = self.column(False, key), self.column(True, key)
                rows = [row for row in rows if before[row] == after[row]
                        or before[row] is None or after[row] is None]
        return self._hash_changed(_CODE_HASHES, rows)
