"""Has one side compile something, and says how much CPU time the compiling alone took."""
from __future__ import annotations

import dataclasses
import os
import pathlib
import signal
import struct
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Callable, Iterable, Iterator, Sequence

from harness.timing.job import Programs, Side
from harness.workers.client import Client, Command, WorkerError
from reports.suffixes import BINARIES, SHADER_TEST

_SECONDS = struct.Struct("<d")

# A new process first compiles these, to get its page faults and its lazy set-up over with. They
# are none of the corpus, since radeonsi would remember that shader and not compile it again.
_BODY = """(vec4 at) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < int(at.w); i++)
        if (dot(sum, at) < 9.0)
            sum += pow(normalize(at + sum), vec4(2.2));
    return sum;
}
"""
_OPENGL_WARM_UP = f"""[require]
GLSL >= 1.20
[vertex shader]
varying vec4 place;
void main() {{ gl_Position = place = gl_ModelViewProjectionMatrix * gl_Vertex; }}
[fragment shader]
uniform sampler2D image;
varying vec4 place;
vec4 shade{_BODY}void main() {{ gl_FragColor = shade(texture2D(image, place.xy)); }}
"""
_VULKAN_WARM_UP = f"""#version 450
layout(set = 0, binding = 0) uniform sampler2D image;
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 colour;
vec4 shade{_BODY}void main() {{ colour = shade(texture(image, place.xy)); }}
"""


def write_warm_ups(folder: pathlib.Path, paths: Sequence[str]) -> list[str]:
    """One for each API that the files may need."""
    files = {}
    if not all(path.lower().endswith(BINARIES) for path in paths):
        files[folder / "warm-up.shader_test"] = _OPENGL_WARM_UP
    if not all(path.lower().endswith(SHADER_TEST) for path in paths):
        files[folder / "warm-up.frag"] = _VULKAN_WARM_UP
    for path, text in files.items():
        path.write_text(text)
    return list(map(str, files))


@dataclass(frozen=True)
class Item:
    """What a side can be asked to compile by itself: an entry, or one of an entry's programs."""
    entry: str
    programs: Programs
    index: int | None = None


class KnownFault(WorkerError):
    """The worker has begun a program that crashed or hung in a run. Only then is it known which
    of an archive's programs that is."""


@dataclass
class Reading:
    names: list[str] = field(default_factory=list)  # Of the programs that it compiled.
    seconds: float = 0
    passes: dict[str, float] = field(default_factory=dict)
    other_seconds: float = 0  # What else the process did meanwhile.


@contextmanager
def _from_fresh_pages(command: Command) -> Iterator[Command]:
    """A file's pages stay where the kernel first put them, so any luck that they have with the
    CPU's caches would last through all rounds. So each process runs from a copy of its own."""
    program = pathlib.Path(command.folder or "", command.words[0]).read_bytes()
    if not program.startswith(b"\x7fELF"):  # A script may look for files beside itself.
        yield command
        return
    with open(os.memfd_create("genc"), "wb") as written:
        written.write(program)
        copy = open(f"/proc/self/fd/{written.fileno()}", "rb")  # One open for writing cannot run.
    with copy:
        yield dataclasses.replace(
            command, words=[f"/proc/{os.getpid()}/fd/{copy.fileno()}", *command.words[1:]])


class WorkerStopwatch:
    """A new worker. With `by_pass`, it reports its own times. Otherwise its time is that of its
    process, less what it says went on reading."""

    def __init__(self, side: Side, by_pass: bool, timeout: float) -> None:
        self.side, self.by_pass, self.timeout = side, by_pass, timeout
        if side.kind == "genc":
            with _from_fresh_pages(side.command(*["--time"] * by_pass)) as command:
                self.client = Client(command)
        else:
            self.client = Client(side.command())
        self.can_share = self.reports_passes = False

    def close(self) -> None:
        self.client.close()

    def warm_up(self, paths: Sequence[str]) -> None:
        self.can_share = b"V" in self.client.greet()
        for path in paths:
            self.reports_passes |= b"t" in dict(self.client.compile(path, (), self.timeout))

    def count_programs(self, name: str) -> int:
        entry = self.side.entries[name]
        replies = dict(self.client.compile(entry.path, entry.settings, self.timeout, range(0)))
        return int.from_bytes(replies.get(b"n", b""), "little")

    def begin(self, items: Sequence[Item]) -> Callable[[], Reading]:
        """Returns the function that waits for the result."""
        item, = items
        entry = self.side.entries[item.entry]
        wanted = None if item.index is None else range(item.index, item.index + 1)
        timeout = self.timeout * len(wanted or item.programs.compiled)
        started = self.client.cpu_seconds()
        replies = self.client.compile(entry.path, entry.settings, timeout, wanted)
        return lambda: self._finish(item, replies, started)

    def _finish(self, item: Item, replies: Iterable[tuple[bytes, bytes]],
                started: float) -> Reading:
        reading, aside, counts = Reading(), 0.0, False
        for tag, payload in replies:
            if tag == b"t" and counts:
                name = payload[_SECONDS.size:-1].decode()
                reading.passes[name] = (reading.passes.get(name, 0)
                                        + _SECONDS.unpack_from(payload)[0])
            elif tag == b"U":
                aside += _SECONDS.unpack(payload)[0]
            elif tag == b"B":
                suffix = os.fsdecode(payload[:-1])
                if suffix in item.programs.fatal:
                    raise KnownFault
                if counts := suffix in item.programs.compiled:
                    reading.names.append(item.entry + suffix)
            elif tag == b"X" and counts:
                raise WorkerError(os.fsdecode(payload[:-1]))
        whole = self.client.cpu_seconds() - started
        reading.passes = reading.passes if self.by_pass else {}
        reading.seconds = sum(reading.passes.values()) if self.by_pass else whole - aside
        reading.other_seconds = whole - reading.seconds
        return reading


class CommandStopwatch:
    """Anybody's command says nothing of its time, so all of it counts, with what it starts."""

    def __init__(self, side: Side, timeout: float) -> None:
        self.side, self.timeout = side, timeout
        # Older versions of Mesa have the second spelling.
        self.environment = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true",
                            "MESA_GLSL_CACHE_DISABLE": "true", **side.environment}
        self._process: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def warm_up(self, paths: Sequence[str]) -> None:
        """Each batch has a new process, so there is nothing to warm."""

    def begin(self, items: Sequence[Item]) -> Callable[[], Reading]:
        """The items have the same settings."""
        entries = [self.side.entries[item.entry] for item in items]
        process = self._process = subprocess.Popen(
            [*self.side.words, *entries[0].settings, *(entry.path for entry in entries)],
            env=self.environment, cwd=self.side.folder,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return lambda: self._finish(items, process)

    def _finish(self, items: Sequence[Item], process: subprocess.Popen[bytes]) -> Reading:
        # `Popen.wait` would poll to keep a time limit, and does not give the CPU time.
        alarm = threading.Timer(min(self.timeout * len(items), threading.TIMEOUT_MAX), os.kill,
                                (process.pid, signal.SIGKILL))
        alarm.start()
        _, status, usage = os.wait4(process.pid, 0)
        alarm.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode < 0:
            raise WorkerError("the compiler crashed, or gave no result in time")
        # It may have refused some programs of an archive, as it did in the run.
        if process.returncode and all(item.programs.compiled == {""} for item in items):
            raise WorkerError(f"the compiler exited with status {process.returncode}")
        return Reading([item.entry + suffix for item in items
                        for suffix in sorted(item.programs.compiled)],
                       usage.ru_utime + usage.ru_stime)
