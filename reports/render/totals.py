"""`--format totals`: the form of AMD's commits, one line for each measure."""
from __future__ import annotations

import dataclasses

from reports.change import Change
from reports.comparison import Comparison
from reports.model import Column, Number
from reports.render.compile_time import compile_time_lines
from reports.render.numbers import format_number, format_pair, format_share
from reports.render.report import (Report, Section, View, aligned, application_table,
                                   join_sections, lost_and_gained, note_lines, plain_heading,
                                   totalled_changes, wrong_lines)

# radeonsi's measures as its commits order and name them.
_RADEONSI = {
    "sgprs": "SGPRS", "vgprs": "VGPRS", "spilled sgprs": "Spilled SGPRs",
    "spilled vgprs": "Spilled VGPRs", "privmem vgprs": "Private memory VGPRs",
    "scratch": "Scratch size", "code size": "Code Size", "lds": "LDS", "max waves": "Max Waves",
    "wait states": "Wait states",
}


def _scratch_per_thread(comparison: Comparison, change: Change) -> Change:
    def column(later: bool) -> Column:
        return [None if size is None else size / (4 * (threads or 64)) for size, threads in zip(
            comparison.column(later, "scratch"), comparison.column(later, "wave size"))]

    return Change(dataclasses.replace(change.measure, unit="dwords per thread"),
                  column(False), column(True), comparison.loops_changed)


def _named_changes(comparison: Comparison, view: View) -> list[tuple[str, Change]]:
    changes = {change.measure.key: change for change in totalled_changes(comparison, view)}
    first = []
    if comparison.has("sgprs", "max waves"):
        if "scratch" in changes:
            changes["scratch"] = _scratch_per_thread(comparison, changes["scratch"])
        first = [(name, changes.pop(key)) for key, name in _RADEONSI.items() if key in changes]
    return first + [(change.measure.name, change) for change in changes.values()]


def _signed(value: Number) -> str:
    return "+" * (value > 0) + format_number(value)


def affected_totals(comparison: Comparison, view: View) -> list[str]:
    lines = ["Totals from affected shaders:"]
    for name, change in _named_changes(comparison, view):
        totals = change.totals(comparison.affected)
        line = (f"{name}: {format_pair(totals.before, totals.after)} "
                f"({format_share(totals, ' %')}) {change.measure.unit}").rstrip()
        if view.split and change.changed:
            line += "; split: " + ", ".join(
                f"{_signed(side.change)} in {len(side.rows)} {word}"
                for word, side in zip(change.words, (change.helped, change.hurt)))
        lines.append(line)
    return [*lines, "", f"{len(comparison.affected)} of {len(comparison.shaders)} shaders affected"]


def _body(section: Section, view: View) -> list[str]:
    comparison = section.comparison
    lines = wrong_lines(comparison)
    if view.by_app:
        lines += [*aligned(application_table(comparison, view)), ""]
    lines += affected_totals(comparison, view)
    if comparison.lost or comparison.gained:
        lines += lost_and_gained(comparison)
    return lines + note_lines(comparison, view)


def render(report: Report) -> list[str]:
    return join_sections(report, _body, plain_heading, compile_time_lines)
