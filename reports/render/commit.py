"""`--format commit`: what changed, the verdicts and every alarm, in the room of a commit message.

Detail is given up in steps until the text fits: the lesser measures and the names. The counts
of what is WRONG, LOST or failing always stay.
"""
from __future__ import annotations

import dataclasses
import textwrap
from typing import Iterator, NamedTuple, Sequence

from reports.change import Change
from reports.comparison import Comparison
from reports.model import common_folder, shader_name
from reports.notes import Note, counted, notes
from reports.render.compile_time import compile_time_of, verdict_line
from reports.render.numbers import format_pair, format_totals
from reports.render.report import Report, Section, blocks, no_changes

MOST_LINES, WIDTH = 25, 72
_INDENT = "  "
# Notes on what a patch did not change, or on what its author knows already.
_NOT_NEWS = ("still_failing", "source_changed", "no_direction", "newly_failing", "new",
             "deleted")
_FIRST_MEASURES = ("instructions", "cycles", "spills", "fills", "loops")


class _Detail(NamedTuple):
    alarms: int  # Names under each alarm.
    hurt: int  # The most HURT shaders.
    measures: int | None
    notes: bool = True


_DETAILS = (_Detail(10, 5, None), _Detail(5, 3, None),
            *(_Detail(3, 2, count) for count in range(16, 4, -1)),
            *(_Detail(1, 1, count) for count in (5, 4, 3, 2)), _Detail(1, 0, 2),
            _Detail(1, 0, 1, False), _Detail(0, 0, 1, False))


def _wrapped(text: str) -> list[str]:
    """No line begins with `#`, which git would take for a comment."""
    lines = textwrap.wrap(" ".join(text.split()), WIDTH - text.startswith("#"),
                          subsequent_indent=_INDENT, break_on_hyphens=False)
    return [" " + line if line.startswith("#") else line for line in lines]


def _item(name: str, ending: str = "") -> str:
    """The end of a name is what tells shaders apart."""
    name, room = " ".join(name.split()), WIDTH - len(_INDENT + ending)
    return _INDENT + (name if len(name) <= room else "..." + name[len(name) - room + 3:]) + ending


def _alarms(section: Section) -> list[Note]:
    comparison = section.comparison
    lost = [shader for shader in comparison.lost if shader[0] not in comparison.newly_failing]
    found = [Note("wrong", "WRONG", list(map(shader_name, comparison.wrong))),
             Note("newly_failing", "Newly failing", list(comparison.newly_failing)),
             Note("lost", "LOST", list(map(shader_name, lost))),
             Note("unfinished", "Unfinished runs", [
                 run.name for run in (comparison.before, comparison.after) if not run.finished])]
    return [note for note in found if note.items]


def _listed(title: str, names: Sequence[str], most: int, folder: str) -> Iterator[str]:
    if names:
        yield f"{title}: {len(names)}" + ", such as" * (0 < most < len(names))
        yield from (_item(name.removeprefix(folder)) for name in names[:most])


def _alarm_lines(section: Section, most: int, folder: str) -> Iterator[str]:
    alarms = _alarms(section)
    for note in alarms:
        yield from _listed(note.text, note.items, most, folder)
    gates = [note for note in section.failed_gates
             if note.kind not in [alarm.kind for alarm in alarms]]
    for note in gates[:most]:
        yield from _wrapped(f"FAILED: {note.text}")
    if rest_of_gates := gates[most:]:
        yield f"FAILED: {counted(len(rest_of_gates), 'more gate' if most else 'gate')}"


def _changes(comparison: Comparison) -> list[Change]:
    changes = [change for change in comparison.changes if change.changed]
    if comparison.selection.measures:
        return changes
    return sorted(changes, key=lambda change: change.measure.key not in _FIRST_MEASURES)


def _measure_line(change: Change) -> str:
    sides = [f"{len(side.rows)} {word}"
             for word, side in zip(change.words, (change.helped, change.hurt)) if side.rows]
    return f"{change.measure.name}: {format_totals(change.shared)}, {', '.join(sides)}"


def _verdicts(shown: Sequence[Change], others: Sequence[Change]) -> str:
    """A measure that has no line of its own is still named if it is HURT."""
    def is_hurt(change: Change) -> bool:
        return bool(change.verdict.endswith("HURT.") if change.verdict else change.hurt.rows)

    unsure = [change for change in shown if (change.verdict or "").startswith("Inconclusive")]
    sentences = [change.verdict for change in shown if change.verdict and change not in unsure]
    for words, changes in (("Inconclusive", unsure), ("Also HURT", list(filter(is_hurt, others)))):
        if changes:
            sentences.append(f"{words}: {', '.join(each.measure.name for each in changes)}.")
    if rest := [change for change in others if not is_hurt(change)]:
        sentences.append(f"{counted(len(rest), 'more measure')} changed.")
    return " ".join(sentences)


