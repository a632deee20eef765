"""Keeps the best candidate so far, and tries others against it: delta debugging, for any format."""
from __future__ import annotations

import hashlib
import math
import os
import pathlib
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Callable, Generic, Iterable, Iterator, Sequence, TypeVar

from harness.reduce.oracle.judge import NOT_STANDARD, SEEN_BY_CHANCE, Judge, Judgement, Question
from harness.reduce.oracle.panel import Panel
from harness.reduce.oracle.progress import Progress

COARSE_PARTS = 4, 16

State = TypeVar("State")
Change = TypeVar("Change")


@dataclass(frozen=True)
class Candidate(Generic[State]):
    state: State  # The format's own.
    data: bytes
    size: tuple[int, ...]  # Each step of a search makes it less, so the search ends.
    must_be_standard: bool = False  # It lacks something that genc excuses and drivers do not.


def describe_size(data: bytes) -> str:
    lines = len(data.splitlines())
    size = f"{len(data):,} bytes"
    return size if b"\0" in data else f"{lines:,} line{'s' * (lines != 1)}, {size}"


class Search:
    def __init__(self, panel: Panel, progress: Progress, question: Question, data: bytes,
                 judgement: Judgement, path: pathlib.Path) -> None:
        self.panel, self.progress, self.question, self.path = panel, progress, question, path
        self.known: dict[tuple[Question, bytes], Judgement | None] = {}
        self.tolerated = frozenset[str]()
        self.keep(data, judgement)

    def keep(self, data: bytes, judgement: Judgement) -> None:
        self.data, self.judgement = data, judgement
        partial = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(self.path)
        self.progress.size = describe_size(data)

    @property
    def flaws(self) -> frozenset[str]:
        return self.judgement.flaws - self.tolerated

    @contextmanager
    def tolerating(self, *more: str) -> Iterator[None]:
        """In a large program, chance decides whether the trials see a flaw. If one that they had
        just missed counted as gone, most later steps would seem to bring it back."""
        self.tolerated = (self.flaws & SEEN_BY_CHANCE).union(more)
        try:
            yield
        finally:
            self.tolerated = frozenset()

    def judged(self, judge: Judge, question: Question, data: bytes) -> Judgement | None:
        key = question, hashlib.blake2b(data, digest_size=16).digest()
        if key not in self.known:
            self.known[key] = judge.judge(question, data)
            self.progress.tries += 1
        return self.known[key]

    def find(self, candidates: Iterable[Candidate[State]],
             repairs: bool = False) -> tuple[Candidate[State], Judgement] | None:
        """The first that shows the fault and has no new flaw; for `repairs`, that has fewer."""
        flaws, question = self.flaws, self.question

        def ask(judge: Judge, candidate: Candidate[State]) -> Judgement | None:
            judgement = self.judged(judge, question, candidate.data)
            own = judgement.flaws - self.tolerated if judgement else flaws
            if candidate.must_be_standard and NOT_STANDARD in own:
                return None
            return judgement if (own < flaws if repairs else own <= flaws) else None
        return self.panel.first(candidates, ask)

    def take(self, candidates: Iterable[Candidate[State]],
             repairs: bool = False) -> Candidate[State] | None:
        found = self.find(candidates, repairs)
        if found:
            self.keep(found[0].data, found[1])
        return found[0] if found else None


class Shrinker(Generic[State]):
    """The base of each format's reducer."""

    def __init__(self, search: Search, best: Candidate[State]) -> None:
        self.search, self.best = search, best
        self.most_parts = math.inf  # Into which `bisect` divides its changes.

    def adopt(self, candidate: Candidate[State]) -> None:
        self.best = candidate

    def take(self, candidates: Iterable[Candidate[State]], repairs: bool = False) -> bool:
        """Takes the first that will do, whatever its size."""
        found = self.search.take(candidates, repairs)
        if found:
            self.adopt(found)
        return found is not None

    def take_smaller(self, numbered: Iterable[tuple[int, Candidate[State]]]) -> int | None:
        """Takes the first that is smaller and will do, and returns its number."""
        numbers: dict[int, int] = {}

        def smaller() -> Iterator[Candidate[State]]:
            for number, candidate in numbered:
                self.search.panel.poll()
                if candidate.size < self.best.size:
                    numbers[id(candidate)] = number
                    yield candidate
        return numbers[id(self.best)] if self.take(smaller()) else None

    def settle(self, *steps: Callable[[], None]) -> None:
        """Repeats the steps until they gain nothing."""
        size = None
        while size != self.best.size:
            size = self.best.size
            for step in steps:
                step()

    def shrink_coarsely(self, step: Callable[[], None]) -> None:
        """A try costs most while the input is large, so each is then to remove much of it."""
        for self.most_parts in COARSE_PARTS:
            self.settle(step)
        self.most_parts = math.inf

    def scan(self, step: str,
             numbered_from: Callable[[int], Iterable[tuple[int, Candidate[State]]]]) -> None:
        """Goes once through the places that could change, and stays at one while it does."""
        self.search.progress.step = step
        number: int | None = 0
        while number is not None:
            number = self.take_smaller(numbered_from(number))

    def bisect(self, step: str, list_changes: Callable[[], Sequence[Change]],
               make: Callable[[Sequence[Change]], Candidate[State]], largest: int = 0) -> None:
        """Tries all the changes together, then each half, and so on down to each alone."""
        count = len(list_changes())
        width = min(count, largest or count)

        def chunks(first: int) -> Iterator[tuple[int, Candidate[State]]]:
            changes = list_changes()
            return ((at, make(changes[at:at + width])) for at in range(first, len(changes), width))

        while width and len(list_changes()) <= width * self.most_parts:
            self.scan(step, chunks)
            width = (min(width, len(list_changes())) + 1) // 2 if width > 1 else 0
