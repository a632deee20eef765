"""What each command does, given its parsed arguments. All output is written from here."""
from __future__ import annotations

import argparse
import functools
import importlib
import os
import pathlib
import sys
from contextlib import ExitStack, closing
from typing import Callable, Mapping, Sequence, TypeVar

from reports import listings
from reports.budgets.judge import judge_budgets
from reports.budgets.read import read_budgets
from reports.changed_code import changed_code, without_code
from reports.comparison import Comparison, Selection, measures_of, stages_matching
from reports.database import Database
from reports.database_history import run_names, timelines
from reports.explain.recompile import Recompiler
from reports.formats.export import to_csv, to_log
from reports.formats.read import read_files
from reports.gating import add_causes, apply_budgets, apply_gates, print_failed, print_failures
from reports.gpus import Group, Pair, file_for, gpu_option, has_list, pair_groups
from reports.history import History, blame_wrong_once, history, run_title
from reports.model import ReportError, Run, shader_name, storable
from reports.names import matching, too_many
from reports.notes import Note, counted, run_warnings, warnings
from reports.render import run_table
from reports.render.pages import history as history_page
from reports.render.report import Report, Section, View, aligned, plain_heading, same_results
from reports.sources import Sources, warn

# Each form of report, and the module whose `render` gives the pieces of its text.
FORMS = {"text": "text", "totals": "totals", "lines": "lines", "markdown": "markdown",
         "commit": "commit", "json": "json_form", "html": "pages.report"}
# Those that a line of any other output would spoil.
EXCLUSIVE_FORMS = ("commit", "json", "html")
# How many shaders have their code in a page: in all, and at least for each comparison.
_MOST_SHOWN, _FEWEST_SHOWN = 20, 4
_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m"}

Subject = TypeVar("Subject")


