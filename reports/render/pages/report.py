"""`--format html`: the verdict and the faults first, then the largest changes, then the rest."""
from __future__ import annotations

import re
from dataclasses import dataclass
from html import escape
from typing import Iterator, NamedTuple, Sequence

from reports.changed_code import changed_measures
from reports.history import History
from reports.model import common_folder, shader_name
from reports.notes import Note, counted, notes
from reports.render.compile_time import slower_table, timed_sections
from reports.render.json_form import history_object
from reports.render.pages import explorer
from reports.render.pages.code import code_viewer
from reports.render.pages.document import data, document, markup_table, table
from reports.render.pages.verdict import ALARMING_NOTES, CHANGE_NOTES, alarms, verdict
from reports.render.report import (Block, Report, Section, application_table, blocks, cpu_time,
                                   history_table, summary_table)

_MOST_LISTED = 1000
_SCRIPTS = ("measure.js", "change_plots.js", "explorer.js", "source_view.js", "code_viewer.js",
            "report.js")


def _folder(report: Report) -> str:
    """What every name on the page begins with."""
    return common_folder(path for section in report.sections for path in (
        *section.comparison.before_programs, *section.comparison.after_programs,
        *section.comparison.deleted) if path)


def _subject(section: Section) -> str:
    before, after = (run.name.removesuffix(f"@{section.gpu}")
                     for run in (section.comparison.before, section.comparison.after))
    return f"{before} \u2192 {after}"


def _history(gpu: str, history: History) -> str:
    return (f'<section class="series"><h2>Totals of the {counted(history.shaders, "shader")} in '
            f'every run{escape(gpu and f" on {gpu}")}</h2><div class="plots"></div>'
            + data("series-data", history_object(history))
            + f'<details><summary>As a table</summary>{table(history_table(history), "runs")}'
            "</details></section>")


class _Results(NamedTuple):
    """All that GPUs must agree in to share a block, as HTML."""
    opening: str
    changes: str
    totals: str
    step: int | None  # Keeps other comparisons from sharing one.


