"""`explain BEFORE AFTER SHADER`: why a shader changed. The cause comes before its effects."""
from __future__ import annotations

from collections import Counter
from typing import Iterator, Sequence

from reports import listings, opcodes
from reports.explain import cause, stored
from reports.explain.attribution import Attribution
from reports.explain.blame import LineChange, file_edits
from reports.explain.inputs import split_lines
from reports.explain.layout import MOST_ROWS, fitted, listed, sentence, table, with_text
from reports.explain.model import Annotated, Line, Peak
from reports.explain.one_run import spill_sentence
from reports.explain.recompile import Recompiled, Recompiler, is_from_genc
from reports.explain.subjects import Subject
from reports.model import ReportError, Run, Shader, shader_name

_VALUES_SHOWN = 3
_MOST_TRIALS = 24


def _leading_measure(before: Annotated, after: Annotated) -> str:
    """Instructions are charged to lines more steadily than stalls, so they count double."""
    def change(measure: str) -> float:
        return abs(after.total.of(measure) / max(before.total.of(measure), 1) - 1)

    weights = {"instructions": 2.0, "cycles": 1.0, "weighted cycles": 0.5}
    return max(weights, key=lambda measure: weights[measure] * change(measure))


class _Change(Attribution):
    """Both sides could be compiled again."""

    def __init__(self, recompiler: Recompiler, subject: Subject, before: Recompiled,
                 after: Recompiled, measure: str) -> None:
        measure = measure or _leading_measure(before.shader(subject.old), after.shader(subject.new))
        super().__init__(recompiler, (before, after), (subject.old, subject.new), measure,
                         _MOST_TRIALS, subject.width)
        self.fates = cause.find_fates(recompiler.database, subject.before, subject.after)
        self.unit = self.measure.replace("_", " ")
        self.lost = sorted(before.widths.keys() - after.widths.keys())

    def _text(self, change: LineChange) -> str:
        return (self.new if change.after else self.old).text(change.line)

    def _edits_cause(self) -> Iterator[str]:
        if self.lines and (first := self.lines[0]).is_cause:
            own = first.change(self.measure)
            yield from sentence(
                f"Cause: {first.line} was {first.edit}: {first.effect:+} {self.unit}"
                + (f", of which {own:+} on the line itself" if own != first.effect else ""))
            if first.before and first.edit != "moved":
                yield with_text("  - ", self.old.text(first.before))
            if first.after:
                yield with_text("  + ", self.new.text(first.after))
        elif (edits := self.correspondence.edits) and (self.by_edits != 0 or not self.total):
            yield listed("Cause: edits to the source, at",
                         [str(each.lines()[0][0]) for each in edits])

    def _source_cause(self) -> Iterator[str]:
        old, new = map(cause.macros_and_constants, (self.before, self.after))
        if old == new:
            yield from self._edits_cause()
            if self.after.inputs.is_binary and not self.new.sources:
                yield "The SPIR-V differs."
            return
        by_edits = self.by_edits or 0
        part = (self.by_source or 0) - by_edits
        parts = [sentence(f"Cause: other settings: {_differing(old, new)}"
                          + f": {part:+} {self.unit}" * bool(part and by_edits)),
                 list(self._edits_cause())]
        for lines in parts if abs(part) > abs(by_edits) else reversed(parts):
            yield from lines

    def _compiler_cause(self) -> Iterator[str]:
        if self.old.budget != self.new.budget:
            yield f"Cause: it may use {self.new.budget} registers, and had {self.old.budget}"
        if self.split.middle:
            yield from cause.first_pass(self.split.middle, self.after.widths, self.width,
                                        self.fates)
        else:
            yield "No pass can be compared: the earlier compiler refuses the later source."
        old, new = self.before.compiler, self.after.compiler
        if old.options != new.options:
            yield from sentence(f"The options differ: {_differing(old.options, new.options)}")
        if not (old.is_own and new.is_own):
            yield from sentence("A run's genc is not in this machine's cache. The present one "
                                "stands in, since it gives the same code.")

    def _causes(self) -> Iterator[str]:
        parts = [self._source_cause()] * self.split.by_source
        parts += [self._compiler_cause()] * self.split.by_compiler
        if len(parts) == 2 and self.by_source is not None:
            yield (f"The source accounts for {self.by_source:+} {self.unit}, and the compiler for "
                   f"{self.total - self.by_source:+}.")
            if self.is_compilers_fault:
                parts.reverse()
        for part in parts:
            yield from part

    def _grown_demand(self, width: int, old: Peak, new: Peak) -> Iterator[str]:
        where = f" at SIMD{width}" * (width != self.new.width)
        yield f"Register demand {old.registers} -> {new.registers}{where}; it peaks at {new.line}"
        if new.registers <= old.registers:
            return
        growth: Counter[Line] = Counter()
        names: dict[Line, str] = {}
        for value, registers in new.values.items():
            growth[value.line] += registers
            names.setdefault(value.line, value.name)
        for value, registers in old.values.items():
            if line := self.correspondence.forward.get(value.line):
                growth[line] -= registers
        yield from table([[f"{more:+} live", names[line], str(line), self.new.text(line)]
                          for line, more in growth.most_common(_VALUES_SHOWN) if more > 0], 1)

    def _shortfalls(self) -> Iterator[str]:
        peaks = []
        if self.new.spill and (not self.old.spill or self.new.total.spills > self.old.total.spills):
            yield from spill_sentence(self.new)
            if self.new.spill.peak and self.old.width == self.new.width:
                peaks.append((self.new.width, self.old.demand, self.new.demand))
        elif self.old.spill and self.old.total.spills and not self.new.total.spills:
            yield from sentence(f"It no longer spills. The reason was: {self.old.spill.text}")
        for width in self.lost:
            if missing := self.new.missing.get(width):
                yield from sentence(f"SIMD{width} is LOST: {missing.text}")
                if missing.peak:
                    peaks.append((width, self.before.widths[width].demand, missing.peak))
        for width in self.after.widths:
            if width > max(self.before.widths) and (missing := self.old.missing.get(width)):
                yield from sentence(f"SIMD{width} is GAINED. What kept it out: {missing.text}")
        for each in peaks[:1]:
            yield from self._grown_demand(*each)

    def _table(self, count: int) -> list[str]:
        columns = list(dict.fromkeys(["instructions", "cycles", self.measure]))
        rows = [["inst", "cycles", *[self.unit] * (len(columns) - 2), "line", "", ""]]
        rows += [[*(f"{each.change(column):+}" for column in columns), str(each.line), each.edit,
                  self._text(each)] for each in self.lines[:count]]
        if rest := self.lines[count:]:
            rows.append([*("" if column == "registers" else
                           f"{sum(each.change(column) for each in rest):+}" for column in columns),
                         f"{len(rest)} more", "", ""])
        return ["Lines whose cost changed:", *table(rows, len(columns))] if self.lines else []

    def describe(self, count: int) -> Iterator[str]:
        if cause.same_code(self.before.widths, self.after.widths) or (
                self.width == self.old.width == self.new.width and not self.lost
                and cause.same_code({0: self.old}, {0: self.new})):
            yield "The code is the same."
            return
        yield from ["", *self._causes(), *self._shortfalls(), "", *self._table(count)]
        yield from stored.count_changes("Opcodes", *(
            opcodes.machine_opcodes([each.text for each in shader.code])
            for shader in (self.old, self.new))) or ["Opcodes: the same"]
        yield from stored.count_changes("Rules", self.old.rules, self.new.rules) or [
            "Rules: the same"]


