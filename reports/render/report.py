"""What every renderer is given, and the parts that several of them share."""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Generic, Sequence, TypeVar

from reports.change import Change
from reports.changed_code import ChangedCode
from reports.comparison import Comparison
from reports.gpus import Unpaired
from reports.history import History
from reports.model import shader_name
from reports.notes import Note, counted, notes
from reports.render.numbers import format_change, format_number, format_share, format_totals

Table = list[list[str]]  # The first row is the heading.
Body = TypeVar("Body")


@dataclass(frozen=True)
class View:
    summary_only: bool = False
    changes_only: bool = False
    by_app: bool = False
    split: bool = False


@dataclass
class Section:
    subject: str  # What is compared, such as a commit. Empty if the GPU says it all.
    comparison: Comparison
    warnings: list[str]
    failed_gates: list[Note]
    code: ChangedCode = field(default_factory=ChangedCode)  # Only for HTML.
    gpu: str = ""  # Only if a list of GPUs is compared.
    step: int = 0  # Which pair of names it is from.

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.subject, self.gpu)))

    @property
    def short_title(self) -> str:
        """Tells it from the others of its block."""
        return self.gpu or self.subject


@dataclass
class Report:
    sections: list[Section]
    view: View
    is_series: bool = False
    histories: dict[str, History] = field(default_factory=dict)  # Of a series, by GPU or "".
    unpaired: list[Unpaired] = field(default_factory=list)
    is_gated: bool = False  # Then a GPU that only the earlier side has fails it.
    # The budgets that are broken on each GPU that only the later side has.
    unpaired_failures: list[tuple[str, Note]] = field(default_factory=list)

    def is_whole(self, section: Section) -> bool:
        """Whether it is more than a step of a series."""
        return not self.is_series or section.step == self.sections[-1].step

    @property
    def has_titles(self) -> bool:
        return len(self.sections) > 1 or bool(self.sections[0].gpu)


@dataclass
class Block(Generic[Body]):
    """Sections with the same result."""
    body: Body
    sections: list[Section]

    @property
    def title(self) -> str:
        first = self.sections[0]
        names = same_results([section.short_title for section in self.sections])
        return f"{first.subject}: {names}" if first.subject and first.gpu else names


def same_results(names: Sequence[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last} had the same results" if most else last


def blocks(report: Report, body: Callable[[Section], Body]) -> list[Block[Body]]:
    """GPUs with the same result share a block, whether they come as a list or as a pair of runs
    each. The steps of a series never do."""
    def may_share(one: Section, other: Section) -> bool:
        return one.step == other.step or not (report.is_series or one.gpu or other.gpu)

    found: list[Block[Body]] = []
    for section in report.sections:
        result = body(section)
        twins = (each for each in found
                 if may_share(each.sections[0], section) and each.body == result)
        if twin := next(twins, None):
            twin.sections.append(section)
        else:
            found.append(Block(result, [section]))
    return found


def shown_changes(comparison: Comparison, view: View) -> list[Change]:
    return [change for change in comparison.changes if change.changed or not view.changes_only]


def totalled_changes(comparison: Comparison, view: View) -> list[Change]:
    """A measure that only one run has would read "0 -> 0", so it is left to its note."""
    return [change for change in shown_changes(comparison, view)
            if change.count or not change.one_sided]


def wrong_note(comparison: Comparison) -> Note:
    return Note("wrong", f"WRONG: {counted(len(comparison.wrong), 'shader')}, not counted below", [
        f"{shader_name(shader)}: {detail}".strip(": \n")
        for shader, detail in comparison.wrong.items()])


def wrong_lines(comparison: Comparison) -> list[str]:
    """These open every plain report, whatever the options."""
    lines = []
    for shader, detail in comparison.wrong.items():
        lines.append(f"WRONG:  {shader_name(shader)}")
        lines += [f"    {line.strip()}" for line in detail.splitlines()]
    return [*lines, f"WRONG: {len(comparison.wrong)} (not counted below)", ""] if lines else []


def note_lines(comparison: Comparison, view: View) -> list[str]:
    def most(note: Note) -> int | None:
        if view.summary_only:
            return 5
        uncut = "new", "deleted", "newly_failing", "source_changed", "unread"
        return None if note.kind in uncut else 20

    lines = [line for note in notes(comparison) for line in note.lines(most(note))]
    return ["", *lines] if lines else []


def no_changes(comparison: Comparison) -> str:
    """A GPU that has none of what the user selected may well have changed."""
    idle = comparison.lacking and not comparison.changes
    return "Nothing to compare." if idle else "No changes."


def lost_and_gained(comparison: Comparison) -> list[str]:
    return [f"LOST:   {len(comparison.lost)}", f"GAINED: {len(comparison.gained)}"]


def cpu_time(comparison: Comparison) -> str | None:
    before, after = comparison.before, comparison.after
    if before.cpu_seconds is None or after.cpu_seconds is None:
        return None
    if comparison.before_left_out != after.left_out:
        return None  # The run that left out some files would look faster.
    if before.aside_seconds is None or after.aside_seconds is None:
        return format_change(before.cpu_seconds, after.cpu_seconds)
    # Otherwise the run that filled the cache, or the one with --check, would look far slower.
    return format_change(round(before.cpu_seconds - before.aside_seconds, 3),
                         round(after.cpu_seconds - after.aside_seconds, 3))


def summary_table(comparison: Comparison, view: View) -> Table:
    table = [["Measure", "Shared", "Affected", "Helped", "HURT", "Verdict"]]
    for change in totalled_changes(comparison, view):
        measure = change.measure
        remarks = [measure.unit] if measure.unit else []
        if measure.direction != "lower":
            remarks.append("higher is better" if measure.direction == "higher" else "fell, rose")
        table.append([measure.name + (f" ({', '.join(remarks)})" if remarks else ""),
                      format_totals(change.shared),
                      format_totals(change.affected) if change.changed else "",
                      str(len(change.helped.rows)), str(len(change.hurt.rows)),
                      change.verdict or ""])
    return table


def application_table(comparison: Comparison, view: View) -> Table:
    """Has a column for each measure that changed anywhere, or else for the first."""
    changes = [change for change in comparison.changes if change.changed] or comparison.changes[:1]
    affected = set(comparison.affected)
    table = [["Application", "Shaders", "Affected", *(each.measure.name for each in changes)]]
    for name, rows in comparison.applications.items():
        count = len(affected.intersection(rows))
        if count or not view.changes_only:
            table.append([name, str(len(rows)), str(count),
                          *(format_totals(change.totals(rows)) for change in changes)])
    return table


def history_table(history: History) -> Table:
    table = [["Run", *history.totals]]
    for index, title in enumerate(history.titles):
        table.append([title, *(
            f"{format_number(totals[index].after)} ({format_share(totals[index])})"
            for totals in history.totals.values())])
    return table


def aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return ["  ".join([row[0].ljust(widths[0]),
                       *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in table]


def join_sections(report: Report, body: Callable[[Section, View], list[str]],
                  heading: Callable[[str], list[str]],
                  footer: Callable[[Sequence[Section]], list[str]] = lambda _: [],
                  escape: Callable[[str], str] = str) -> list[str]:
    output: list[str] = []
    for block in blocks(report, lambda section: body(section, report.view)):
        if report.has_titles:
            output += [""] * bool(output) + heading(block.title)
        output += block.body + footer(block.sections)
    for each in report.unpaired:
        output += ["", *heading(each.gpu), escape(str(each))]
    return [piece for line in output for piece in (line, "\n")]


def plain_heading(title: str) -> list[str]:
    return [title, "=" * min(len(title), 72)]
