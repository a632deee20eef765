"""A run in memory, the same whether it came from a database, a log or a CSV file.

Values are held by column, in the order of `Run.shaders`, with None where a shader lacks one.
"""
from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import Callable, Collection, Iterable, Optional, Union

Number = Union[int, float]
Column = list[Optional[Number]]
Labels = list[Optional[str]]
# A path, a stage with its variant ("FS SIMD16"), and which repeat of those this is, from 1.
Shader = tuple[str, str, int]

FAILURE_STATUSES = ("refused", "crashed", "timed out")


class ReportError(Exception):
    """The command cannot be done. The message is for the user."""


@dataclass(frozen=True)
class Failure:
    status: str
    message: str


@dataclass(frozen=True)
class Unread:
    """A line that should have held statistics. `shader` is whose, if that much could be read."""
    file: str
    line: int
    reason: str
    shader: Shader | None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


@dataclass(frozen=True)
class Permutation:
    file: str
    varied: frozenset[str] = frozenset()  # The macros and constants in the program's name.
    values: dict[str, str] = field(default_factory=dict)  # Of all that are set, varied or not.


@dataclass
class Run:
    name: str
    shaders: list[Shader] = field(default_factory=list)
    measures: dict[str, Column] = field(default_factory=dict)
    labels: dict[str, Labels] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)  # By path.
    wrong: dict[Shader, str] = field(default_factory=dict)  # What `--check` said of each.
    left_out: set[str] = field(default_factory=set)  # Files that `--only-changed` passed over.
    unread: list[Unread] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # Warnings about lines with no statistics.
    cpu_seconds: float | None = None
    finished: bool = True
    shard: str = ""  # K/N. Files that were read together may hold several, with spaces between.
    # Only a stored run knows these.
    unchecked: list[Shader] = field(default_factory=list)  # `--check` could not judge them.
    aside_seconds: float | None = None  # The part of the CPU time spent reading and checking.
    time: str = ""
    compiler: str = ""
    dirty: bool = False
    commit: str | None = None
    subject: str = ""
    options: str = ""
    env: str = ""
    corpus: str = ""
    prefix: str = ""  # What was put before each path within the corpus.
    properties: dict[str, str] = field(default_factory=dict)  # Such as glslang's version.
    partial_project: bool = False  # The command line chose a part of what the project file has.
    timings: dict[str, str] = field(default_factory=dict)  # For reports/compile_time.py.
    shaders_of: str = ""  # A commit, or "work tree", if it is one version of the shaders.
    # Only for such a version: the programs that have settings, by name.
    permutations: dict[str, Permutation] = field(default_factory=dict)
    # Gives the contents of those of the files that were stored with it.
    read_sources: Callable[[Collection[str]], dict[str, bytes]] | None = field(
        default=None, compare=False)
    untracked: list[str] = field(default_factory=list)  # Files that such a commit does not have.
    skipped: str = ""  # What its closing lines said of files that are not shaders.
    # By measure key: its "direction", "unit" and "description", so far as they are stored.
    stated: dict[str, dict[str, str]] = field(default_factory=dict)

    def programs(self) -> set[str]:
        """The path of every program that the run tried."""
        return {shader[0] for shader in self.shaders}.union(self.failures)


def is_from(program: str, files: Collection[str]) -> bool:
    """Whether one of the files holds the program. Those of an archive are called `FILE:HASH`."""
    return program in files or program.rpartition(":")[0] in files


def shader_name(shader: Shader) -> str:
    path, stage, occurrence = shader
    name = f"{path} {stage}" if path and stage else path or stage
    return name if occurrence == 1 else f"{name} #{occurrence}"


def storable(name: str) -> str:
    """A name from the command line, with bytes that are not UTF-8 spelled as the readers do."""
    return os.fsencode(name).decode(errors="backslashreplace")


def stored_bytes(name: str) -> bytes:
    """The reverse, for a path that the harness stored."""
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda byte: bytes.fromhex(byte[1].decode()),
                  name.encode())


def split_stage(stage: str) -> tuple[str, str]:
    """Takes "FS SIMD16" apart into stage and variant. "vertex + geometry" is all stage."""
    first, _, variant = stage.rpartition(" ")
    return (first, variant) if first and variant.startswith(("SIMD", "vec4")) else (stage, "")


def common_folder(paths: Iterable[str]) -> str:
    """The folder that all the paths begin with, with its last slash, or nothing."""
    prefix = os.path.commonprefix(list(paths))
    return prefix[:prefix.rfind("/") + 1]
