"""The harness's end of the worker protocol, for Python that gives one worker one file at a time."""
from __future__ import annotations

import os
import select
import signal
import struct
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable, Iterator, Mapping, Sequence

from harness.workers.command_worker import GREETING, MESSAGE_BYTES, record

START_SECONDS = 60
EXIT_SECONDS = 10
TICK_SECONDS = 0.05
_HEADER = struct.Struct("<cI")


class WorkerError(Exception):
    """The worker died, hung or gave up, and is of no more use."""


class WorkerHung(WorkerError):
    pass


class WorkerDied(WorkerError):
    def __init__(self, status: int | None, last_words: str) -> None:
        """The status is minus the signal that ended it, or None if it only closed its output."""
        super().__init__("the compiler died" + (f": {last_words}" if last_words else ""))
        self.status, self.last_words = status, last_words


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    environment: Mapping[str, str]  # On top of ours.
    folder: str | None = None


class Client:
    """Starts a worker. Call `greet` before anything else, and `close` in the end.

    `watch` is called with the worker's pid while it is silent, and may raise. A watched worker has
    a process group of its own, which Ctrl-C does not reach and which `close` ends as a whole."""

    def __init__(self, command: Command, watch: Callable[[int], None] | None = None) -> None:
        self._watch, self._takes_batches = watch, False
        self._errors = tempfile.TemporaryFile("a+b")
        self._process = subprocess.Popen(
            command.words, env={**os.environ, **command.environment}, cwd=command.folder, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors,
            start_new_session=watch is not None)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._unread = b""

    def close(self) -> None:
        if self._watch:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        for file in self._requests, self._replies, self._errors:
            file.close()

    def cpu_seconds(self) -> float:
        """Of all its threads. This is the clock that Linux's `clock_getcpuclockid` gives."""
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def _read_more(self, deadline: float) -> None:
        while not select.select([self._replies], [], [], TICK_SECONDS)[0]:
            if time.monotonic() > deadline:
                raise WorkerHung("the compiler gave no result in time")
            if self._watch:
                self._watch(self._process.pid)
        more = self._replies.read(1 << 16)
        if not more:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_SECONDS)
            self._errors.seek(0)
            words = self._errors.read()[-MESSAGE_BYTES:].decode(errors="backslashreplace").strip()
            raise WorkerDied(self._process.returncode, words)
        self._unread += more

    def _records(self, last: bytes, deadline: float) -> Iterator[tuple[bytes, bytes]]:
        while True:
            data, at = self._unread, 0
            while at + _HEADER.size <= len(data):
                tag, size = _HEADER.unpack_from(data, at)
                if (end := at + _HEADER.size + size) > len(data):
                    break
                payload, at = data[end - size:end], end
                if tag == last:
                    self._unread = data[at:]
                    return
                if tag == b"Z":
                    raise WorkerError(os.fsdecode(payload[:-1]))
                yield tag, payload
            self._unread = data[at:]
            self._read_more(deadline)

    def greet(self) -> dict[bytes, bytes]:
        """The payload of each tag that the worker begins with."""
        deadline = time.monotonic() + START_SECONDS
        while len(self._unread) < len(GREETING):
            self._read_more(deadline)
        if not self._unread.startswith(GREETING):
            raise WorkerError("the compiler does not speak this version of the worker protocol")
        self._unread = self._unread[len(GREETING):]
        greeting = dict(self._records(b"Y", deadline))
        self._takes_batches = b"W" in greeting
        return greeting

    def compile(self, path: str, settings: Sequence[str], seconds: float,
                programs: range | None = None) -> Iterator[tuple[bytes, bytes]]:
        """The tags and payloads of the reply, as they come. Read it to its end, or `close`."""
        request = record("A", b"", *settings) if settings else b""
        if programs is not None:
            request += record("L", struct.pack("<I", len(programs)))
        request += record("C", struct.pack("<I", programs.start if programs else 0), path)
        request += record("G") if self._takes_batches else b""
        self._errors.truncate(0)  # Its last words are to be about this file.
        with suppress(BrokenPipeError):  # The end of its replies will say why.
            self._requests.write(request)
        return self._records(b"D", time.monotonic() + seconds)
