"""Reads a shader-db log, of any driver. docs/user/formats.md shows the lines.

Every line ends up as statistics, a failure, known noise, an unread line or an "other" line,
and the user hears of the last two.
"""
from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Callable

from reports.formats import intel_dump, items, log_line
from reports.formats.builder import NUMBER, RunBuilder, Unreadable, excerpt, to_number
from reports.measures import measure_key
from reports.model import FAILURE_STATUSES, Failure

LONGEST_LINE = 8192
NOUVEAU_STAGES = ("VS", "TCS", "TES", "GS", "FS", "CS")

_THREAD = re.compile(r"Thread \S+ took ([0-9]{1,12}(?:\.[0-9]+)?) seconds")
# A name ends in a suffix and any parts after colons, such as those of a permutation. One with no
# suffix can be told only by the status that follows it in our own logs.
_ERROR = re.compile(log_line.ERROR + r"(.+?(?:\.\w+(?::[^\s:]+){0,99}(?=: | failed to )|"
                    f"(?=: (?:{'|'.join(FAILURE_STATUSES)}): ))):? (.*)")
_STAGE = re.compile(r"[\w +]*")
_AMD_STAGE = re.compile(r"\((\w+), W[0-9]+\)$")
_NOUVEAU = re.compile(r"(?:^| - )(type: ([0-9]{1,3}),.*)")
_OLD_FORM = re.compile(r"(?:(.*) - *)?SHADER-DB: (\w+) prog ([0-9]+/[0-9]+): (.*)")
_NO_OPERATION = re.compile(r"\s*s_nop ([0-9]{1,6})")
# Each goes on with a path or a message, in which any words may stand.
_MARKS = (log_line.ERROR, log_line.WRONG, log_line.SKIP, log_line.UNREAD, log_line.UNFINISHED,
          log_line.SHARD)

Splitter = Callable[[str], list[items.Field]]


@dataclass
class _Shape:
    """The lines that have the same fields in the same words."""
    split: Splitter
    fields: list[items.Field]
    words: list[str]  # What stands before, between and after the values.
    pattern: re.Pattern[str] | None = None
    rows: list[int] = field(default_factory=list)
    values: list[tuple[str, ...]] = field(default_factory=list)

    def compile(self) -> re.Pattern[str]:
        groups = [f"({items.TEXT if each.label else NUMBER})" for each in self.fields]
        return re.compile("".join(re.escape(word) + group
                                  for word, group in zip(self.words, [*groups, ""])))


