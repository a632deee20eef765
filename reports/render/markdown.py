"""`--format markdown`: tables for a merge request, with the long lists folded away."""
from __future__ import annotations

import re
from typing import Sequence

from reports.change import Change
from reports.comparison import Comparison
from reports.model import shader_name
from reports.notes import Note, counted, notes
from reports.render.compile_time import slower_table, timed_sections
from reports.render.numbers import format_shader_change
from reports.render.report import (Report, Section, Table, View, application_table, cpu_time,
                                   history_table, join_sections, no_changes, summary_table,
                                   wrong_note)

# A comment on GitHub holds 65,536 characters, so lists are kept short.
_MOST_LISTED = 10


def _escape(text: str) -> str:
    """Also keeps `@name` and `#2` from becoming a mention and a link to an issue."""
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", " ".join(text.split()))
    text = re.sub(r"(?<!-)>", "&gt;", text.replace("&", "&amp;").replace("<", "&lt;"))
    return re.sub(r"[@#!](?=\w)", r"\g<0>&#8203;", text)


def _table(table: Table) -> list[str]:
    rows = [f"| {' | '.join(map(_escape, row))} |" for row in table]
    return [rows[0], "|---" + "|--:" * (len(table[0]) - 1) + "|", *rows[1:], ""]


def _note(note: Note) -> list[str]:
    heading, *items = note.lines(_MOST_LISTED)
    bullets = ["  " * item.startswith(" " * 8) + f"- {_escape(item)}" for item in items]
    return [_escape(heading), "", *bullets, *[""] * bool(bullets)]


def _failure(note: Note, gpu: str = "") -> list[str]:
    heading, *rest = _note(note)
    return [f"**FAILED{f' on {_escape(gpu)}' if gpu else ''}:** {heading}", *rest]


def _folded(summary: str, lines: list[str]) -> list[str]:
    return ["<details>", f"<summary>{summary}</summary>", "", *lines, "</details>", ""]


def _largest_changes(comparison: Comparison, change: Change) -> list[str]:
    table = [["Shader", change.measure.name, "Effect"]]
    for word, side in zip(change.words, (change.helped, change.hurt)):
        table += [[comparison.names[row],
                   format_shader_change(change.before[row], change.after[row]), word]
                  for row in side.rows[::-1][:_MOST_LISTED]]
    rest = len(change.changed) - len(table) + 1
    return _table(table) + ([f"and {rest} more", ""] if rest else [])


def _body(section: Section, view: View) -> list[str]:
    comparison = section.comparison
    lines = _note(wrong_note(comparison)) if comparison.wrong else []
    for note in section.failed_gates:
        lines += _failure(note)
    for warning in section.warnings:
        lines += [f"> Warning: {_escape(warning)}", ""]
    table = summary_table(comparison, view)
    lines += _table(table) if table[1:] else [no_changes(comparison), ""]
    lines += [f"LOST: {len(comparison.lost)}, GAINED: {len(comparison.gained)}", ""]
    if view.by_app:
        lines += _table(application_table(comparison, view))
    details = [line for change in comparison.changes if change.changed
               for line in _largest_changes(comparison, change)]
    for word, shaders in (("LOST", comparison.lost), ("GAINED", comparison.gained)):
        if shaders:
            details += _note(Note(word, word, list(map(shader_name, shaders))))
    if details and not view.summary_only:
        lines += _folded(f"The largest changes among "
                         f"{counted(len(comparison.affected), 'affected shader')}", details)
    return (lines + [line for note in notes(comparison) for line in _note(note)])[:-1]


def _cpu_times(sections: Sequence[Section]) -> list[str]:
    times = [time for section in sections if (time := cpu_time(section.comparison))]
    lines = ["", f"CPU time (seconds): {_escape('; '.join(times))}"] if times else []
    for result, (verdict, *rest) in timed_sections(sections):
        lines += ["", f"**{_escape(verdict)}**", "", _escape(" ".join(rest))]
        if (table := slower_table(result))[1:]:
            lines += ["", *_table(table)[:-1]]
    return lines


def render(report: Report) -> list[str]:
    opening = [line for gpu, history in report.histories.items()
               for line in [f"Totals on {_escape(gpu)}:", ""] * bool(gpu)
               + _table(history_table(history))]
    opening += [line for gpu, note in report.unpaired_failures for line in _failure(note, gpu)]
    return [*(line + "\n" for line in opening),
            *join_sections(report, _body, lambda title: [f"### {_escape(title)}", ""], _cpu_times,
                           _escape)]
