"""Says what the figures leave out (notes), and why they may mislead (warnings)."""
from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import Iterator, Sequence

from reports.comparison import Comparison
from reports.measures import measure_key
from reports.formats.log_line import LEFT_OUT
from reports.model import Run, is_from, shader_name
from reports.pairing import Move
from reports.render.numbers import format_number

_MOST_UNREAD_SHOWN = 20


@dataclass(frozen=True)
class Note:
    kind: str  # Stays the same from version to version, for scripts.
    text: str
    items: Sequence[str]

    def lines(self, most: int | None) -> list[str]:
        shown = [f"    {item}" for item in self.items[:most]]
        if len(shown) < len(self.items):
            shown.append(f"    and {len(self.items) - len(shown)} more")
        return [f"{self.text}:", *shown]


class CountNote(Note):
    """A note about most of the corpus, whose names would tell a reader nothing. JSON has them."""

    def lines(self, most: int | None) -> list[str]:
        return [self.text]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _run_without(comparison: Comparison, key: str) -> Run | None:
    """The run that lacks a measure altogether which the other has, as one of an older compiler."""
    lacking = [run for run in (comparison.before, comparison.after)
               if key not in map(measure_key, run.measures)]
    return lacking[0] if len(lacking) == 1 else None


def _new_programs(comparison: Comparison) -> list[str]:
    """A new program has no change to show, so each of its shaders gives its size."""
    after = comparison.after
    rows = dict(zip(after.shaders, range(len(after.shaders)))) if comparison.new else {}
    names = sorted(after.measures, key=lambda name: measure_key(name) != "instructions")
    sizes: dict[str, list[str]] = {path: [] for path in comparison.new}
    for shader in sorted(comparison.new_shaders, key=rows.__getitem__):
        values = ((name, after.measures[name][rows[shader]]) for name in names)
        sizes[shader[0]] += islice((f"{shader[1]}: {format_number(value)} {name}".lstrip(": ")
                                    for name, value in values if value is not None), 1)
    return [f"{path} ({', '.join(each)})" if each else path for path, each in sizes.items()]


def _count_notes(comparison: Comparison) -> Iterator[CountNote]:
    if comparison.of_shaders:
        yield CountNote("source_changed", f"{counted(len(comparison.source_changed), 'program')} "
                        "with an edited source", comparison.source_changed)
    names = list(map(shader_name, comparison.left_out))
    yield CountNote("left_out", f"{counted(len(names), 'shader')} {LEFT_OUT}", names)
    yield CountNote("not_measured", f"No shader here has {' or '.join(comparison.lacking)}.",
                    comparison.lacking)
    for run in comparison.before, comparison.after:
        changes = [change for change in comparison.changes
                   if _run_without(comparison, change.measure.key) is run]
        rows = {row for change in changes for row in change.one_sided}
        measures = ", ".join(change.measure.name for change in changes)
        yield CountNote("one_sided", f"{counted(len(rows), 'shader')} left out of {measures}, "
                        f"which '{run.name}' does not measure",
                        sorted(comparison.names[row] for row in rows))


