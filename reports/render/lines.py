"""`--format lines`: one line for each changed shader, or application, with all its changes."""
from __future__ import annotations

from typing import Iterable, Sequence

from reports.comparison import Comparison
from reports.model import shader_name
from reports.render.compile_time import compile_time_lines
from reports.render.numbers import format_pair, format_share
from reports.render.report import (Report, Section, View, join_sections, lost_and_gained,
                                   no_changes, note_lines, plain_heading, wrong_lines)


def _line(comparison: Comparison, name: str, rows: Sequence[int]) -> str:
    items = []
    for change in comparison.changes:
        totals = change.totals(rows)
        named = comparison.selection.measures and any(change.counted[row] for row in rows)
        if named or totals.before != totals.after:
            items.append(f"{format_pair(totals.before, totals.after)} {change.measure.name} "
                         f"({format_share(totals)})")
    return f"{name}: {', '.join(items) or 'no change in total'}"


def _body(section: Section, view: View) -> list[str]:
    comparison = section.comparison
    groups: Iterable[tuple[str, Sequence[int]]]
    if view.by_app:
        affected = set(comparison.affected)
        groups = [(name, rows) for name, rows in comparison.applications.items()
                  if not (view.changes_only and affected.isdisjoint(rows))]
    elif view.summary_only:
        groups = [("total", range(len(comparison.shaders)))]
    else:
        groups = sorted((comparison.names[row], [row]) for row in comparison.affected)
    lines = [_line(comparison, name, rows) for name, rows in groups]
    if not (view.summary_only or view.by_app):
        lines += [f"LOST:   {shader_name(shader)}" for shader in comparison.lost]
        lines += [f"GAINED: {shader_name(shader)}" for shader in comparison.gained]
    elif comparison.lost or comparison.gained:
        lines += lost_and_gained(comparison)
    lines = lines or [no_changes(comparison)]
    return wrong_lines(comparison) + lines + note_lines(comparison, view)


def render(report: Report) -> list[str]:
    return join_sections(report, _body, plain_heading, compile_time_lines)
