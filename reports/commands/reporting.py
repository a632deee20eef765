"""The commands that judge runs: `compare`, `series`, `history` and `budgets`."""
from __future__ import annotations

import argparse
import functools
import importlib
import sys
from typing import Callable, Sequence

from reports.budgets.judge import judge_budgets
from reports.budgets.read import read_budgets
from reports.changed_code import changed_code, without_code
from reports.commands.output import write
from reports.comparison import Comparison, Selection, measures_of, stages_matching
from reports.database_history import run_names, timelines
from reports.explain.recompile import Recompiler
from reports.gating import add_causes, apply_budgets, apply_gates, print_failed, print_failures
from reports.gpus import Group, Pair, gpu_option, has_list, pair_groups
from reports.history import History, blame_wrong_once, history, run_title
from reports.model import ReportError, Run, shader_name, storable
from reports.notes import Note, counted, run_warnings, warnings
from reports.render.pages import history as history_page
from reports.render.report import Report, Section, View
from reports.sources import Sources, warn

# Each form of report, and the module whose `render` gives the pieces of its text.
FORMS = {"text": "text", "totals": "totals", "lines": "lines", "markdown": "markdown",
         "commit": "commit", "json": "json_form", "html": "pages.report"}
# Those that a line of any other output would spoil.
EXCLUSIVE_FORMS = ("commit", "json", "html")
# How many shaders have their code in a page: in all, and at least for each comparison.
_MOST_SHOWN, _FEWEST_SHOWN = 20, 4


def _pair_titles(sides: Sequence[tuple[Group, Group]], labels: list[str] | None) -> list[str]:
    if labels:
        if len(labels) != len(sides):
            raise ReportError(f"--labels names {len(labels)}, for {counted(len(sides), 'pair')}")
        return labels
    if has_list(sides[0]) and len(sides) == 1:
        return [""]
    pairs = [(before.runs[""], after.runs[""]) for before, after in sides
             if not has_list((before, after))]
    gpus = [gpu for before, after in pairs
            if (gpu := gpu_option(after)) and gpu == gpu_option(before)]
    if len(set(gpus)) == len(sides) > 1:
        return gpus
    return [f"{before.name} -> {after.name}" for before, after in sides]


def _recompiler(sources: Sources) -> Callable[[], Recompiler]:
    """Made on first use, since a report on files has no database."""
    return functools.cache(lambda: Recompiler(sources.database))


