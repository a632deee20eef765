"""What it takes to compile one program of a stored run again: its file, and how that is read."""
from __future__ import annotations

import json
import os
import re
import sqlite3
from dataclasses import dataclass
from typing import Callable

from reports.model import Permutation

OPTIONS_WITH_PATHS = ("-I", "--link=")


@dataclass(frozen=True)
class ProgramInput:
    path: str  # Absolute, like the paths among the words.
    words: list[str]  # genc's options: ["-DSHADOWS=1", "-I/game/include"].
    suffix: str  # Which of the file's programs it is, such as ":00c4e1a97b3d5f20"; or "".


def with_path(word: str, change: Callable[[str], str]) -> str:
    """The word, with its path changed if it has one."""
    for option in OPTIONS_WITH_PATHS:
        if word.startswith(option):
            return option + change(word[len(option):])
    return word


def permutation_of(prefix: str, name: str, settings: str) -> Permutation:
    """`settings` is the run's property for the program with this name within the corpus."""
    stored = json.loads(settings)
    parts = name[len(stored["file"]):].split(":")[1:]
    found = (re.fullmatch("(?:-D|--constant=)([^=]*)=(.*)", word) for word in stored["words"])
    return Permutation(prefix + stored["file"], frozenset(part.partition("=")[0] for part in parts),
                       {match[1]: match[2] for match in found if match})


def program_input(connection: sqlite3.Connection, run_id: int, program: str) -> ProgramInput:
    """`program` is the name within the corpus, as `programs.path` has it."""
    corpus, = connection.execute("SELECT corpus FROM runs WHERE id = ?", (run_id,)).fetchone()
    folder, slash, last = program.rpartition("/")
    parts = last.split(":")
    names = [folder + slash + ":".join(parts[:count]) for count in range(len(parts), 0, -1)]
    for name in names:
        for value, in connection.execute(
                "SELECT value FROM run_properties WHERE run = ? AND key = 'settings ' || ?",
                (run_id, name)):
            stored = json.loads(value)
            words = [with_path(word, lambda path: os.path.normpath(os.path.join(corpus, path)))
                     for word in stored["words"]]
            return ProgramInput(os.path.join(corpus, stored["file"]), words, program[len(name):])
    # A file may have a colon in its own name.
    name = next((each for each in names if os.path.lexists(os.path.join(corpus, each))), names[-1])
    return ProgramInput(os.path.join(corpus, name), [], program[len(name):])
