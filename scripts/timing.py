"""What the benchmarks share: timing a command, and a table of figures with their bounds."""
from __future__ import annotations

import os
import pathlib
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Iterator

ROOT = pathlib.Path(__file__).resolve().parent.parent
SHADERSTAT = pathlib.Path(os.environ.get("BUILD", ROOT / "build")).absolute() / "shaderstat"
Word = str | pathlib.Path


@dataclass(frozen=True)
class Cost:
    cpu: float  # Of the command and all that it started.
    wall: float
    megabytes: float  # Of the largest process.
    own_cpu: float  # These two are of the first process alone.
    own_megabytes: float
    output: str


def _follow_memory(pid: int, peaks: list[int], ended: threading.Event) -> None:
    while not ended.wait(0.02):
        with suppress(OSError):
            status = pathlib.Path(f"/proc/{pid}/status").read_text()
            peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))


def measure(*words: Word, folder: Word | None = None) -> Cost:
    """Ends the benchmark if the command fails."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started, peaks, ended = time.monotonic(), [0], threading.Event()
        child = subprocess.Popen(words, cwd=folder, stdout=output, stderr=errors)
        threading.Thread(target=_follow_memory, args=(child.pid, peaks, ended)).start()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        wall = time.monotonic() - started
        ended.set()
        # Until it is reaped, a process still tells its own time apart from its children's.
        fields = pathlib.Path(f"/proc/{child.pid}/stat").read_text().rpartition(") ")[2].split()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(errors.read()[-2000:].decode(errors="replace")
                     + f"{' '.join(map(str, words))} ended with status {child.returncode}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024,
                    (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"),
                    max(peaks) / 1024, output.read().decode(errors="replace"))


def best_of(times: int, *words: Word) -> Cost:
    return min((measure(*words) for _ in range(times)), key=lambda cost: cost.cpu)


def best_fresh_run(times: int, corpus: Word, *options: str) -> Cost:
    """Each into a database of its own, which has none of the code stored yet."""
    def run() -> Cost:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            return measure(SHADERSTAT, "run", f"--db={folder}/fresh.db", *options, corpus)

    return min((run() for _ in range(times)), key=lambda cost: cost.cpu)


@contextmanager
def scratch_folder() -> Iterator[pathlib.Path]:
    """The current folder meanwhile, with an empty cache of its own."""
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        os.environ["XDG_CACHE_HOME"] = f"{name}/cache"
        yield pathlib.Path(name)


class Table:
    def __init__(self, title: str) -> None:
        self.missed = False
        print(f"\n{title:46}  CPU s  wall s     MB", flush=True)

    def row(self, title: str, cost: Cost) -> Cost:
        print(f"{title:46}{cost.cpu:7.3f}{cost.wall:8.3f}{cost.megabytes:7.0f}", flush=True)
        return cost

    def require(self, claim: str, holds: bool) -> None:
        self.missed |= not holds
        print(f"  {'ok' if holds else 'MISSED'}: {claim}", flush=True)
