"""What each command does, given its parsed arguments. All output is written from here."""
from __future__ import annotations

import argparse
import importlib
import os
import pathlib
import sys
from contextlib import ExitStack, closing
from typing import Iterable, Sequence

from reports import listings
from reports.comparison import Comparison, Selection, measures_of
from reports.database import Database
from reports.formats.export import to_csv, to_log
from reports.formats.read import read_files
from reports.gates import failed_gates
from reports.history import blame_wrong_once, history, run_title
from reports.model import ReportError, Run, shader_name, storable
from reports.notes import counted, run_warnings, warnings
from reports.overwrite import output_error
from reports.render import run_table
from reports.render.report import Report, Section, View, aligned

# Each form of report, and the module whose `render` gives the pieces of its text.
FORMS = {"text": "text", "totals": "totals", "lines": "lines", "markdown": "markdown",
         "json": "json_form", "html": "page"}
# Those that are one document, which a line of any other output would spoil.
DOCUMENT_FORMS = ("json", "html")
DEFAULT_DATABASE = pathlib.Path("shaderstat.db")
_DIFFS_IN_PAGE = 20
_COLOURS = {"-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m"}


def _warn(texts: Iterable[str]) -> None:
    for text in dict.fromkeys(texts):
        print(f"warning: {text}", file=sys.stderr)


