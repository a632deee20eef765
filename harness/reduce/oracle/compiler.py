"""Has a long-lived worker compile one program, and says what became of it."""
from __future__ import annotations

import os
import pathlib
import signal
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Callable, Sequence

from harness.workers.client import Client, Command, WorkerDied, WorkerError, WorkerHung
from harness.workers.command_worker import FAILURE_TAGS
from reports.model import ReportError

FAILURES = {tag.encode(): status for status, tag in FAILURE_TAGS.items()}
VERDICTS = (None, "right", "wrong", "unchecked")
THE_FILE = "<the file>"
ALL_PROGRAMS = 2 ** 32 - 1


class OutOfMemory(WorkerError):
    pass


@dataclass
class Shader:
    stage: str
    variant: str
    measures: dict[str, float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    verdict: str | None = None
    detail: str = ""

    @property
    def name(self) -> str:
        return f"{self.stage} {self.variant}".strip()


@dataclass
class Outcome:
    suffix: str = ""
    status: str = "compiled"  # Or "refused", "crashed" or "timed out".
    message: str = ""  # With THE_FILE in the place of the file's path.
    shaders: list[Shader] = field(default_factory=list)


def resident_bytes(pid: int | str) -> int:
    """Of a process and its descendants."""
    folder, total = pathlib.Path(f"/proc/{pid}"), 0
    with suppress(OSError):
        total = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for children in folder.glob("task/*/children"):
            total += sum(map(resident_bytes, children.read_text().split()))
    return total


def texts(payload: bytes) -> list[str]:
    return os.fsdecode(payload).split("\0")


def take_record(outcome: Outcome, tag: bytes, payload: bytes) -> None:
    if tag in FAILURES:
        outcome.status, outcome.message = FAILURES[tag], texts(payload)[0]
    elif tag == b"S":
        stage, variant, *_ = texts(payload)
        outcome.shaders.append(Shader(stage, variant))
    elif tag == b"m":
        outcome.shaders[-1].measures[texts(payload[8:])[0]], = struct.unpack_from("<d", payload)
    elif tag == b"l":
        name, text, *_ = texts(payload)
        outcome.shaders[-1].labels[name] = text
    elif tag == b"k":
        outcome.shaders[-1].verdict = VERDICTS[payload[0]]
        outcome.shaders[-1].detail = texts(payload[12:])[0]


def describe_death(death: WorkerDied) -> str:
    status = death.status or 0
    ending = (f"was killed by signal {-status} ({signal.strsignal(-status)})" if status < 0
              else f"exited with status {status}")
    return f"the compiler {ending}" + (f": {death.last_words}" if death.last_words else "")


class Compiler:
    """Starts its worker when it is needed, and again after a crash. One thread may use it."""

    def __init__(self, command: Command, megabytes: int, poll: Callable[[], None]) -> None:
        """`poll` is called while the worker is silent, and may raise to end the wait."""
        self.command, self.megabytes, self.poll = command, megabytes, poll
        self.client: Client | None = None
        self.takes_settings = False

    def watch(self, pid: int) -> None:
        self.poll()
        if resident_bytes(pid) >> 20 >= self.megabytes:
            raise OutOfMemory(f"the compiler needs more than the limit of {self.megabytes} MB of "
                              "memory (--memory-limit)")

    def close(self) -> None:
        if self.client:
            self.client.close()
        self.client = None

    def start(self) -> Client:
        if not self.client:
            try:
                self.client = Client(self.command, self.watch)
                self.takes_settings = b"Q" in self.client.greet()
            except WorkerDied as death:
                raise ReportError(death.last_words or describe_death(death)) from death
            except (WorkerError, OSError) as error:
                raise ReportError(f"the compiler does not start: {error}") from error
        return self.client

    def compile_from(self, first: int, path: str, settings: Sequence[str],
                     seconds: float) -> list[Outcome]:
        """A file's programs from the `first` on, up to one that ends the worker."""
        outcomes: list[Outcome] = []
        is_open = False
        try:
            client = self.start()
            if settings and not self.takes_settings:
                raise ReportError(f"this compiler is too old to take {' '.join(settings)}")
            for tag, payload in client.compile(path, settings, seconds,
                                               range(first, ALL_PROGRAMS) if first else None):
                if tag == b"B":
                    outcomes.append(Outcome(texts(payload)[0]))
                elif is_open:
                    take_record(outcomes[-1], tag, payload)
                is_open = tag == b"B" or is_open and tag != b"E"
            return outcomes
        except WorkerDied as death:
            status, message = "crashed", describe_death(death)
        except WorkerHung:
            status, message = "timed out", ""
        except OutOfMemory as error:
            status, message = "refused", str(error)
        except BaseException as error:
            self.close()
            if isinstance(error, WorkerError):
                raise ReportError(str(error)) from error
            raise
        self.close()
        suffix = outcomes.pop().suffix if is_open else ""
        return [*outcomes, Outcome(suffix, status, message)]

    def compile_all(self, path: str, settings: Sequence[str], seconds: float) -> list[Outcome]:
        outcomes = self.compile_from(0, path, settings, seconds)
        while not self.client and outcomes[-1].suffix:
            outcomes += self.compile_from(len(outcomes), path, settings, seconds)
        for outcome in outcomes:
            outcome.message = outcome.message.replace(path, THE_FILE)
        return outcomes

    def compile(self, path: str, settings: Sequence[str], suffix: str, seconds: float) -> Outcome:
        """The program with this suffix. A file's only program has none, nor has a failure of the
        whole file."""
        outcomes = {each.suffix: each for each in self.compile_all(path, settings, seconds)}
        return (outcomes.get(suffix) or outcomes.get("")
                or Outcome(suffix, "refused", "the file has no such program"))