def _most_hurt(comparison: Comparison, most: int, folder: str) -> Iterator[str]:
    hurt = [change for change in _changes(comparison)
            if change.hurt.rows and change.measure.direction != "none"]
    for change in hurt[:min(most, 1)]:
        yield from _wrapped(f"Most HURT in {change.measure.name}:")
        for row in change.hurt.rows[::-1][:most]:
            yield _item(comparison.names[row].removeprefix(folder),
                        f": {format_pair(change.before[row], change.after[row])}"[:WIDTH - 12])


def _body(section: Section, detail: _Detail) -> list[str]:
    comparison = section.comparison
    folder = common_folder([*comparison.before_programs, *comparison.after_programs,
                            *comparison.deleted])
    lines = list(_alarm_lines(section, detail.alarms, folder))
    changes = _changes(comparison)
    shown = changes[:detail.measures]
    gained = f" GAINED: {len(comparison.gained)}." if comparison.gained else ""
    if changes or gained or lines or comparison.new or comparison.deleted:
        lines.append(f"{len(comparison.affected)} of {counted(len(comparison.shaders), 'shader')} "
                     f"changed.{gained}")
    else:
        lines.append("No shader is in both runs." if comparison.share_nothing
                     else no_changes(comparison))
    for text in (*map(_measure_line, shown), _verdicts(shown, changes[len(shown):])):
        lines += _wrapped(text)
    if time := compile_time_of(comparison):
        lines += _wrapped(verdict_line(time))
        if slower := [each.name for each in time.passes[:detail.alarms]]:
            lines += _wrapped(f"Slower passes: {', '.join(slower)}.")
    lines += _most_hurt(comparison, detail.hurt, folder)
    for title, names in ("New programs", comparison.new), ("Deleted programs", comparison.deleted):
        lines += _listed(title, names, detail.hurt, folder)
    remarks = [note.text.removesuffix(".") + "." for note in notes(comparison)
               if note.kind not in _NOT_NEWS and (detail.notes or note.kind == "loops_changed")]
    return lines + _wrapped(" ".join(remarks))


def _totalled_alarms(sections: Sequence[Section]) -> str:
    counts: dict[str, int] = {}
    for section in sections:
        for note in _alarms(section):
            counts[note.text] = counts.get(note.text, 0) + len(note.items)
    counts["FAILED gates"] = sum(len(section.failed_gates) for section in sections)
    return "".join(f" {text}: {count}." for text, count in counts.items() if count)


def _not_compared(report: Report) -> str:
    """The GPUs that only one side has."""
    gpus = [each.gpu for each in report.unpaired]
    wrong = sum(len(each.run.wrong) for each in report.unpaired if not each.earlier)
    failed = len(report.unpaired_failures)
    return (f"Not compared: {', '.join(gpus) if len(gpus) < 6 else counted(len(gpus), 'GPU')}"
            + f"; WRONG: {wrong}" * bool(wrong) + f"; FAILED gates: {failed}" * bool(failed)
            + ".") * bool(gpus)


def _one_line_each(report: Report) -> list[str]:
    """For more GPUs than there is room for."""
    def summary(section: Section) -> str:
        changes = _changes(section.comparison)
        return _measure_line(changes[0]) if changes else no_changes(section.comparison)

    lines = _wrapped(f"{counted(len(report.sections), 'comparison')}."
                     + _totalled_alarms(report.sections) + f" {_not_compared(report)}")
    for index, section in enumerate(report.sections):
        more = _wrapped(f"{section.short_title}: {summary(section)}")
        if len(lines + more) >= MOST_LINES:
            return [*lines, f"and {len(report.sections) - index} more"]
        lines += more
    return lines


def _fitted(report: Report, titled: bool) -> list[str]:
    for detail in _DETAILS:
        lines: list[str] = []
        for block in blocks(report, lambda section: _body(section, detail)):
            lines += [""] * bool(lines) + _wrapped(f"{block.title}:") * titled + block.body
        lines += _wrapped(_not_compared(report))
        if len(lines) <= MOST_LINES:
            return lines
    return _one_line_each(report)


def render(report: Report) -> list[str]:
    """Each step of a series is for the message of its own commit."""
    steps = [[section for section in report.sections if section.step == step]
             for step in dict.fromkeys(section.step for section in report.sections)]
    parts = [dataclasses.replace(report, sections=sections)
             for sections in steps] if report.is_series else [report]
    return ["\n\n".join("\n".join(_fitted(part, report.has_titles)) for part in parts), "\n"]