def _all_notes(comparison: Comparison) -> Iterator[tuple[str, str, str, Sequence[str]]]:
    def named(rows: Sequence[int]) -> list[str]:
        return sorted(shader_name(comparison.shaders[row]) for row in rows)

    yield "new", "new program", "{}", _new_programs(comparison)
    yield "deleted", "deleted program", "{}", comparison.deleted
    yield "renamed", "program", "{} renamed, and compared across the two names", [
        f"{old} -> {new}" for old, new in sorted(comparison.move.refiled.items())]
    yield "newly_failing", "program", "{} newly failing", [
        ": ".join(filter(None, (path, failure.status, failure.message.partition("\n")[0])))
        for path, failure in comparison.newly_failing.items()]
    yield "no_longer_failing", "program", "{} no longer failing", comparison.no_longer_failing
    yield ("still_failing", "program", "{} failing, and not compiled before either",
           comparison.still_failing)
    yield ("was_wrong", "shader", "{} left out for being wrong before",
           list(map(shader_name, comparison.was_wrong)))
    yield ("still_wrong", "shader", "{} left out for being wrong already",
           list(map(shader_name, comparison.still_wrong)))
    yield ("loops_changed", "shader",
           "{} left out of the other measures because loops changed (see --ignore-loops)",
           named(comparison.loops_changed))
    yield ("unread", "shader", "{} left out because a line could not be read",
           list(map(shader_name, comparison.unread)))
    yield ("not_reached", "shader", "{} left out because a run is unfinished",
           list(map(shader_name, comparison.not_reached)))
    by_rows: dict[tuple[int, ...], list[str]] = {}
    for change in comparison.changes:
        if not _run_without(comparison, change.measure.key):
            by_rows.setdefault(tuple(change.one_sided), []).append(change.measure.name)
    for rows, names in by_rows.items():
        yield ("one_sided", "shader",
               f"{{}} left out of {', '.join(names)} for having a value in only one run",
               named(rows))
    if comparison.of_shaders:
        yield ("untracked", "file", "{} that git does not track, taken to be unchanged",
               comparison.before.untracked)
    else:
        yield ("source_changed", "program", "{} with a different source in the two runs",
               comparison.source_changed)
    yield ("only_code_changed", "shader", "{} with changed code but no changed count",
           named(comparison.only_code_changed))
    yield ("unchecked", "shader", "UNCHECKED: {} that --check could not judge",
           sorted(shader_name(shader) for shader in comparison.after.unchecked
                  if comparison.selects_stage(shader[1])))
    if not comparison.selection.measures:
        # Times differ between any two runs.
        unjudged = [comparison.change(key) for key, measure in comparison.measures.items()
                    if measure.direction == "none" and measure.unit != "ns"]
        yield "no_direction", "measure", "{} with no direction changed (see -m)", [
            f"{change.measure.name}, in {counted(len(change.changed), 'shader')}"
            for change in unjudged if change.changed]


def notes(comparison: Comparison) -> list[Note]:
    found = [Note(kind, text.replace("{}", counted(len(items), noun), 1), items)
             for kind, noun, text, items in _all_notes(comparison)]
    return [note for note in (*found, *_count_notes(comparison)) if note.items]


def run_warnings(run: Run) -> list[str]:
    found = [f"{line}; left out" for line in run.unread[:_MOST_UNREAD_SHOWN]]
    if later := run.unread[_MOST_UNREAD_SHOWN:]:
        found.append(f"{later[0].file}: {counted(len(later), 'more line')} could not be read; "
                     "--format json lists them")
    if not run.finished:
        found.append(f"the run '{run.name}' is unfinished")
    return found + run.remarks


def _setting(text: str) -> str:
    return " ".join(sorted(text.split("\n"))).strip() or "none"


def warnings(comparison: Comparison, options_may_differ: bool) -> list[str]:
    before, after = comparison.before, comparison.after
    found = run_warnings(before) + run_warnings(after)
    if before.corpus and after.corpus:  # A log or an import does not tell its settings.
        for what, was, now in (("options", before.options, after.options),
                               ("environment", before.env, after.env),
                               ("shard", before.shard, after.shard),
                               ("corpus", before.corpus, after.corpus)):
            if _setting(was) != _setting(now) and not (what == "options" and options_may_differ):
                found.append(f"the runs differ in {what}: {_setting(was)} -> {_setting(now)}")
    # A run that does not state a property is not known to differ in it.
    found += [f"the runs differ in {name}: {value} -> {after.properties[name]}"
              for name, value in before.properties.items()
              if after.properties.get(name, value) != value]
    move = comparison.move
    if move != Move():
        found.append(f"the paths differ, so {move.old or './'} is paired with {move.new or './'}")
    if comparison.of_shaders:
        return found  # The notes list the programs that only one run has.
    earlier, later = comparison.before_programs, comparison.after_programs
    damaged = {shader[0] for shader in comparison.unread}
    gone = sum(not is_from(path, after.left_out) for path in earlier - later - damaged)
    new = sum(not is_from(path, comparison.before_left_out) for path in later - earlier - damaged)
    if comparison.share_nothing and not comparison.left_out:
        found.append(f"'{before.name}' and '{after.name}' share no shader")
    elif (gone and after.finished) or (new and before.finished):
        found.append(f"the runs differ in corpus: {counted(gone, 'program')} only in "
                     f"'{before.name}', {new} only in '{after.name}'")
    return found