def _add_code(report: Report, recompiler: Callable[[], Recompiler]) -> None:
    wholes = sum(map(report.is_whole, report.sections))
    for section in report.sections:
        count = max(_MOST_SHOWN // wholes * report.is_whole(section), _FEWEST_SHOWN)
        section.code = without_code(section.comparison) or changed_code(
            recompiler(), section.comparison, section.failed_gates, count)
        if error := section.code.diff_error:
            section.warnings.append(f"the page has no diffs: {error}")
            warn(section.warnings[-1:])


def selection_of(arguments: argparse.Namespace) -> Selection:
    return Selection(arguments.measurements, arguments.stage, arguments.ignore_loops,
                     arguments.derive, arguments.higher_is_better)


def _compare_pairs(pairs: Sequence[Pair], selection: Selection) -> list[Comparison]:
    """Each GPU has its own driver's measures and units. A measure or a stage that the user names
    need only be some GPU's."""
    def runs(gpu: str | None) -> list[Run]:
        return [run for pair in pairs if gpu in (None, pair.gpu)
                for run in (pair.before, pair.after)]

    everywhere = measures_of(runs(None), selection)
    gpus = {pair.gpu for pair in pairs}
    if len(gpus) == 1:
        return [Comparison(pair.before, pair.after, selection, everywhere) for pair in pairs]
    if selection.stage:
        stages_matching(selection.stage, runs(None))
    measures = {gpu: measures_of(runs(gpu), selection, runs(None)) for gpu in gpus}
    return [Comparison(pair.before, pair.after, selection, measures[pair.gpu], among_gpus=True)
            for pair in pairs]


def _histories(sections: Sequence[Section], steps: int) -> dict[str, History]:
    """A GPU that some step lacks has none."""
    histories = {}
    for gpu in dict.fromkeys(section.gpu for section in sections):
        own = [each.comparison for each in sections if each.gpu == gpu and each.step < steps]
        whole = [each.comparison for each in sections if each.gpu == gpu and each.step == steps]
        blame_wrong_once(own)
        blame_wrong_once(whole)
        if len(own) == steps:
            histories[gpu] = history(own)
    return histories


def _report(arguments: argparse.Namespace, sources: Sources, sides: Sequence[tuple[Group, Group]],
            titles: Sequence[str], steps: int = 0) -> int:
    """The first `steps` of the sides form a series."""
    limits = read_budgets(arguments.budget, arguments.budgets)
    paired = [pair_groups(*both, title) for both, title in zip(sides, titles)]
    numbered = [(step, pair) for step, (pairs, _) in enumerate(paired) for pair in pairs]
    unpaired = [each for _, others in paired for each in others]
    comparisons = _compare_pairs([pair for _, pair in numbered], selection_of(arguments))
    sections = [Section(pair.title, each, warnings(each, arguments.options_may_differ), [],
                        gpu=pair.gpu, step=step)
                for (step, pair), each in zip(numbered, comparisons)]
    histories = _histories(sections, steps) if steps else {}
    warn([*(text for section in sections for text in section.warnings), *map(str, unpaired)])
    apply_gates(sections, arguments.fail_above)
    # A series is held to its budgets where it ends, since a later commit may mend an earlier.
    budgeted = range(len(sides))[-1 if steps else 0:] if limits else ()
    on_other_gpus = [each for step in budgeted for each in apply_budgets(
        [section for section in sections if section.step == step], paired[step][1], limits,
        selection_of(arguments)).items()]
    view = View(arguments.summary_only, arguments.changes_only, arguments.by_app, arguments.split)
    report = Report(sections, view, bool(steps), histories, unpaired, bool(arguments.fail_above),
                    [(gpu, note) for gpu, verdict in on_other_gpus for note in verdict.failures])
    recompiler = _recompiler(sources)
    for section in sections:
        add_causes(recompiler, section.failed_gates, section.comparison.after, section.comparison)
    if arguments.format == "html" and not arguments.summary_only:
        _add_code(report, recompiler)
    form = importlib.import_module(f"reports.render.{FORMS[arguments.format]}")
    write(*form.render(report), path=arguments.output)
    return int(print_failures(report))


def compare(arguments: argparse.Namespace, sources: Sources) -> int:
    if len(arguments.runs) % 2:
        raise ReportError("runs come in pairs, BEFORE AFTER; give none for the last two")
    if ("-", "-") in zip(arguments.runs[::2], arguments.runs[1::2]):
        raise ReportError("standard input can be only one side of a comparison")
    sources.check_output(arguments.output, [*arguments.runs, *map(str, arguments.budgets)])
    groups = list(map(sources.group, arguments.runs)) or sources.last(2)
    if not arguments.runs and sys.stderr.isatty():
        print(f"comparing '{groups[0].name}' with '{groups[1].name}'", file=sys.stderr)
    sides = list(zip(groups[::2], groups[1::2]))
    return _report(arguments, sources, sides, _pair_titles(sides, arguments.labels))


def series(arguments: argparse.Namespace, sources: Sources) -> int:
    if len(arguments.runs) < 2:
        raise ReportError("a series needs two runs or more")
    sources.check_output(arguments.output, [*arguments.runs, *map(str, arguments.budgets)])
    groups = list(map(sources.group, arguments.runs))
    sides = list(zip(groups, groups[1:]))
    titles = [run_title(next(iter(group.runs.values())), group.name) for group in groups[1:]]
    if len(groups) > 2:
        sides.append((groups[0], groups[-1]))
        titles.append(f"The whole series ({len(groups) - 1} steps)")
    return _report(arguments, sources, sides, titles, len(groups) - 1)


def database_history(arguments: argparse.Namespace, sources: Sources) -> int:
    if not arguments.output and sys.stdout.isatty():
        raise ReportError("the history is a web page; give -o FILE, such as -o history.html")
    sources.check_output(arguments.output, [])
    names = run_names(sources.database, arguments.runs, arguments.last)
    found = timelines(sources.database, names, arguments.measurements)
    write(*history_page.render(storable(sources.path.name), found), path=arguments.output)
    return 0


def budgets(arguments: argparse.Namespace, sources: Sources) -> int:
    limits = read_budgets(arguments.budget, arguments.budgets)
    if not limits:
        raise ReportError("give --budget MEASURE=LIMIT or --budgets FILE")
    runs = (sources.group(arguments.run) if arguments.run else sources.last(1)[0]).runs
    selection = Selection((), arguments.stage, False, arguments.derive, arguments.higher_is_better)
    if selection.stage:
        stages_matching(selection.stage, list(runs.values()))
    verdicts = judge_budgets(limits, runs, selection, {})
    for gpu, verdict in verdicts.items():
        warn([*run_warnings(runs[gpu]), *verdict.warnings])
        if wrong := list(map(shader_name, runs[gpu].wrong)):
            verdict.failures.append(Note("wrong", f"{counted(len(wrong), 'shader')} WRONG", wrong))
        add_causes(_recompiler(sources), verdict.failures, runs[gpu])
        print_failed(gpu, verdict.failures)
        outcome = "FAILED" if verdict.failures else "met" if verdict.judged else "none applied"
        write(f"budgets{f' on {gpu}' if gpu else ''}: {outcome}; "
              f"{counted(len(verdict.judged), 'shader')} judged\n")
    return int(any(verdict.failures for verdict in verdicts.values()))
