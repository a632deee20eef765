"""Runs judges on every core, with answers that do not depend on how many there are."""
from __future__ import annotations

import threading
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Callable, Iterable, TypeVar

from harness.reduce.oracle.judge import Judge, Setup
from harness.workers.client import TICK_SECONDS

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Work that is no longer wanted may go on for this long, since a new worker costs more than a try.
GRACE_SECONDS = 0.5


class Interrupted(Exception):
    """By a signal, or because the answer is no longer wanted."""


class Panel:
    def __init__(self, setup: Setup, jobs: int, scratch: str, on_tick: Callable[[], None]) -> None:
        self.setup, self.jobs, self.scratch, self.on_tick = setup, jobs, scratch, on_tick
        self.signal = 0  # A handler sets it.
        self.threads = ThreadPoolExecutor(jobs)
        self.own = threading.local()
        self.judges: list[Judge] = []

    def poll(self) -> None:
        given_up = getattr(self.own, "given_up", None)
        if self.signal or given_up and time.monotonic() > given_up[0] + GRACE_SECONDS:
            raise Interrupted

    def own_judge(self, given_up: list[float]) -> Judge:
        """The calling thread's. `given_up` gets the time when its answer ceases to be wanted."""
        if not hasattr(self.own, "judge"):
            self.own.judge = Judge(self.setup, self.scratch, self.poll)
            self.judges.append(self.own.judge)
        self.own.given_up = given_up
        judge: Judge = self.own.judge
        return judge

    def first(self, items: Iterable[Item],
              ask: Callable[[Judge, Item], Answer | None]) -> tuple[Item, Answer] | None:
        """The first item in their order that gets a true answer. Later ones are asked meanwhile."""
        waiting, given_up = iter(items), list[float]()
        asked: deque[tuple[Item, Future[Answer | None]]] = deque()

        def answer_for(item: Item) -> Answer | None:
            return ask(self.own_judge(given_up), item)

        try:
            while True:
                self.poll()
                self.on_tick()
                while asked and asked[0][1].done():
                    item, future = asked.popleft()
                    if answer := future.result():
                        return item, answer
                running = [future for _, future in asked if not future.done()]
                is_found = any(future.done() and future.result() for _, future in asked)
                # One more than there are threads, so that none waits for the next to be made.
                if not is_found and len(running) < self.jobs + (self.jobs > 1):
                    for item in waiting:
                        asked.append((item, self.threads.submit(answer_for, item)))
                        break
                    else:
                        if not asked:
                            return None
                        wait(running, TICK_SECONDS, FIRST_COMPLETED)
                else:
                    wait(running, TICK_SECONDS, FIRST_COMPLETED)
        finally:
            given_up.append(time.monotonic())
            for _, future in asked:
                future.cancel()

    def ask(self, ask: Callable[[Judge], Answer]) -> Answer:
        found = self.first([None], lambda judge, _: [ask(judge)])
        assert found
        return found[1][0]

    def select(self, items: Iterable[Item], test: Callable[[Judge, Item], bool]) -> list[Item]:
        listed, passed = list(items), set()
        self.first(range(len(listed)),
                   lambda judge, at: passed.add(at) if test(judge, listed[at]) else None)
        return [listed[at] for at in sorted(passed)]

    def restart(self) -> None:
        """Ends all work and all workers. Those that are needed later start afresh."""
        self.threads.shutdown(cancel_futures=True)
        while self.judges:
            self.judges.pop().close()
        self.threads = ThreadPoolExecutor(self.jobs)
