"""Applies `--fail-above` and budgets to a report, and prints why it fails."""
from __future__ import annotations

import sys
from typing import Iterable, Sequence

from reports.budgets.judge import Verdict, judge_budgets
from reports.budgets.read import Budget
from reports.comparison import Selection
from reports.gates import Gate, count_unmeasured, failed_gates, is_idle
from reports.gpus import Unpaired
from reports.notes import Note, counted
from reports.render.report import Report, Section
from reports.sources import warn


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


def apply_budgets(sections: Sequence[Section], unpaired: Sequence[Unpaired],
                  budgets: Sequence[Budget], selection: Selection) -> dict[str, Verdict]:
    """To the later runs of one pair of names. Returns the verdicts on GPUs that have no section."""
    later = {**{section.gpu: section.comparison.after for section in sections},
             **{each.gpu: each.run for each in unpaired if not each.earlier}}
    verdicts = judge_budgets(budgets, later, selection,
                             {section.gpu: section.comparison.before for section in sections})
    warn(text for verdict in verdicts.values() for text in verdict.warnings)
    for section in sections:
        verdict = verdicts.pop(section.gpu)
        section.failed_gates += [note for note in verdict.failures
                                 if note not in section.failed_gates]
        section.warnings += dict.fromkeys(verdict.warnings)
    return verdicts


def print_failed(title: str, failures: Iterable[Note]) -> None:
    where = f" ({title})" if title else ""
    for note in failures:
        print(f"FAILED{where}: " + "\n".join(note.lines(None)), file=sys.stderr)


def print_failures(report: Report, gated: bool) -> bool:
    """Returns whether the report ends in failure."""
    for section in report.sections:
        print_failed(section.title if report.has_titles else "", section.failed_gates)
    # As with programs: one that is new has no baseline, and one that has gone cannot be judged.
    faults = [f"FAILED: {each}" for each in report.unpaired if gated and each.earlier]
    faults += [f"WRONG: {counted(len(each.run.wrong), 'shader')} in '{each.run.name}'"
               for each in report.unpaired if each.run.wrong and not each.earlier]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults) or any(each.failed_gates or each.comparison.after.wrong
                               for each in report.sections)
