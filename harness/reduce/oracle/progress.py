"""Shows how far a reduction has come: on a terminal as one line that changes, and otherwise as a
line now and then."""
from __future__ import annotations

import sys
import time

SECONDS_ON_TERMINAL = 0.1
SECONDS_IN_LOG = 2.0


class Progress:
    def __init__(self) -> None:
        self.is_terminal = sys.stderr.isatty()
        self.started = self.drawn = time.monotonic()
        self.size, self.step, self.tries = "", "compiling", 0
        self.logged_size = ""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def draw(self, at_once: bool = False) -> None:
        pause = SECONDS_ON_TERMINAL if self.is_terminal else SECONDS_IN_LOG
        if not at_once and time.monotonic() < self.drawn + pause:
            return
        self.drawn = time.monotonic()
        parts = f"{self.seconds:.0f} s", f"{self.tries} tries", self.size
        line = f"{', '.join(filter(None, parts))}: {self.step}"
        if self.is_terminal:
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        elif self.size != self.logged_size:
            self.logged_size = self.size
            print(line, file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        if self.is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        print(text, flush=True)
