"""Applies `--fail-above` and budgets to a report, and prints why it fails."""
from __future__ import annotations

import dataclasses
import sys
from typing import Callable, Iterable, Sequence

from reports.budgets.judge import Verdict, judge_budgets
from reports.budgets.read import Budget
from reports.comparison import Comparison, Selection
from reports.explain.culprit import costliest_line, lost_width_line, most_grown_line
from reports.explain.recompile import Recompiler, is_from_genc
from reports.gates import Gate, GateNote, count_unmeasured, failed_gates, is_idle
from reports.gpus import Unpaired
from reports.model import Run, Shader
from reports.notes import Note, counted
from reports.render.report import Report, Section
from reports.sources import warn

# Finding a line takes a compilation or two, and a gate may fail in thousands of shaders.
_MOST_CAUSES = 10


def apply_gates(sections: Sequence[Section], gates: list[Gate]) -> None:
    """A GPU whose driver has no such measure is not held to it, so long as another is."""
    idle = [[gate for gate in gates if is_idle(each.comparison, gate)] for each in sections]
    for section, passed_over in zip(sections, idle):
        passed_over = [gate for gate in passed_over if not all(gate in each for each in idle)]
        section.failed_gates = failed_gates(section.comparison, gates, passed_over)
        gaps = [f"{section.title}, where no shader has {gate.measure}" for gate in passed_over]
        where = f" on {section.gpu}" if section.gpu else ""
        gaps += [f"{counted(count, 'shader')}{where} with no value of {gate.measure}"
                 for gate in gates if gate not in passed_over
                 and (count := count_unmeasured(section.comparison, gate))]
        texts = [f"--fail-above does not apply to {gap}" for gap in gaps]
        section.warnings += texts
        warn(texts)


def _under_later_names(comparison: Comparison) -> Run:
    """The earlier run. A shader that is renamed away from its budget must not count as deleted."""
    renamed = comparison.move.refiled
    return dataclasses.replace(comparison.before, shaders=[
        (renamed.get(path, path), stage, occurrence)
        for path, stage, occurrence in comparison.before.shaders])


def apply_budgets(sections: Sequence[Section], unpaired: Sequence[Unpaired],
                  budgets: Sequence[Budget], selection: Selection) -> dict[str, Verdict]:
    """To the later runs of one pair of names. Returns the verdicts on GPUs that have no section."""
    later = {**{section.gpu: section.comparison.after for section in sections},
             **{each.gpu: each.run for each in unpaired if not each.earlier}}
    verdicts = judge_budgets(budgets, later, selection,
                             {section.gpu: _under_later_names(section.comparison)
                              for section in sections})
    warn(text for verdict in verdicts.values() for text in verdict.warnings)
    for section in sections:
        verdict = verdicts.pop(section.gpu)
        section.failed_gates += [note for note in verdict.failures
                                 if note not in section.failed_gates]
        section.warnings += dict.fromkeys(verdict.warnings)
    return verdicts


def _cause(recompiler: Recompiler, note: GateNote, run: Run, shader: Shader,
           comparison: Comparison | None) -> str:
    if comparison and note.kind in ("fail_above", "lost") and is_from_genc(comparison.before):
        before = comparison.before
        earlier = next((each for each in before.shaders if comparison.move.shader(each) == shader),
                       shader)
        if note.kind == "lost":
            lost = lost_width_line(recompiler, before, earlier, run, shader)
            return lost.words if lost.line else ""
        grown = most_grown_line(recompiler, before, earlier, run, shader, note.measure)
        if grown.line:
            return grown.words
    if note.kind == "lost":
        return ""
    costliest = costliest_line(recompiler, run, shader, note.measure)
    return costliest.words if costliest.line else ""


def add_causes(recompiler: Callable[[], Recompiler], failures: Iterable[Note], run: Run,
               comparison: Comparison | None = None) -> None:
    """Names a source line under the worst shaders of each failure, where genc can tell one."""
    for note in failures if is_from_genc(run) else ():
        if isinstance(note, GateNote):
            note.causes.extend(_cause(recompiler(), note, run, shader, comparison)
                               for shader in note.shaders[:_MOST_CAUSES])


def print_failed(title: str, failures: Iterable[Note]) -> None:
    where = f" ({title})" if title else ""
    for note in failures:
        print(f"FAILED{where}: " + "\n".join(note.lines(None)), file=sys.stderr)


def print_failures(report: Report) -> bool:
    """Returns whether the report ends in failure."""
    for section in report.sections:
        print_failed(section.title if report.has_titles else "", section.failed_gates)
    for gpu, note in report.unpaired_failures:
        print_failed(gpu, [note])
    # As with programs: one that is new has no baseline, and one that has gone cannot be judged.
    faults = [f"FAILED: {each}" for each in report.unpaired if report.is_gated and each.earlier]
    faults += [f"WRONG: {counted(len(each.run.wrong), 'shader')} in '{each.run.name}'"
               for each in report.unpaired if each.run.wrong and not each.earlier]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults or report.unpaired_failures) or any(
        each.failed_gates or each.comparison.after.wrong for each in report.sections)
