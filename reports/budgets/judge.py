"""Holds runs to their budgets. As with `--fail-above`, only what has been judged passes."""
from __future__ import annotations

import dataclasses
import os
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Mapping, Sequence

from reports.budgets.read import Budget
from reports.comparison import Comparison, Selection, measures_of
from reports.gates import GateNote
from reports.globs import glob_matches
from reports.gpus import gpu_names
from reports.measures import Measure, find_measures
from reports.model import ReportError, Run, Shader, shader_name
from reports.notes import Note, counted
from reports.render.numbers import format_number
from reports.stages import stage_matches


@dataclass
class Verdict:
    """What the budgets say of one run."""
    failures: list[Note] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    judged: set[Shader] = field(default_factory=set)


def budget_measures(budget: Budget, typed: str, measures: Mapping[str, Measure]) -> list[Measure]:
    try:
        found = find_measures(typed, measures)
    except ReportError as error:
        raise ReportError(f"{budget.origin}: {error}") from None
    if found[0].direction == "none":
        raise ReportError(f"{budget.origin}: {found[0].name} has no direction, so it has no limit")
    return found


def _programs(budget: Budget, gpu: str, run: Run) -> set[str]:
    """A pattern may be written for the name in a report, or from the folder of the corpus or of
    its own file. A project's must mean the same wherever it is run, so only the last counts."""
    def chosen(program: str) -> bool:
        within = program.removeprefix(run.prefix)
        names = [] if budget.is_of_project and run.corpus else [program, within]
        if folder and run.corpus:
            path = os.path.join(run.corpus, within)
            names.append(path.removeprefix(folder) if path.startswith(folder) else within)
        return (any(glob_matches(budget.pattern, name) for name in names) and not any(
            glob_matches(exception, name) for exception in budget.exceptions for name in names))

    if budget.gpus and gpu_names(gpu, run).isdisjoint(budget.gpus):
        return set()
    folder = os.path.join(budget.file.resolve().parent, "") if budget.file else ""
    return set(filter(chosen, run.programs() | run.left_out))


class _RunJudge:
    def __init__(self, gpu: str, run: Run, selection: Selection, runs: Sequence[Run]) -> None:
        self.gpu, self.run = gpu, run
        self.verdict = Verdict()
        # A comparison with itself gives the columns, derived ones too.
        whole = dataclasses.replace(run, wrong={})
        self.values = Comparison(whole, whole, dataclasses.replace(selection, measures=()),
                                 measures_of([run], selection, runs), among_gpus=True)
        self.rows = {shader: row for row, shader in enumerate(self.values.shaders)}
        self.programs: set[str] = set()  # Those that some budget covers.

    def shaders(self, budget: Budget) -> tuple[list[Shader], bool]:
        """Those that the budget covers, and whether it covers a program that has none here."""
        programs = _programs(budget, self.gpu, self.run)
        self.programs |= programs
        return (_of_stage(budget, programs, self.run),
                not programs.isdisjoint({*self.run.failures, *self.run.left_out}))

    def hold(self, budget: Budget, typed: str, limit: Decimal, shaders: Sequence[Shader]) -> bool:
        """Returns whether the limit could be applied, or -S left nothing to apply it to."""
        rows = [self.rows[shader] for shader in shaders if shader in self.rows]
        measured: set[int] = set()
        for measure in budget_measures(budget, typed, self.values.measures):
            column = self.values.column(True, measure.key)
            values = {row: Decimal(repr(column[row])) for row in rows if column[row] is not None}
            measured.update(values)
            self._compare(budget, measure, limit, values)
        self.verdict.judged.update(self.values.shaders[row] for row in measured)
        if len(measured) < len(rows):
            self.verdict.warnings.append(
                f"{budget.origin}: the budget does not apply to "
                f"{counted(len(rows) - len(measured), 'shader')}"
                f"{f' on {self.gpu}' if self.gpu else ''} with no value of {typed}")
        return bool(measured or shaders and not rows)

    def _compare(self, budget: Budget, measure: Measure, limit: Decimal,
                 values: Mapping[int, Decimal]) -> None:
        sign, side, bound = (-1, "under", "minimum") if measure.direction == "higher" else (
            1, "over", "limit")
        worst = sorted((row for row, value in values.items() if sign * value > sign * limit),
                       key=lambda row: -sign * values[row])
        if worst:
            self.verdict.failures.append(GateNote(
                "budget", f"{measure.name} {side} the budget of {limit} ({budget.origin}) in "
                + counted(len(worst), "shader"),
                [f"{self.values.names[row]}: {format_number(float(values[row]), 6)} "
                 f"{measure.name}, {bound} {limit}" for row in worst],
                [self.values.shaders[row] for row in worst], measure.key))

    def finish(self) -> Verdict:
        run = self.run
        unjudged = (
            ("budget_failing", "program", "with a budget did not compile",
             sorted(self.programs & run.failures.keys())),
            ("unfinished", "run", "unfinished", [] if run.finished else [run.name]),
            ("unread", "line", "that could not be read", [
                str(line) for line in run.unread
                if not line.shader or self.values.selects_stage(line.shader[1])]))
        self.verdict.failures += [Note(kind, f"{counted(len(items), noun)} {text}", items)
                                  for kind, noun, text, items in unjudged if items]
        return self.verdict


