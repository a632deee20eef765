"""Measures rounds, one at a time on each core.

A machine's speed drifts by far more than the change that is sought. So both sides are given each
program at the same moment, on one core, with a toss for who is first. The kernel then has them take
turns of a few milliseconds, however long the program takes. A process keeps its luck with addresses
for life, so each round has two new ones, and compiles no program twice in them.
"""
from __future__ import annotations

import math
import multiprocessing
import os
import random
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Sequence

from harness.timing.job import Side
from harness.timing.procedure import Round, Unit
from harness.timing.stopwatches import CommandStopwatch, Item, Reading, WorkerStopwatch
from harness.workers.client import WorkerError

# Glslang takes longer than this, and finding its work in the cache does not.
CACHE_MISS_SECONDS = 0.002

Stopwatch = WorkerStopwatch | CommandStopwatch


@dataclass
class Setup:
    sides: list[Side]
    warm_ups: list[str]
    timeout: float
    may_overlap: bool  # A command that was told to run alone may be unable to do otherwise.
    by_pass: bool = True

    def start(self, stack: ExitStack) -> list[Stopwatch]:
        stopwatches: dict[int, Stopwatch] = {}
        for index in random.sample(range(2), 2):
            side = self.sides[index]
            stopwatches[index] = (CommandStopwatch(side, self.timeout) if side.kind == "command"
                                  else WorkerStopwatch(side, self.by_pass, self.timeout))
            stack.enter_context(closing(stopwatches[index]))
            stopwatches[index].warm_up(self.warm_ups)
        return [stopwatches[0], stopwatches[1]]


@dataclass
class Outcome:
    round: Round = field(default_factory=Round)
    names: dict[Unit, list[str]] = field(default_factory=dict)
    failures: dict[Unit, str] = field(default_factory=dict)  # "" for a known fault.
    missed_cache: bool = False  # On one side only, which glslang leaves with cold CPU caches.

    def add(self, unit: Unit, before: Reading, after: Reading) -> None:
        if not before.names or before.names != after.names or min(before.seconds,
                                                                  after.seconds) <= 0:
            return
        self.names[unit] = after.names
        self.round.times[unit] = before.seconds, after.seconds
        for name in before.passes.keys() | after.passes.keys():
            one, other = self.round.passes.get(name, (0, 0))
            self.round.passes[name] = (one + before.passes.get(name, 0),
                                       other + after.passes.get(name, 0))
        less, more = sorted([before.other_seconds, after.other_seconds])
        self.missed_cache |= more > 2 * less + CACHE_MISS_SECONDS


def _read_both(stopwatches: Sequence[Stopwatch], items: Sequence[Item],
               may_overlap: bool) -> tuple[Reading, Reading]:
    first, second = random.sample(range(2), 2)
    finish_first = stopwatches[first].begin(items)
    readings = {} if may_overlap else {first: finish_first()}
    readings[second] = stopwatches[second].begin(items)()
    if may_overlap:
        readings[first] = finish_first()
    return readings[0], readings[1]


def measure_round(setup: Setup, units: dict[Unit, list[Item]],
                  seconds: float = math.inf) -> Outcome:
    """Passes over the units that are left after `seconds`."""
    outcome, waiting, started = Outcome(), random.sample(list(units), len(units)), time.monotonic()
    while waiting:
        with ExitStack() as stack:
            stopwatches = setup.start(stack)
            try:
                while waiting:
                    unit = waiting.pop()
                    outcome.add(unit, *_read_both(stopwatches, units[unit], setup.may_overlap))
                    if time.monotonic() - started > seconds and outcome.names:
                        waiting.clear()
            except WorkerError as error:
                outcome.failures[unit] = str(error)
    return outcome


class _Lane:
    """A process that keeps to one core, as do those that it starts. It is forked, so it has the
    setup and the items without their being sent with each round."""
    setup: Setup
    items: Sequence[Item]

    @classmethod
    def begin(cls, setup: Setup, items: Sequence[Item],
              cores: multiprocessing.SimpleQueue[int]) -> None:
        cls.setup, cls.items = setup, items
        os.sched_setaffinity(0, [cores.get()])

    @classmethod
    def measure(cls, block: Sequence[Unit], deadline: float, is_first: bool) -> Outcome | None:
        if time.monotonic() > deadline:
            return None
        units = {unit: [cls.items[number] for number in unit] for unit in block}
        try:
            outcome = measure_round(cls.setup, units)
            return measure_round(cls.setup, units) if is_first and outcome.missed_cache else outcome
        except WorkerError as error:
            raise WorkerError(str(error)) from None  # Its subclasses do not survive pickling.


class LaneSampler:
    def __init__(self, setup: Setup, items: Sequence[Item], jobs: int, started: float) -> None:
        self.started = started
        self.names: dict[Unit, list[str]] = {}
        self.failures: dict[Unit, str] = {}
        self.round_count = 0
        self._tried: set[Unit] = set()
        context, cores = multiprocessing.get_context("fork"), list(os.sched_getaffinity(0))
        queue, lanes = context.SimpleQueue(), min(jobs, len(cores))
        for core in random.sample(cores, lanes):
            queue.put(core)
        self._lanes = ProcessPoolExecutor(lanes, context, _Lane.begin, (setup, items, queue))

    def close(self) -> None:
        self._lanes.shutdown(cancel_futures=True)

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def measure(self, blocks: Sequence[Sequence[Unit]], until: float,
                least: int = 0) -> list[Round | None]:
        futures = []
        for index, block in enumerate(blocks):
            futures.append(self._lanes.submit(
                _Lane.measure, [unit for unit in block if unit not in self.failures],
                math.inf if index < least else self.started + until,
                not self._tried.issuperset(block)))
            self._tried.update(block)
        outcomes = [future.result() for future in futures]
        for outcome in filter(None, outcomes):
            self.names.update(outcome.names)
            self.failures.update(outcome.failures)
            self.round_count += 1
        return [outcome.round if outcome else None for outcome in outcomes]
