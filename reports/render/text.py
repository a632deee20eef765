"""The default form: that of shader-db's report.py. docs/user/reports.md lists departures."""
from __future__ import annotations

from typing import Iterator, Sequence

from reports.change import Change, Side
from reports.comparison import Comparison
from reports.model import shader_name
from reports.pairing import pick
from reports.render.compile_time import compile_time_lines
from reports.render.numbers import (format_change, format_number, format_percent,
                                    format_shader_changes)
from reports.render.report import (Report, Section, View, aligned, application_table, cpu_time,
                                   join_sections, lost_and_gained, no_changes, note_lines,
                                   plain_heading, totalled_changes, wrong_lines)
from reports.render.totals import affected_totals

MEAN, MEDIAN = "x\u0304", "x\u0303"


def _spill_suffixes(comparison: Comparison) -> dict[int, str]:
    """A change in spilling explains most others, so a shader's line mentions it."""
    if not {"spills", "fills"} <= comparison.measures.keys():
        return {}
    spills, fills = comparison.change("spills"), comparison.change("fills")
    return {row: f" (spills: {format_change(spills.before[row], spills.after[row])}; "
                 f"fills: {format_change(fills.before[row], fills.after[row])})"
            for row in {*spills.changed, *fills.changed}
            if spills.counted[row] and fills.counted[row]}


def _shader_lists(comparison: Comparison) -> list[str]:
    lines: list[str] = []
    padded = {row: f"{shader_name(comparison.shaders[row])}: ".ljust(50)
              for row in comparison.affected}
    spilling = _spill_suffixes(comparison)
    for change in comparison.changes:
        suffixes = spilling if change.has_statistics else {}
        rows = change.changed
        figures = format_shader_changes(pick(change.before, rows), pick(change.after, rows))
        texts = {row: padded[row] + text for row, text in zip(rows, figures)}
        for row in suffixes.keys() & texts.keys():
            texts[row] += suffixes[row]
        for word, side in zip(change.words, (change.helped, change.hurt)):
            if side.rows:
                start = f"{change.measure.name} {word}:   "
                lines += [start + f"\n{start}".join(map(texts.__getitem__, side.rows)), ""]
    for start, shaders in (("LOST:   ", comparison.lost), ("GAINED: ", comparison.gained)):
        lines += [start + shader_name(shader) for shader in shaders] + [""] * bool(shaders)
    return lines


def _side_statistics(word: str, side: Side, whole: bool) -> Iterator[str]:
    if size := side.absolute:
        median = int(size.median) if whole else size.median
        yield (f"{f'{word} stats (abs)':18} min: {format_number(size.min)} max: "
               f"{format_number(size.max)} {MEAN}: {size.mean:.2f} {MEDIAN}: "
               f"{format_number(median)}")
    if share := side.relative:
        yield (f"{f'{word} stats (rel)':18} min: {format_percent(share.min)} max: "
               f"{format_percent(share.max)} {MEAN}: {format_percent(share.mean)} {MEDIAN}: "
               f"{format_percent(share.median)}")
    if side.from_zero:
        yield f"{word} from zero: {side.from_zero} (not in the relative figures)"


def _statistics(change: Change) -> Iterator[str]:
    sides = change.helped, change.hurt
    for word, side in zip(change.words, sides):
        if len(side.rows) > 2 or side.from_zero or all(each.rows for each in sides):
            yield from _side_statistics(word, side, isinstance(side.change, int))
    value, relative = change.intervals
    start = f"95% mean confidence interval for {change.measure.name}"
    if value:
        yield f"{start} value: {value.low:.2f} {value.high:.2f}"
    if relative:
        yield f"{start} %-change: {format_percent(relative.low)} {format_percent(relative.high)}"
    if change.verdict:
        yield change.verdict


def _summary(change: Change) -> Iterator[str]:
    name, shared, affected = change.measure.name, change.shared, change.affected
    yield f"total {name} in shared programs: {format_change(shared.before, shared.after)}"
    yield f"{name} in affected programs: {format_change(affected.before, affected.after)}"
    for word, side in zip(change.words, (change.helped, change.hurt)):
        yield f"{word}: {len(side.rows)}"
    if change.has_statistics:
        yield from _statistics(change)
    yield ""


def _is_from_vulkan_driver(comparison: Comparison) -> bool:
    """Its developers paste totals, as fossil-db prints them. Only Vulkan gives a subgroup size."""
    return comparison.after.compiler.startswith("Mesa") and comparison.has("subgroup size")


def _body(section: Section, view: View) -> list[str]:
    comparison = section.comparison
    lines = wrong_lines(comparison)
    if view.by_app:
        lines += [*aligned(application_table(comparison, view)), ""]
    elif not view.summary_only:
        lines += _shader_lists(comparison)
    for change in totalled_changes(comparison, view):
        lines += _summary(change)
    if _is_from_vulkan_driver(comparison) and (comparison.affected or not view.changes_only):
        lines += [*affected_totals(comparison, view), ""]
    if comparison.lost or comparison.gained or not view.changes_only:
        lines += lost_and_gained(comparison)
    elif comparison.affected:
        lines.pop()
    else:
        lines.append(no_changes(comparison))
    return lines + note_lines(comparison, view)


def _cpu_times(sections: Sequence[Section]) -> list[str]:
    several = len(sections) > 1
    lines = [f"Total CPU time (seconds): {time}" + (f" for {section.short_title}" * several)
             for section in sections if (time := cpu_time(section.comparison))]
    return [""] * bool(lines) + lines + compile_time_lines(sections)


def render(report: Report) -> list[str]:
    return join_sections(report, _body, plain_heading, _cpu_times)
