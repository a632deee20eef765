"""What to reduce and with which compilers, as harness/commands/reduce.c describes it."""
from __future__ import annotations

import argparse
import os
import pathlib
from dataclasses import dataclass
from typing import Sequence

from harness.reduce.oracle.judge import Setup
from harness.workers.client import Command


@dataclass(frozen=True)
class Entry:
    """The file, or one permutation of it."""
    name: str  # As the user would type it.
    settings: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    setups: list[Setup]  # One for each GPU.
    gpus: list[str]  # Their names, if there are several.
    path: pathlib.Path
    name: str  # Of the file, as the user would type it.
    copy: str  # What stands before every path of a commit's files, or empty.
    entries: list[Entry]
    suffix: str  # Of the program that was named, or empty.
    shader: str  # The stage or the shader that was named, or empty.
    is_checked: bool
    baseline_name: str
    folder: pathlib.Path
    jobs: int
    genc: str


def command_of(words: Sequence[str]) -> Command:
    """From a folder, a count of variables, those as NAME=VALUE, and the arguments."""
    end = 2 + int(words[1])
    return Command(words[end:], dict(each.partition("=")[::2] for each in words[2:end]),
                   words[0] or None)


def read_job(arguments: Sequence[str]) -> Job:
    """Each argument is KEY=VALUE. `word` adds to the list that the last other key began."""
    lists: dict[str, list[list[str]]] = {}
    last: list[str] = []
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key != "word":
            last = []
            lists.setdefault(key, []).append(last)
        last.append(value)
    one = argparse.Namespace(**{key: values[0][0] for key, values in lists.items()})
    genc = os.environ["SHADERSTAT_GENC"]
    robust = ["--option", "robust=1"] * ("robust=1" in lists["tested"][0])
    auditor = Command([genc, "--worker", "--audit", "--no-cache", *robust], {})
    baselines = [command_of(words) for words in lists.get("baseline", [])]
    setups = [Setup(command_of(words), baselines[at] if baselines else None, auditor,
                    lists["kind"][at] == ["genc"], one.measure, float(one.seconds),
                    int(one.megabytes)) for at, words in enumerate(lists["tested"])]
    return Job(setups, [words[0] for words in lists.get("gpu", [])], pathlib.Path(one.path),
               one.name, one.copy,
               [Entry(name, tuple(settings)) for name, *settings in lists["entry"]], one.suffix,
               one.shader, one.check == "1", one.baseline_name, pathlib.Path(one.output),
               int(one.jobs), genc)
