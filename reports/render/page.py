"""`--format html`: one file with everything in it. Tables are written here; page.js draws plots."""
from __future__ import annotations

import json
import pathlib
from html import escape
from typing import Iterator, Sequence

from reports.model import shader_name
from reports.notes import Note, counted, notes
from reports.render.json_form import history_object
from reports.render.report import (Report, Section, Table, View, application_table, blocks,
                                   cpu_time, history_table, summary_table, totalled_changes,
                                   wrong_note)

_FOLDER = pathlib.Path(__file__).parent
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_MOST_LISTED = 1000
_MOST_DIFF_LINES = 2000
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "faint"}

_EXPLORER = """<div class="explorer">
<h3>Plots</h3>
<label>Measure <select class="measure"></select></label>
<div class="plots">
<figure><canvas class="scatter" role="img" aria-label="Before against after"></canvas>
<figcaption>Before (across) against after (up), on logarithmic scales</figcaption></figure>
<figure><canvas class="histogram" role="img" aria-label="Histogram of changes"></canvas>
<figcaption>Affected shaders, by relative change</figcaption></figure>
</div>
<p class="pointed faint">Point at a shader to see its name; click to find it in the table.</p>
<h3>Shaders</h3>
<input class="filter" type="search" placeholder="Filter by name" aria-label="Filter by name">
<select class="effect" aria-label="Which shaders">
<option value="affected">changed in any measure</option>
<option value="helped">helped in this measure</option>
<option value="hurt">HURT in this measure</option><option value="all">all</option></select>
<button class="previous">Previous</button> <button class="next">Next</button>
<span class="count faint"></span>
<div class="scroll"><table class="shaders"><thead></thead><tbody></tbody></table></div>
</div>"""


def _table(table: Table, kind: str) -> str:
    rows = ["<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(table)], table)]
    return (f'<div class="scroll"><table class="{kind}"><thead>{rows[0]}</thead><tbody>'
            + "\n".join(rows[1:]) + "</tbody></table></div>")


def _note(note: Note, alarming: bool = False) -> str:
    items = "\n".join(line[4:] for line in note.lines(_MOST_LISTED)[1:])
    if not items:
        return f"<p>{escape(note.text)}</p>"
    opening = '<details class="alarm" open>' if alarming else "<details>"
    return f"{opening}<summary>{escape(note.text)}</summary><pre>{escape(items)}</pre></details>"


def _diff(name: str, lines: Sequence[str]) -> str:
    shown = [f'<span class="{_DIFF_CLASSES.get(line[0], "")}">{escape(line)}</span>'
             for line in lines[:_MOST_DIFF_LINES]]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown)} more lines; see `shaderstat diff`")
    text = "\n".join(shown) or "Only register numbers differ."
    return f'<details class="diff"><summary>{escape(name)}</summary><pre>{text}</pre></details>'


def _data(name: str, value: object) -> str:
    # With no `<` in it, nothing in a shader's name can end the element.
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" class="{name}">{text}</script>'


def _shader_data(section: Section, everything: bool) -> str:
    """`after` is sparse, since most patches leave most shaders alone."""
    comparison = section.comparison
    rows = range(len(comparison.shaders)) if everything else comparison.affected
    place = {row: index for index, row in enumerate(rows)}
    return _data("shader-data", {
        "names": [comparison.names[row] for row in rows],
        "measures": [{
            "name": change.measure.name, "direction": change.measure.direction,
            "before": [change.before[row] if change.counted[row] else None for row in rows],
            "changed": [place[row] for row in change.changed],
            "after": [change.after[row] for row in change.changed],
        } for change in totalled_changes(comparison, View())]})


def _glossary(section: Section) -> Iterator[str]:
    items = [f"{change.measure.name}: {change.measure.description}"
             for change in section.comparison.changes if change.measure.description]
    if items:
        yield _note(Note("descriptions", "What the driver says of its measures", items))


def _results(section: Section, view: View, everything: bool, time: str | None) -> Iterator[str]:
    comparison = section.comparison
    if comparison.wrong:
        yield _note(wrong_note(comparison), alarming=True)
    yield from (_note(note, alarming=True) for note in section.failed_gates)
    yield from (f'<p class="warning">Warning: {escape(text)}</p>' for text in section.warnings)
    yield (f"<p>{counted(len(comparison.shaders), 'shared shader')}, {len(comparison.affected)} "
           f"affected. LOST: {len(comparison.lost)}. GAINED: {len(comparison.gained)}."
           + (f" CPU time (seconds): {escape(time)}." if time else "") + "</p>")
    yield _table(summary_table(comparison, view), "summary")
    yield from _glossary(section)
    for word, shaders in (("LOST", comparison.lost), ("GAINED", comparison.gained)):
        if shaders:
            yield _note(Note(word, f"{word}: {len(shaders)}", list(map(shader_name, shaders))))
    yield from map(_note, notes(comparison))
    if totalled_changes(comparison, View()) and not view.summary_only:
        yield _EXPLORER + _shader_data(section, everything)
    yield "<h3>Applications</h3>" + _table(application_table(comparison, view), "applications")


def _title(section: Section) -> str:
    before, after = (run.name.removesuffix(f"@{section.gpu}")
                     for run in (section.comparison.before, section.comparison.after))
    return section.subject or f"{before} -> {after}"


def _block(title: str, sections: Sequence[Section], view: View, everything: bool) -> Iterator[str]:
    """GPUs with the same counts may still differ in their code and in their times."""
    def on(section: Section) -> str:
        return f" on {section.gpu}" if len(sections) > 1 else ""

    times = [time + on(each) for each in sections if (time := cpu_time(each.comparison))]
    yield f'<section class="comparison"><h2>{escape(title)}</h2>'
    yield from _results(sections[0], view, everything, "; ".join(times))
    for section in sections:
        if section.diffs:
            yield f"<h3>The most changed shaders{escape(on(section))}</h3>"
            yield from (_diff(name, lines) for name, lines in section.diffs)
    yield "</section>"


def render(report: Report) -> list[str]:
    def is_whole(section: Section) -> bool:
        # A step of a series holds only its affected shaders, or the file would be huge.
        return not report.is_series or section.step == report.sections[-1].step

    def result(section: Section) -> object:
        """Only the GPUs of a list share a block."""
        return list(_results(section, report.view, is_whole(section), None)) if section.gpu \
            else section.step

    parts = [f'<p class="warning">{escape(str(each))}</p>' for each in report.unpaired]
    for gpu, history in report.histories.items():
        parts += [f"<section><h2>Totals of the {counted(history.shaders, 'shader')} in every run"
                  f'{escape(gpu and f" on {gpu}")}</h2><div class="plots history"></div>',
                  _data("history-data", history_object(history)),
                  _table(history_table(history), "runs"), "</section>"]
    for block in blocks(report, result):
        parts += _block(block.title, block.sections, report.view, is_whole(block.sections[0]))
    style, script = ((_FOLDER / name).read_text(encoding="utf-8")
                     for name in ("page.css", "page.js"))
    body = "\n".join(parts)
    return [f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>shaderstat: {escape(_title(report.sections[-1]))}</title>
<style>
{style}</style>
</head>
<body>
<h1>shaderstat</h1>
{body}
<script>
{script}</script>
</body>
</html>
"""]
