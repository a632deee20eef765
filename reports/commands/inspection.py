"""The commands that look into stored runs: `show`, `diff`, `explain` and `rules`."""
from __future__ import annotations

import argparse
import functools
import os
import sys
from typing import Sequence

from reports import listings
from reports.commands.output import write_each
from reports.comparison import Comparison, Selection
from reports.gpus import Pair, pair_groups
from reports.model import ReportError, Run, shader_name, storable
from reports.names import matching, too_many
from reports.notes import counted, run_warnings
from reports.render import run_table
from reports.render.report import aligned
from reports.sources import Sources, warn

_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m"}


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
    return write_each(group.runs, functools.partial(_show_lines, arguments, sources))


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
    return write_each({pair.gpu: pair for pair in pairs},
                      functools.partial(_diff_lines, arguments, sources))


def explain(arguments: argparse.Namespace, sources: Sources) -> int:
    # Imported here, since every other command would start a tenth slower.
    from reports.explain.command import describe_pair, describe_run, split_names
    names, typed = split_names(sources, arguments.names)
    first, *later = map(sources.group, names)
    if not later:
        return write_each(first.runs, functools.partial(describe_run, arguments, sources, typed))
    pairs, unpaired = pair_groups(first, later[0], "")
    warn(map(str, unpaired))
    return write_each({pair.gpu: pair for pair in pairs},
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
    return write_each(by_gpu, functools.partial(_rules_lines, arguments, sources))