class _LogReader:
    def __init__(self, builder: RunBuilder) -> None:
        self.builder = builder
        self.run = builder.run
        self.number = 0
        self.unterminated = False  # The current line ends the file without a newline.
        self.shapes: dict[tuple[object, ...], _Shape] = {}
        self.recent: list[_Shape] = []
        self.other: list[tuple[int, str]] = []
        self.old_rows: dict[tuple[str, str, str], int] = {}
        self.old_path = ""
        self.disassembling: set[str] = set()
        self.wait_states: dict[str, int] = {}
        self.crash_list: list[str] | None = None
        self.dump_lines: list[tuple[int, str]] = []

    def _new_shape(self, message: str, split: Splitter) -> tuple[_Shape, tuple[str, ...]]:
        fields = split(message)
        if all(each.label for each in fields):
            raise Unreadable("the line has no values")
        if len({measure_key(each.name) for each in fields}) < len(fields):
            raise Unreadable("a measure appears twice; two lines may have run together")
        edges = [0, *(edge for each in fields for edge in (each.start, each.end)), len(message)]
        words = [message[start:end] for start, end in zip(edges[::2], edges[1::2])]
        key = (split, *words, *(each.label for each in fields))
        shape = self.shapes.get(key)
        if shape is None:
            if self.unterminated and self._is_cut(words):
                raise Unreadable("the file ends in the middle of this line")
            shape = self.shapes[key] = _Shape(split, fields, words)
            for each in fields:
                self.builder.name_field(each.name, each.label)
        else:
            # Compiling a pattern is slow, so it waits until the shape has come twice.
            shape.pattern = shape.pattern or shape.compile()
            self.recent = [shape, *self.recent[:7]]
        return shape, tuple(message[each.start:each.end] for each in fields)

    def _is_cut(self, words: list[str]) -> bool:
        """Whether these words are just the beginning of some earlier line's."""
        text = "\n".join(words)
        return any("\n".join(shape.words).startswith(text) for shape in self.shapes.values())

    def _parse(self, message: str, split: Splitter) -> tuple[_Shape, tuple[str, ...]]:
        for shape in self.recent:
            if shape.split is split and shape.pattern:
                if match := shape.pattern.fullmatch(message):
                    return shape, match.groups()
        return self._new_shape(message, split)

    def _statistics(self, path: str, stage: str, message: str, split: Splitter) -> int | None:
        try:
            shape, values = self._parse(message, split)
        except Unreadable as error:
            self.builder.skip(self.number, str(error), self.builder.next_shader(path, stage))
            return None
        if self.unterminated and not shape.words[-1]:
            self.run.remarks.append(f"{self.builder.file}:{self.number}: the file ends in a "
                                    "number with no newline, so the number may be cut short")
        row = self.builder.add_shader(path, stage)
        shape.rows.append(row)
        shape.values.append(values)
        return row

    def _shader_line(self, head: str, message: str) -> bool:
        path, dash, stage = head.rpartition(log_line.BEFORE_STAGE)
        if not dash:
            if not head.startswith(("SHADER-DB: ", "- ")):
                return False
            stage = head.partition(" ")[2].strip()
        if message.startswith("recompiling"):
            return True
        if not _STAGE.fullmatch(stage):
            return False
        if "SHADER-DB:" in head:
            path = path.removeprefix("SHADER-DB:").strip()
        self._statistics(path, stage, message.lstrip(), items.value_first)
        return True

    def _old_line(self, path: str | None, stage: str, program: str, message: str) -> None:
        # Only the first line of a driver's message gets the path.
        path = self.old_path = path or self.old_path
        try:
            shape, values = self._parse(message, items.old_form)
        except Unreadable as error:
            self.builder.skip(self.number, str(error))
            return
        if (path, stage, program) not in self.old_rows:
            self.old_rows[path, stage, program] = self.builder.add_shader(path, stage)
        row = self.old_rows[path, stage, program]
        for each, value in zip(shape.fields, values):
            self.builder.add_values(each.name, each.label, [row],
                                    [value if each.label else to_number(value)])

    def _amd_line(self, path: str, message: str) -> None:
        stage = _AMD_STAGE.search(message)
        row = self._statistics(path, stage[1] if stage else "", message, items.name_first)
        waits = self.wait_states.pop(path, None)
        if row is not None and waits is not None:
            self.builder.add_values("Wait states", False, [row], [waits])

    def _disassembly_line(self, line: str) -> bool:
        path, _, message = line.rpartition(" - ")
        if message == "Shader Disassembly Begin":
            self.disassembling.add(path)
            self.wait_states[path] = 0
            return True
        if path not in self.disassembling:
            # A line of disassembly may itself hold a dash, or have lost its path.
            return bool(self.disassembling) and (
                not path or any(line.startswith(f"{each} -") for each in self.disassembling))
        if message == "Shader Disassembly End":
            self.disassembling.remove(path)
        elif match := _NO_OPERATION.match(message):
            self.wait_states[path] = self.wait_states.get(path, 0) + 1 + int(match[1])
        return True

    def _failure_line(self, line: str) -> bool:
        if match := _ERROR.match(line):
            status, _, rest = match[2].partition(":")
            known = status in FAILURE_STATUSES
            failure = Failure(status, rest.strip()) if known else Failure("refused", match[2])
            self.run.failures.setdefault(match[1], failure)
        elif line.endswith(" - LLVM compile failed"):
            path, _, message = line.rpartition(" - ")
            self.run.failures.setdefault(path, Failure("refused", message))
        elif line.startswith("=> CRASHED <="):
            self.run.remarks.append(f"{self.builder.file}:{self.number}: the run crashed here")
            if "while processing" in line:
                self.crash_list = []
                self.run.finished = False
        elif self.crash_list is not None:
            self.crash_list.append(line)
            self.run.failures[line] = Failure("crashed", "was being compiled at the crash")
        else:
            return False
        return True

    def _marked_line(self, line: str) -> bool:
        rest = line.partition(": ")[2]
        if line.startswith(log_line.ERROR):
            return self._failure_line(line)
        if line.startswith(log_line.WRONG):
            if not rest.isdecimal():  # A run's closing line only counts them.
                self.builder.add_wrong(self.number, rest)
        elif line.startswith(log_line.SHARD):
            return self.builder.add_shard(rest)
        elif line.startswith(log_line.UNREAD):
            self.builder.skip(self.number, f"exported without {rest}")
        elif line.startswith(log_line.UNFINISHED):
            self.run.finished = False
        elif rest.endswith(f": {log_line.LEFT_OUT}"):  # shader-db's SKIP lines have other reasons.
            self.run.left_out.add(rest.removesuffix(f": {log_line.LEFT_OUT}"))
        return True

    def _rare_line(self, line: str) -> bool:
        if match := _THREAD.search(line):
            self.run.cpu_seconds = round((self.run.cpu_seconds or 0) + float(match[1]), 6)
        elif line.startswith(log_line.UNCHECKED):
            pass
        elif match := _OLD_FORM.match(line):
            self._old_line(*match.groups())
        elif line.endswith(" -"):
            self.old_path = line[:-2]
        else:
            return self._failure_line(line) or self._disassembly_line(line)
        return True

    def _line(self, line: str) -> bool:
        """Returns whether the line was of a known kind."""
        if line.startswith(_MARKS):
            return self._marked_line(line)
        if line.startswith(intel_dump.TITLE) or intel_dump.STATISTICS.match(line):
            self.dump_lines.append((self.number, line))
            return True
        head, found, message = line.partition(log_line.AFTER_STAGE)
        if found:
            return self._shader_line(head, message)
        head, found, message = line.partition("Shader Stats: ")
        if found and (not head or head.endswith(" - ")):
            self._amd_line(head[:-3], message)
        elif match := _NOUVEAU.search(line):
            kind = int(match[2])
            stage = NOUVEAU_STAGES[kind] if kind < len(NOUVEAU_STAGES) else f"type {kind}"
            self._statistics(line[:match.start()], stage, match[1], items.name_first)
        else:
            return self._rare_line(line)
        return True

    def _unknown_line(self, line: str) -> None:
        path, dash, message = line.rpartition(" - ")
        stage, found, rest = message.partition(" shader")
        if dash and found and rest in ("", ":"):
            self.builder.skip(self.number, "the line is cut off before its values",
                              self.builder.next_shader(path, stage))
        else:
            self.other.append((self.number, line))

    def _dump_statistics(self, title: intel_dump.Title, line: re.Match[str]) -> None:
        stage = f"{line[1] or title.stage} {line[2]}"
        try:
            message = intel_dump.as_log_message(line[3])
        except Unreadable as error:
            self.builder.skip(self.number, str(error), self.builder.next_shader(title.path, stage))
            return
        if (row := self._statistics(title.path, stage, message, items.value_first)) is not None:
            for name, value in title.hashes:
                self.builder.add_values(name, True, [row], [value])

    def _read_dump(self) -> None:
        self.unterminated = False  # Its lines have an ending by which to tell.
        self.other.clear()  # Nearly all of a dump is IR and assembly.
        title = None
        for self.number, line in self.dump_lines:
            if statistics := intel_dump.STATISTICS.match(line):
                self._dump_statistics(title or intel_dump.Title(), statistics)
                title = None
                continue
            if title:
                self.builder.skip(self.number, f"{excerpt(title.path)} above has no statistics")
            if not (title := intel_dump.read_title(line)):
                self.builder.skip(self.number, f"{excerpt(line)} names no stage")
        if title:
            self.builder.skip(self.number, "the file ends before this shader's statistics")

    def read(self, lines: list[str]) -> None:
        earlier = len(self.run.shaders)
        for self.number, line in enumerate(lines, 1):
            self.unterminated = self.number == len(lines)
            line = line.strip()
            if not line:
                if self.crash_list:
                    self.crash_list = None
            elif len(line) > LONGEST_LINE:
                self.builder.skip(self.number, f"longer than the limit of {LONGEST_LINE} letters")
            elif not self._line(line):
                self._unknown_line(line)
        # A log that was made under INTEL_DEBUG has each shader in both forms.
        if self.dump_lines and len(self.run.shaders) == earlier:
            self._read_dump()
        self._add_shapes()
        if self.other:
            number, line = self.other[0]
            more = f", nor are {len(self.other) - 1} later lines" if self.other[1:] else ""
            self.run.remarks.append(
                f"{self.builder.file}:{number}: {excerpt(line)} is not statistics{more}")

    def _add_shapes(self) -> None:
        for shape in self.shapes.values():
            for each, texts in zip(shape.fields, zip(*shape.values)):
                try:
                    values = texts if each.label else tuple(map(int, texts))
                except ValueError:
                    values = tuple(map(to_number, texts))
                self.builder.add_values(each.name, each.label, shape.rows, values)


def read_log(lines: list[str], builder: RunBuilder) -> None:
    """`lines` is the text split at each newline, so the last is empty in a whole file."""
    _LogReader(builder).read(lines)