def _of_stage(budget: Budget, programs: set[str], run: Run) -> list[Shader]:
    return [shader for shader in run.shaders if shader[0] in programs
            and (not budget.stage or stage_matches(budget.stage, shader[1]))]


def _no_match(budget: Budget, judges: Sequence[_RunJudge]) -> str:
    choice = " ".join([budget.pattern, *(f"except={each}" for each in budget.exceptions),
                       *(f"gpu={each}" for each in budget.gpus),
                       *[f"stage={budget.stage}"] * bool(budget.stage)])
    examples = [f"; one is called {shader_name(judge.run.shaders[0])}"
                for judge in judges if judge.run.shaders]
    known = {name for judge in judges for name in gpu_names(judge.gpu, judge.run)}
    if budget.gpus and known.isdisjoint(budget.gpus):
        examples = ["; no run is known to be for that GPU"]
    return f"{budget.origin}: '{choice}' matches no shader{''.join(examples[:1])}"


def _apply(budget: Budget, judges: Sequence[_RunJudge], earlier: Mapping[str, Run]) -> None:
    covered = [judge.shaders(budget) for judge in judges]
    excused = any(absent for _, absent in covered)
    if not any(shaders for shaders, _ in covered):
        text = _no_match(budget, judges)
        # A change that deletes a shader need not delete its budget too.
        if any(_of_stage(budget, _programs(budget, *each), each[1]) for each in earlier.items()):
            judges[0].verdict.warnings.append(f"{text.partition(';')[0]} any more")
        elif not excused and not any(judge.run.unread for judge in judges):
            raise ReportError(text)
        return
    for typed, limit in budget.limits:
        applied = [judge.hold(budget, typed, limit, shaders)
                   for judge, (shaders, _) in zip(judges, covered)]
        if not any(applied) and not excused:
            raise ReportError(f"{budget.origin}: no shader of '{budget.pattern}' has {typed}")


def judge_budgets(budgets: Sequence[Budget], runs: Mapping[str, Run], selection: Selection,
                  earlier: Mapping[str, Run]) -> dict[str, Verdict]:
    """The runs are by GPU. A budget need only apply to one of them."""
    judges = [_RunJudge(gpu, run, selection, list(runs.values())) for gpu, run in runs.items()]
    measured = {name for gpu, run in runs.items() if run.shaders for name in gpu_names(gpu, run)}
    for budget in budgets:
        # Only a GPU that has compiled nothing here could have a measure that these runs lack.
        if all(run.shaders for run in runs.values()) and budget.project_gpus <= measured:
            for typed, _ in budget.limits:
                budget_measures(budget, typed, judges[0].values.measures)
        # What the budget is for may lie in a part of the corpus that was not compiled.
        partial = any(run.shard or not run.finished or run.partial_project and budget.is_of_project
                      for run in runs.values())
        for each in (dataclasses.replace(budget, limits=(limit,)) for limit in budget.limits):
            try:
                _apply(each, judges, earlier)
            except ReportError as error:
                if not partial:
                    raise
                judges[0].verdict.warnings.append(f"not applied to this partial run: {error}")
    return {judge.gpu: judge.finish() for judge in judges}