@dataclass(frozen=True)
class _Page:
    report: Report
    folder: str

    def _short(self, item: str) -> str:
        """A command further on in the text needs its whole path, and keeps it."""
        return re.sub(rf"(^ *|: ){re.escape(self.folder)}", r"\1", item, count=2)

    def _note(self, note: Note, alarming: bool = False) -> str:
        items = "\n".join(self._short(line[4:]) for line in note.lines(_MOST_LISTED)[1:])
        if not items:
            return f"<p>{escape(note.text)}</p>"
        opening = ('<details class="alarm" open>' if alarming
                   else "<details open>" if note.kind in CHANGE_NOTES else "<details>")
        return (f'{opening}<summary>{escape(note.text)}</summary><pre class="list" tabindex="0">'
                f"{escape(items)}</pre></details>")

    def unpaired(self) -> Iterator[str]:
        """The GPUs that only one side has. They are in no block, yet can fail the command."""
        for each in self.report.unpaired:
            faults = [note for gpu, note in self.report.unpaired_failures if gpu == each.gpu]
            if each.run.wrong and not each.earlier:
                faults.insert(0, Note("wrong", f"WRONG: {counted(len(each.run.wrong), 'shader')}",
                                      list(map(shader_name, each.run.wrong))))
            if faults or each.earlier and self.report.is_gated:
                yield (f'<div class="verdict failed"><strong>FAILED</strong>'
                       f"<div>{escape(str(each))}.</div></div>")
                yield from (self._note(note, alarming=True) for note in faults)
            else:
                yield f'<p class="warning">{escape(str(each))}</p>'

    def _opening(self, section: Section) -> Iterator[str]:
        comparison, found = section.comparison, verdict(section)
        facts = [f"{len(comparison.affected)} of "
                 f"{counted(len(comparison.shaders), 'shared shader')} affected"]
        facts += ["Nothing is LOST"] * (not comparison.lost)
        if failing := len(comparison.after.failures):
            facts.append(f"{counted(failing, 'program')} did not compile")
        reasons = "".join(f"<li>{escape(reason)}</li>" for reason in found.reasons)
        yield (f'<div class="verdict {found.style}"><strong>{found.word}</strong><div>'
               f'<ul>{reasons}</ul><p class="faint">{". ".join(facts)}.</p></div></div>')
        yield from ('<div class="alarms">',
                    *(self._note(note, alarming=True) for note in alarms(section)), "</div>")
        yield from (f'<p class="warning">Warning: {escape(text)}</p>' for text in section.warnings)

    def _notes(self, section: Section) -> list[str]:
        comparison = section.comparison
        gained = list(map(shader_name, comparison.gained))
        found = [Note("gained", f"GAINED: {counted(len(gained), 'shader')}", gained),
                 *(note for note in notes(comparison) if note.kind not in ALARMING_NOTES)]
        return ['<div class="notes">', *(self._note(note) for note in found if note.items),
                "</div>"]

    def _changes(self, section: Section) -> Iterator[str]:
        comparison = section.comparison
        if comparison.affected:
            yield explorer.cards(comparison)
        if self._explores(section):
            yield explorer.SHADERS
            yield explorer.shader_data(comparison, self.folder, self.report.is_whole(section))

    def _explores(self, section: Section) -> bool:
        return (bool(explorer.shown(section.comparison)) and not self.report.view.summary_only
                and (self.report.is_whole(section) or bool(section.comparison.affected)))

    def _totals(self, section: Section) -> Iterator[str]:
        comparison, view = section.comparison, self.report.view
        if self._explores(section) and comparison.affected:
            yield explorer.PLOTS
        for title, cells, kind in (("Totals", summary_table(comparison, view), "summary"),
                                   ("Applications", application_table(comparison, view),
                                    "applications")):
            if cells[1:]:
                yield f"<h3>{title}</h3>" + table(cells, kind)
        if items := [f"{change.measure.name}: {change.measure.description}"
                     for change in comparison.changes if change.measure.description]:
            yield self._note(Note("descriptions", "What the driver says of its measures", items))

    def _compile_times(self, sections: Sequence[Section]) -> Iterator[str]:
        for time, (finding, *remarks) in timed_sections(sections):
            style = {"slower": "hurt", "faster": "helped"}.get(time.verdict, "")
            yield (f'<p class="time"><strong class="{style}">{escape(finding)}.</strong> '
                   f'<span class="faint">{escape(" ".join(remarks))}</span></p>')
            cells = [[self._short(name), *rest] for name, *rest in slower_table(time)]
            if cells[1:]:
                yield (f"<details{' open' * (time.verdict == 'slower')}><summary>What got slower"
                       f"</summary>{table(cells, 'slower')}</details>")

    def results(self, section: Section) -> _Results:
        return _Results("\n".join([*self._opening(section), *self._notes(section)]),
                        "\n".join(self._changes(section)), "\n".join(self._totals(section)),
                        None if section.gpu else section.step)

    def block(self, number: int, block: Block[_Results]) -> Iterator[str]:
        """GPUs with the same counts may still differ in their code and in their times."""
        def on(section: Section) -> str:
            return f" on {section.gpu}" if len(block.sections) > 1 else ""

        yield f'<section class="comparison" id="block-{number}">'
        if self.report.has_titles:
            yield f"<h2>{escape(block.title)}</h2>"
        yield from (block.body.opening, *self._compile_times(block.sections), block.body.changes)
        for section in block.sections:
            yield from code_viewer(section.comparison, section.code, self.folder, on(section))
        yield block.body.totals
        if times := [time + on(each) for each in block.sections
                     if (time := cpu_time(each.comparison))]:
            yield f'<p class="faint">CPU time (seconds): {escape("; ".join(times))}</p>'
        yield "</section>"


def _overview(found: Sequence[Block[_Results]]) -> str:
    """A row for each block, so that a fault in the last is seen without scrolling."""
    cells = [["Comparison", "Verdict", "Total", "Why"]]
    for number, block in enumerate(found):
        section = block.sections[0]
        each = verdict(section)
        reasons = each.reasons + [finding for time, (finding, *_) in timed_sections(block.sections)
                                  if time.verdict != "noise"]
        cells.append([f'<a href="#block-{number}">{escape(block.title)}</a>',
                      f'<strong class="word {each.style}">{each.word}</strong>',
                      "".join(f"{explorer.share_markup(change)} {escape(change.measure.name)}"
                              for change in changed_measures(section.comparison)[:1]),
                      escape("; ".join(reasons))])
    return markup_table(cells, "overview")


def render(report: Report) -> list[str]:
    page = _Page(report, _folder(report))
    # The whole of a series comes before its steps.
    found = sorted(blocks(report, page.results),
                   key=lambda block: not report.is_whole(block.sections[0]))
    wholes = sum(report.is_whole(block.sections[0]) for block in found)
    title = _subject(found[0].sections[0])
    if not report.is_series and report.sections[-1].step:
        title = counted(report.sections[-1].step + 1, "comparison")
    elif not report.has_titles and (report.is_series or "->" not in found[0].title):
        title = found[0].title or title
    place = f" &middot; names are within <code>{escape(page.folder)}</code>" if page.folder else ""
    parts = [f'<header><h1>{escape(title)}</h1><p class="faint">shaderstat{place}</p></header>',
             *page.unpaired()]
    if len(found) > 1:
        parts.append(_overview(found))
    for number, block in enumerate(found):
        parts += page.block(number, block)
        if number + 1 == wholes:
            parts += (_history(gpu, history) for gpu, history in report.histories.items())
    return document(f"shaderstat: {title}", parts, ["report.css", "code.css"], _SCRIPTS)