def _write(*pieces: str, path: pathlib.Path | None = None) -> None:
    """Always UTF-8. A report can be 50 MB, and one x̄ would double its size as a single string."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        file.writelines(piece.encode(errors="surrogateescape") for piece in pieces)
        file.flush()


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
    _write(*form.render(report), path=arguments.output)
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
    _write(*history_page.render(storable(sources.path.name), found), path=arguments.output)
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
        _write(f"budgets{f' on {gpu}' if gpu else ''}: {outcome}; "
               f"{counted(len(verdict.judged), 'shader')} judged\n")
    return int(any(verdict.failures for verdict in verdicts.values()))


def import_files(arguments: argparse.Namespace, sources: Sources) -> int:
    name = arguments.name or pathlib.Path(arguments.files[0]).stem
    if name in ("", "-"):
        raise ReportError("give the run a name with --name")
    run = read_files(storable(name), arguments.files)
    warn(run_warnings(run))
    with closing(Database(sources.path, create=True)) as database:
        database.store(run, arguments.replace)
    _write(f"imported '{name}': {counted(len(run.shaders), 'shader')}, "
           f"{counted(len(run.measures), 'measure')}, "
           f"{counted(len(run.failures), 'failed program')}, "
           f"{counted(len(run.unread), 'unread line')}\n")
    return 0


def export(arguments: argparse.Namespace, sources: Sources) -> int:
    output = arguments.output
    sources.check_output(output, [arguments.run] if arguments.run else [])
    group = sources.group(arguments.run) if arguments.run else sources.last(1)[0]
    if has_list([group]) and (not output or str(output).startswith("/dev/")):
        raise ReportError(f"'{group.name}' has a run for each GPU; give -o FILE for a file each, "
                          "or name one of: " + ", ".join(run.name for run in group.runs.values()))
    form = arguments.format or ("csv" if output and output.suffix.lower() == ".csv" else "log")
    paths = {gpu: output and file_for(output, gpu) for gpu in group.runs}
    for path in paths.values():
        sources.check_output(path, [arguments.run] if arguments.run else [])
    for gpu, run in group.runs.items():
        warn(run_warnings(run))
        _write(to_csv(run) if form == "csv" else to_log(run), path=paths[gpu])
    return 0


def _write_each(subjects: Mapping[str, Subject], describe: Callable[[Subject], list[str]]) -> int:
    """Prints lines for a run, or for each GPU. A GPU that has nothing to show says why, since
    drivers differ in their stages and listings; it is an error only if none has anything."""
    blocks: dict[str, list[str]] = {}
    errors = []
    for gpu, subject in subjects.items():
        try:
            text = "".join(line + "\n" for line in describe(subject))
        except ReportError as error:
            errors.append(f"{gpu}: {error}" if gpu else str(error))
            text = f"{error}\n"
        blocks.setdefault(text, []).append(gpu)
    if len(errors) == len(subjects):
        raise ReportError("\n".join(errors))
    _write("\n".join("\n".join([*plain_heading(same_results(gpus)), text]) if gpus[0] else text
                     for text, gpus in blocks.items()))
    return 0


def _find_row(comparison: Comparison, typed: str) -> int:
    names = comparison.names
    rows = matching(names, typed)
    if not rows:
        raise ReportError(f"no shader that both runs have matches '{typed}'")
    if len(rows) > 1:
        raise too_many(typed, [names[row] for row in rows])
    return rows[0]


def _show_lines(arguments: argparse.Namespace, sources: Sources, run: Run) -> list[str]:
    warn(run_warnings(run))
    typed = storable(" ".join(arguments.shader))
    rows = matching(list(map(shader_name, run.shaders)), typed)
    faults = run_table.faults(run)
    lines = [faults[row][1] for row in matching([name for name, _ in faults], typed)]
    if typed and not rows and not lines:
        raise ReportError(f"no shader of the run '{run.name}' matches '{typed}'")
    if not (arguments.asm or arguments.ir):
        lines = [*run_table.heading(run), "", *run_table.table(run, rows), *lines]
    elif not typed:
        raise ReportError("--asm and --ir need the name of a shader, or a part of it")
    else:
        lines += listings.titled(sources.database, run.name, [run.shaders[row] for row in rows],
                                 arguments.ir)
    return lines


def show(arguments: argparse.Namespace, sources: Sources) -> int:
    group = sources.stored(arguments.run) if arguments.run else sources.last(1)[0]
    return _write_each(group.runs, functools.partial(_show_lines, arguments, sources))


def _diff_lines(arguments: argparse.Namespace, sources: Sources, pair: Pair) -> list[str]:
    runs = pair.before, pair.after
    warn(text for run in runs for text in run_warnings(run))
    for run in runs:
        run.wrong.clear()  # A report leaves these out, but their code is the most worth reading.
    comparison = Comparison(runs[0], runs[1], Selection(), {})
    row = _find_row(comparison, " ".join(arguments.shader))
    before, after = listings.listing_pair(sources.database, comparison, row, arguments.ir)
    hunks = listings.hunks(before, after, arguments.context, arguments.raw)
    name = comparison.names[row]
    if not hunks:
        return [f"{name}: " + ("no difference" if before == after else
                               "only the numbering differs; --raw shows it")]
    form = listings.side_by_side if arguments.side_by_side else listings.unified
    lines = [f"--- {arguments.before}: {name}", f"+++ {arguments.after}: {name}",
             *form(before, after, hunks)]
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and not arguments.side_by_side:
        lines = [f"{_COLOURS[line[0]]}{line}\x1b[m" if line[0] in _COLOURS else line
                 for line in lines]
    return lines


def diff(arguments: argparse.Namespace, sources: Sources) -> int:
    pairs, unpaired = pair_groups(sources.stored(arguments.before),
                                  sources.stored(arguments.after), "")
    warn(map(str, unpaired))
    return _write_each({pair.gpu: pair for pair in pairs},
                       functools.partial(_diff_lines, arguments, sources))


def explain(arguments: argparse.Namespace, sources: Sources) -> int:
    # Imported here, since every other command would start a tenth slower.
    from reports.explain.command import describe_pair, describe_run, split_names
    names, typed = split_names(sources, arguments.names)
    first, *later = map(sources.group, names)
    if not later:
        return _write_each(first.runs, functools.partial(describe_run, arguments, sources, typed))
    pairs, unpaired = pair_groups(first, later[0], "")
    warn(map(str, unpaired))
    return _write_each({pair.gpu: pair for pair in pairs},
                       functools.partial(describe_pair, arguments, sources, typed))


def _rules_lines(arguments: argparse.Namespace, sources: Sources,
                 names: Sequence[str]) -> list[str]:
    firings = list(map(sources.database.rule_firings, names))
    for name, counts in zip(names, firings):
        if not counts:
            raise ReportError(f"the run '{name}' has no counts of rule firings")
    first, last = firings[0], firings[-1]
    if arguments.idle:
        lines = [rule for rule, count in last.items() if not count]
    elif len(names) == 1:
        fired = sorted(filter(last.get, last), key=lambda rule: -last[rule])
        lines = aligned([["Rule", "Firings"], *([rule, str(last[rule])] for rule in fired)])
        lines.append(f"{len(fired)} of {counted(len(last), 'rule')} fired; --idle lists the rest")
    else:
        change = {rule: last.get(rule, 0) - first.get(rule, 0) for rule in sorted({*first, *last})}
        rows = [[rule, str(first.get(rule, "absent")), str(last.get(rule, "absent")),
                 f"{change[rule]:+}"]
                for rule in sorted(filter(change.get, change), key=lambda rule: -abs(change[rule]))]
        lines = aligned([["Rule", *names, "Change"], *rows]) if rows else [
            "Every rule fired as often as before."]
    return lines


def rules(arguments: argparse.Namespace, sources: Sources) -> int:
    names = arguments.runs or sources.database.need_last(1)
    if len(names) > (1 if arguments.idle else 2):
        raise ReportError("give one run, or two without --idle")
    stored = list(map(sources.stored_names, names))
    by_gpu = {gpu: [each.get(gpu, each.get("", f"{name}@{gpu}"))
                    for name, each in zip(names, stored)]
              for gpu in [gpu for each in stored for gpu in each if gpu] or [""]}
    return _write_each(by_gpu, functools.partial(_rules_lines, arguments, sources))
