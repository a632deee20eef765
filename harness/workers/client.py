"""The harness's end of the worker protocol, for Python that gives one worker one file at a time."""
from __future__ import annotations

import os
import select
import struct
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Iterator, Mapping, Sequence

from harness.workers.command_worker import GREETING, MESSAGE_BYTES, record

START_SECONDS = 60
_HEADER = struct.Struct("<cI")


class WorkerError(Exception):
    """The worker died, hung or gave up, and is of no more use."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    environment: Mapping[str, str]  # On top of ours.
    folder: str | None = None


class Client:
    """Starts a worker. Call `greet` before anything else, and `close` in the end."""

    def __init__(self, command: Command) -> None:
        self._errors = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            command.words, env={**os.environ, **command.environment}, cwd=command.folder, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._unread = b""

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in self._requests, self._replies, self._errors:
            file.close()

    def cpu_seconds(self) -> float:
        """Of all its threads. This is the clock that Linux's `clock_getcpuclockid` gives."""
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def _read_more(self, deadline: float) -> None:
        if not select.select([self._replies], [], [], max(deadline - time.monotonic(), 0))[0]:
            raise WorkerError("the compiler gave no result in time")
        more = self._replies.read(1 << 16)
        if not more:
            self._errors.seek(0)
            words = self._errors.read()[-MESSAGE_BYTES:].decode(errors="backslashreplace").strip()
            raise WorkerError("the compiler died" + (f": {words}" if words else ""))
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
        return dict(self._records(b"Y", deadline))

    def compile(self, path: str, settings: Sequence[str], seconds: float,
                programs: range | None = None) -> Iterator[tuple[bytes, bytes]]:
        """The tags and payloads of the reply, as they come. Read it to its end, or `close`."""
        request = record("A", b"", *settings) if settings else b""
        if programs is not None:
            request += record("L", struct.pack("<I", len(programs)))
        request += record("C", struct.pack("<I", programs.start if programs else 0), path)
        with suppress(BrokenPipeError):  # The end of its replies will say why.
            self._requests.write(request)
        return self._records(b"D", time.monotonic() + seconds)
