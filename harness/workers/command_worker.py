"""The worker for `--compiler COMMAND`: runs the command on batches of files and reads its log.

usage: command_worker COMMAND [NAME=VALUE]...

A file's settings go before it as arguments, such as -DNAME=1, so only files that have the same
settings share a call.

It is Python so that logs have one reader, the one that `import` and `compare` use. The records are
those of harness/workers/protocol.h. The harness enforces the limits on time and memory.
"""
from __future__ import annotations

import hashlib
import os
import pathlib
import signal
import struct
import subprocess
import sys
from collections import defaultdict
from typing import BinaryIO, Iterator, NamedTuple

from reports.formats.read import read_contents
from reports.model import ReportError, Run, split_stage
from reports.suffixes import CONTAINERS

GREETING = b"shaderstat worker 1\n"
BATCH_SIZE = 64
MESSAGE_BYTES = 1500
CANNOT_EXECUTE = (126, 127)
FIRST_SIGNAL_STATUS = 128
VERDICT_WRONG = 2
FAILURE_TAGS = {"refused": "X", "crashed": "!", "timed out": "T"}

Result = subprocess.CompletedProcess[bytes]


def record(tag: str, fields: bytes = b"", *texts: str) -> bytes:
    payload = fields + b"".join(os.fsencode(text).replace(b"\0", b"") + b"\0" for text in texts)
    return struct.pack("<cI", tag.encode(), len(payload)) + payload


class Batch(NamedTuple):
    """Files for one call of the command."""
    settings: list[str]
    files: dict[str, int]  # For each path, the number of its programs that are not wanted.


def batches(requests: BinaryIO) -> Iterator[Batch]:
    """In the order of the requests, which is the order that the answers must have."""
    waiting: list[Batch] = []
    settings: list[str] = []
    while header := requests.read(5):
        tag, size = struct.unpack("<cI", header)
        payload = requests.read(size)
        if tag == b"A":
            settings = list(map(os.fsdecode, payload.split(b"\0")[:-1]))
        elif tag == b"C":
            path = os.fsdecode(payload[4:-1])
            # A file's name must not pass for an option.
            path = f"./{path}" if path.startswith("-") else path
            if not waiting or waiting[-1].settings != settings or path in waiting[-1].files:
                waiting.append(Batch(settings, {}))
            waiting[-1].files[path], = struct.unpack("<I", payload[:4])
            settings = []
        elif tag == b"G":
            yield from waiting
            waiting = []


def as_logged(path: str) -> str:
    """The path as the log reader will spell it."""
    return os.fsencode(path).decode(errors="backslashreplace").strip()


def read_output(result: Result) -> Run:
    try:
        return read_contents("", [("the compiler's output", result.stdout + b"\n" + result.stderr
                                   + b"\n")])
    except ReportError:
        return Run("")


def last_words(result: Result) -> str:
    return result.stderr[-MESSAGE_BYTES:].decode(errors="backslashreplace").strip()


def describe_crash(result: Result) -> str | None:
    """A compiler that fails and says why has refused the program; any other failure is a crash."""
    status, words = result.returncode, last_words(result)
    if 0 <= status < FIRST_SIGNAL_STATUS and "CRASHED" not in words and (words or not status):
        return None
    number = -status if status < 0 else status - FIRST_SIGNAL_STATUS
    ending = (f"was killed by signal {number} ({signal.strsignal(number)})"
              if number in signal.valid_signals() else f"exited with status {status}")
    return f"the compiler {ending}" + (f": {words}" if words else "")


def source_hash(path: str, settings: list[str]) -> bytes:
    """Only of a file that stands alone. For the others, the harness knows what they include."""
    if settings or not path.lower().endswith(CONTAINERS):
        return b""
    try:
        return record("H", hashlib.blake2b(pathlib.Path(path).read_bytes(), digest_size=8).digest())
    except OSError:
        return b""


def shader_records(run: Run, row: int) -> bytes:
    records = [record("S", b"", *split_stage(run.shaders[row][1]))]
    for name, column in run.measures.items():
        if (value := column[row]) is not None:
            records.append(record("m", struct.pack("<d", value), name))
    for name, labels in run.labels.items():
        if (text := labels[row]) is not None:
            records.append(record("l", b"", name, text))
    if (detail := run.wrong.get(run.shaders[row])) is not None:
        records.append(record("k", struct.pack("<3I", VERDICT_WRONG, 0, 0), detail))
    return b"".join(records)


def sort_by_file(run: Run, paths: list[str]) -> dict[str, dict[str, bytes]] | None:
    """The records of each file's programs, by suffix. None if it is not clear whose a line is."""
    bodies: dict[str, bytes] = defaultdict(bytes)
    for row, shader in enumerate(run.shaders):
        bodies[shader[0]] += shader_records(run, row)
    for program, failure in run.failures.items():
        bodies[program] = record(FAILURE_TAGS[failure.status], b"", failure.message)
    for unread in run.unread:
        if unread.shader:
            bodies[unread.shader[0]] = record("X", b"", f"a line cannot be read: {unread.reason}")
    logged = {as_logged(path): path for path in paths}
    files: dict[str, dict[str, bytes]] = {path: {} for path in paths}
    for program, body in bodies.items():
        stem, colon, suffix = program.rpartition(":")
        if program in logged:
            path, suffix = logged[program], ""
        elif stem in logged:
            path, suffix = logged[stem], colon + suffix
        elif len(paths) == 1:
            path, suffix = paths[0], ""
        else:
            return None
        files[path][suffix] = files[path].get(suffix, b"") + body
    return files


class Worker:
    def __init__(self, command: str, assignments: list[str]) -> None:
        self.command = command
        self.environment = dict(os.environ)
        self.environment.update(each.partition("=")[::2] for each in assignments)

    def send(self, records: bytes) -> None:
        sys.stdout.buffer.write(records)
        sys.stdout.buffer.flush()

    def run(self, arguments: list[str]) -> Result:
        # Only the command is shell text. Settings and the names of files are its arguments.
        result = subprocess.run(["sh", "-c", f'{self.command.rstrip()} "$@"', "sh", *arguments],
                                env=self.environment, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode in CANNOT_EXECUTE:
            self.send(record("Z", b"", f"cannot run `{self.command}`: {last_words(result)}"))
            sys.exit(2)
        return result

    def compile(self, batch: Batch) -> None:
        """Halves a batch that fails until the fault is one file's."""
        paths = list(batch.files)
        result = self.run([*batch.settings, *paths])
        files = sort_by_file(read_output(result), paths)
        if files is None or len(paths) > 1 and (result.returncode or not all(files.values())):
            for half in paths[:len(paths) // 2], paths[len(paths) // 2:]:
                self.compile(Batch(batch.settings, {path: batch.files[path] for path in half}))
            return
        crash = describe_crash(result)
        for path, programs in files.items():
            if crash:
                programs = {"": record("!", b"", crash)}
            elif not programs:
                words = last_words(result) or "the compiler printed no statistics for it"
                programs = {"": record("X", b"", words)}
            identity = source_hash(path, batch.settings)
            self.send(b"".join(record("B", b"", suffix) + identity + body + record("E")
                               for suffix, body in sorted(programs.items())[batch.files[path]:])
                      + record("D"))

    def serve(self) -> None:
        self.send(GREETING + record("N", b"", self.command)
                  + record("W", struct.pack("<I", BATCH_SIZE)) + record("Q") + record("Y"))
        for batch in batches(sys.stdin.buffer):
            self.compile(batch)


if __name__ == "__main__":
    Worker(sys.argv[1], sys.argv[2:]).serve()