def _differing(old: Sequence[str], new: Sequence[str]) -> str:
    return " -> ".join(" ".join(each for each in side if each not in other) or "none"
                       for side, other in ((old, new), (new, old)))


def _kept_texts(recompiler: Recompiler, run: Run, shader: Shader) -> dict[str, list[str]]:
    inputs = next(recompiler.inputs(run, shader[0]), None) if run.corpus else None
    return {name: split_lines(data) for name, data in inputs.texts().items()} if inputs else {}


def _stored_edits(recompiler: Recompiler, subject: Subject, count: int) -> list[str]:
    before = _kept_texts(recompiler, subject.before, subject.old)
    after = _kept_texts(recompiler, subject.after, subject.new)
    if not before or not after:
        return []
    rows = [[str(line), each.edit.kind, (after if is_new else before)[line.path][line.number - 1]]
            for each in file_edits(before, after)[1] for line, is_new in each.lines()]
    if rows[count:]:
        rows[count:] = [[f"{len(rows) - count} more", "", ""]]
    return ["Edits to the source:", *table(rows, 0)] if rows else ["The source is the same."]


def _stored_lines(recompiler: Recompiler | None, subject: Subject, count: int) -> Iterator[str]:
    before, after = subject.before, subject.after
    old, new = stored.widths_text(before, subject.old), stored.widths_text(after, subject.new)
    if old != new:
        yield f"Widths: {old} -> {new}"
    if recompiler:
        yield from _stored_edits(recompiler, subject, count)
    for title, first, second in (
            ("compilers", [before.compiler, (before.commit or "")[:12]],
             [after.compiler, (after.commit or "")[:12]]),
            ("options", before.options.splitlines(), after.options.splitlines()),
            ("environments", before.env.splitlines(), after.env.splitlines())):
        if first != second and before.corpus and after.corpus:
            yield from sentence(f"The {title} differ: {_differing(first, second)}")
    try:
        database = recompiler.database if recompiler else None
        yield from stored.compare_listings(stored.listing(database, before, subject.old),
                                           stored.listing(database, after, subject.new))
        if database and is_from_genc(before) and is_from_genc(after):
            yield from stored.compare_ir(*(
                listings.stored_lines(database, run.name, shader, ir=True)
                for run, shader in ((before, subject.old), (after, subject.new))))
    except ReportError as error:
        if before.corpus and after.corpus:
            yield from sentence(f"No opcodes: {error}.")


def explain_change(recompiler: Recompiler | None, subject: Subject, measure: str,
                   count: int | None) -> list[str]:
    before, after, old, new = subject.before, subject.after, subject.old, subject.new
    lines = [f"{subject.name}: '{before.name}' -> '{after.name}'"]
    changes = stored.changed_measures(stored.measures_of(before, old),
                                      stored.measures_of(after, new))
    compared = "" if subject.name == shader_name(new) and old[1] == new[1] else \
        " -> ".join(dict.fromkeys((old[1], new[1]))) + ": "
    lines += sentence(compared + (", ".join(changes) or "no measure changed"))
    if new in after.wrong:
        lines += [f"WRONG: {after.wrong[new]}"]
    try:
        if not recompiler:
            raise ReportError("a log has no source or code")
        sides = recompiler.recompiled(before, old), recompiler.recompiled(after, new)
    except ReportError as error:
        return [*lines, *_stored_lines(recompiler, subject, MOST_ROWS if count is None else count),
                *sentence(f"No lines' costs or passes: {error}.")]
    change = _Change(recompiler, subject, *sides, measure)
    return fitted(lambda rows: [*lines, *change.describe(rows)], count)