def _write(*pieces: str, path: pathlib.Path | None = None) -> None:
    """Always UTF-8. A report can be 50 MB, and one x̄ would double its size as a single string."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        file.writelines(piece.encode(errors="surrogateescape") for piece in pieces)
        file.flush()


class Sources:
    """Finds runs by name or by file. The database is opened only when it is needed."""

    def __init__(self, path: pathlib.Path | None) -> None:
        self.path = path or DEFAULT_DATABASE
        self._database: Database | None = None
        self._loaded: dict[str, Run] = {}

    @property
    def database(self) -> Database:
        self._database = self._database or Database(self.path)
        return self._database

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _is_run(self, name: str) -> bool:
        if name != "-" and (not os.path.exists(name) or os.path.isdir(name)):
            if not self.path.exists():
                raise ReportError(f"'{name}' is not a file, and there is no database at "
                                  f"{self.path} in which it could be a run")
            return True
        try:
            stored = self.database.has_run(name)
        except ReportError:
            return False  # Comparing files needs no database, whatever state it is in.
        if stored:
            _warn([f"'{name}' is a run and a file; using the run (write ./{name} for the file)"])
        return stored

    def run(self, name: str) -> Run:
        if name not in self._loaded:
            self._loaded[name] = (self.database.load(name) if self._is_run(name)
                                  else read_files(name, [name]))
        return self._loaded[name]

    def last(self, count: int) -> list[Run]:
        return list(map(self.database.load, self.database.need_last(count)))

    def check_output(self, path: pathlib.Path | None, inputs: Sequence[str]) -> None:
        if path and (reason := output_error(str(path), str(self.path), inputs)):
            raise ReportError(reason)


def _gpu(run: Run) -> str | None:
    found = (line.rpartition("gpu=")[2] for line in run.options.splitlines() if "gpu=" in line)
    return next(found, None)


def _pair_titles(pairs: Sequence[tuple[Run, Run]], labels: list[str] | None) -> list[str]:
    if labels:
        if len(labels) != len(pairs):
            raise ReportError(f"--labels names {len(labels)}, for {counted(len(pairs), 'pair')}")
        return labels
    gpus = [gpu for before, after in pairs if (gpu := _gpu(after)) and gpu == _gpu(before)]
    if len(set(gpus)) == len(pairs) > 1:
        return gpus
    return [f"{before.name} -> {after.name}" for before, after in pairs]


def _add_diffs(sections: Sequence[Section], sources: Sources) -> None:
    for section in sections:
        comparison = section.comparison
        if comparison.before.corpus and comparison.after.corpus:
            try:
                section.diffs = listings.most_changed(sources.database, comparison,
                                                      max(_DIFFS_IN_PAGE // len(sections), 4))
            except ReportError as error:
                section.warnings.append(f"the page has no diffs: {error}")


def selection_of(arguments: argparse.Namespace) -> Selection:
    return Selection(arguments.measurements, arguments.stage, arguments.ignore_loops,
                     arguments.derive, arguments.higher_is_better)


def _report(arguments: argparse.Namespace, sources: Sources, pairs: Sequence[tuple[Run, Run]],
            titles: Sequence[str], steps: int = 0) -> int:
    """The first `steps` pairs form a series."""
    selection = selection_of(arguments)
    measures = measures_of([run for both in pairs for run in both], selection)
    comparisons = [Comparison(*both, selection, measures) for both in pairs]
    if steps:
        blame_wrong_once(comparisons[:steps])
        blame_wrong_once(comparisons[steps:])
    sections = [Section(title, each, warnings(each, arguments.options_may_differ), [])
                for title, each in zip(titles, comparisons)]
    if arguments.format == "html" and not arguments.summary_only:
        _add_diffs(sections, sources)
    _warn(text for section in sections for text in section.warnings)
    for section in sections:
        section.failed_gates = failed_gates(section.comparison, arguments.fail_above)
    view = View(arguments.summary_only, arguments.changes_only, arguments.by_app, arguments.split)
    report = Report(sections, view, history(comparisons[:steps]) if steps else None)
    form = importlib.import_module(f"reports.render.{FORMS[arguments.format]}")
    _write(*form.render(report), path=arguments.output)
    for section in sections:
        where = f" ({section.title})" if sections[1:] else ""
        for note in section.failed_gates:
            print(f"FAILED{where}: " + "\n".join(note.lines(None)), file=sys.stderr)
    return int(any(each.failed_gates or each.comparison.after.wrong for each in sections))


def compare(arguments: argparse.Namespace, sources: Sources) -> int:
    if len(arguments.runs) % 2:
        raise ReportError("runs come in pairs, BEFORE AFTER; give none for the last two")
    if ("-", "-") in zip(arguments.runs[::2], arguments.runs[1::2]):
        raise ReportError("standard input can be only one side of a comparison")
    sources.check_output(arguments.output, arguments.runs)
    runs = list(map(sources.run, arguments.runs)) or sources.last(2)
    if not arguments.runs and sys.stderr.isatty():
        print(f"comparing '{runs[0].name}' with '{runs[1].name}'", file=sys.stderr)
    pairs = list(zip(runs[::2], runs[1::2]))
    return _report(arguments, sources, pairs, _pair_titles(pairs, arguments.labels))


def series(arguments: argparse.Namespace, sources: Sources) -> int:
    if len(arguments.runs) < 2:
        raise ReportError("a series needs two runs or more")
    sources.check_output(arguments.output, arguments.runs)
    runs = list(map(sources.run, arguments.runs))
    pairs = list(zip(runs, runs[1:]))
    titles = list(map(run_title, runs[1:]))
    if len(runs) > 2:
        pairs.append((runs[0], runs[-1]))
        titles.append(f"The whole series ({len(runs) - 1} steps)")
    return _report(arguments, sources, pairs, titles, len(runs) - 1)


def import_files(arguments: argparse.Namespace, sources: Sources) -> int:
    name = arguments.name or pathlib.Path(arguments.files[0]).stem
    if name in ("", "-"):
        raise ReportError("give the run a name with --name")
    run = read_files(storable(name), arguments.files)
    _warn(run_warnings(run))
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
    run = sources.run(arguments.run) if arguments.run else sources.last(1)[0]
    _warn(run_warnings(run))
    form = arguments.format or ("csv" if output and output.suffix.lower() == ".csv" else "log")
    _write(to_csv(run) if form == "csv" else to_log(run), path=output)
    return 0


def _matching(names: Sequence[str], typed: str) -> list[int]:
    """The closest kind of match decides: the whole name, whole folders and words, any part."""
    return ([row for row, name in enumerate(names) if name == typed]
            or [row for row, name in enumerate(names) if f"/{name}".endswith(f"/{typed}")]
            or [row for row, name in enumerate(names) if f"/{typed} " in f"/{name} "]
            or [row for row, name in enumerate(names)
                if all(word in name for word in typed.split())])


def _find_row(comparison: Comparison, typed: str) -> int:
    names = comparison.names
    rows = _matching(names, typed)
    if not rows:
        raise ReportError(f"no shader that both runs have matches '{typed}'")
    if len(rows) > 1:
        raise ReportError(f"'{typed}' matches {len(rows)} shaders, such as:\n    "
                          + "\n    ".join(names[row] for row in rows[:10]))
    return rows[0]


def show(arguments: argparse.Namespace, sources: Sources) -> int:
    run = sources.database.load(arguments.run) if arguments.run else sources.last(1)[0]
    _warn(run_warnings(run))
    typed = storable(" ".join(arguments.shader))
    rows = _matching(list(map(shader_name, run.shaders)), typed)
    faults = run_table.faults(run)
    lines = [faults[row][1] for row in _matching([name for name, _ in faults], typed)]
    if typed and not rows and not lines:
        raise ReportError(f"no shader of the run '{run.name}' matches '{typed}'")
    if not (arguments.asm or arguments.ir):
        lines = [*run_table.heading(run), "", *run_table.table(run, rows), *lines]
    elif not typed:
        raise ReportError("--asm and --ir need the name of a shader, or a part of it")
    else:
        for shader in (run.shaders[row] for row in rows):
            lines += [f"== {shader_name(shader)}",
                      *listings.stored_lines(sources.database, run.name, shader, arguments.ir)]
    _write("\n".join(lines) + "\n")
    return 0


def diff(arguments: argparse.Namespace, sources: Sources) -> int:
    runs = [sources.database.load(name) for name in (arguments.before, arguments.after)]
    _warn(text for run in runs for text in run_warnings(run))
    for run in runs:
        run.wrong.clear()  # A report leaves these out, but their code is the most worth reading.
    comparison = Comparison(runs[0], runs[1], Selection(), {})
    row = _find_row(comparison, " ".join(arguments.shader))
    before, after = listings.listing_pair(sources.database, comparison, row, arguments.ir)
    hunks = listings.hunks(before, after, arguments.context, arguments.raw)
    name = comparison.names[row]
    if not hunks:
        _write(f"{name}: " + ("no difference\n" if before == after else
                              "only the numbering differs; --raw shows it\n"))
        return 0
    form = listings.side_by_side if arguments.side_by_side else listings.unified
    lines = [f"--- {runs[0].name}: {name}", f"+++ {runs[1].name}: {name}",
             *form(before, after, hunks)]
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and not arguments.side_by_side:
        lines = [f"{_COLOURS[line[0]]}{line}\x1b[m" if line[0] in _COLOURS else line
                 for line in lines]
    _write("\n".join(lines) + "\n")
    return 0


def rules(arguments: argparse.Namespace, sources: Sources) -> int:
    names = arguments.runs or sources.database.need_last(1)
    if len(names) > (1 if arguments.idle else 2):
        raise ReportError("give one run, or two without --idle")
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
    _write("".join(line + "\n" for line in lines))
    return 0
