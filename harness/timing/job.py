"""The two sides that are to be timed, as harness/timing/compile_time.c describes them."""
from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field

from harness.workers.client import Command


@dataclass
class Entry:
    """A file of the corpus, or one permutation of it."""
    path: str = ""
    settings: list[str] = field(default_factory=list)


@dataclass
class Side:
    run: int
    kind: str = ""  # "genc", "mesa" or "command".
    words: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    folder: str | None = None
    entries: dict[str, Entry] = field(default_factory=dict)

    def command(self, *more: str) -> Command:
        return Command([*self.words, *more], self.environment, self.folder)


def read_sides(description: bytes) -> list[Side]:
    """It is KEY=VALUE words that end in NUL. `run` begins a side, and `entry` one of its files."""
    sides: list[Side] = []
    entry = Entry()
    for word in os.fsdecode(description).split("\0")[:-1]:
        key, _, value = word.partition("=")
        if key == "run":
            sides.append(Side(int(value)))
        elif key == "word":
            sides[-1].words.append(value)
        elif key == "env":
            sides[-1].environment.update([value.partition("=")[::2]])
        elif key == "entry":
            entry = sides[-1].entries[value] = Entry()
        elif key == "path":
            entry.path = value
        elif key == "setting":
            entry.settings.append(value)
        else:
            setattr(sides[-1], key, value)
    return sides


@dataclass
class Programs:
    """The suffixes of one entry's programs."""
    compiled: set[str] = field(default_factory=set)  # By both sides.
    fatal: set[str] = field(default_factory=set)  # They crashed or timed out on some side.


def shared_programs(connection: sqlite3.Connection, sides: list[Side]) -> dict[str, Programs]:
    """By entry. A program that only one side compiles would be a difference of its own."""
    statuses = defaultdict(list)
    for path, status in connection.execute(
            "SELECT CAST(path AS BLOB), status FROM outcomes JOIN programs ON id = program "
            "WHERE run IN (?, ?)", [side.run for side in sides]):
        statuses[os.fsdecode(path)].append(status)
    found: dict[str, Programs] = defaultdict(Programs)
    for program, both in statuses.items():
        entry = program
        while entry and not all(entry in side.entries for side in sides):
            entry = entry.rpartition(":")[0]
        # A commit that is compared with itself has one run.
        if entry and both.count("compiled") == len({side.run for side in sides}):
            found[entry].compiled.add(program[len(entry):])
        elif entry and {"crashed", "timed out"}.intersection(both):
            found[entry].fatal.add(program[len(entry):])
    return {entry: programs for entry, programs in sorted(found.items()) if programs.compiled}
