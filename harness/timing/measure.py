"""Times the compilers of two stored runs against each other, and stores the result with the runs.

usage: measure [--own-cache] DATABASE DESCRIPTOR SECONDS JOBS TIMEOUT

The open file DESCRIPTOR describes the two sides. Standard output has warnings for the user.
"""
from __future__ import annotations

import argparse
import dataclasses
import math
import os
import pathlib
import random
import secrets
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from statistics import fmean
from typing import Sequence

from harness.timing.job import Programs, Side, read_sides, shared_programs
from harness.timing.procedure import Total, Unit, measure_total, slower_passes, slower_shaders
from harness.timing.rounds import LaneSampler, Setup, measure_round
from harness.timing.stopwatches import Item, WorkerStopwatch, write_warm_ups
from harness.workers.client import WorkerError
from reports.compile_time import EARLIER, LATER, TIMING_PROPERTY, CompileTime, Estimate
from reports.database import Database
from reports.model import ReportError, storable
from reports.notes import counted

PILOT_ITEMS, PILOT_SECONDS = 32, 0.3
# A round should compile for this long, and for several times as long as its workers take to start.
# It should be short enough for the time limit to hold many.
ROUND_SECONDS, ROUND_STARTS, ROUNDS_IN_LIMIT = 0.15, 3, 40
# A command gets files in batches, as in a run, or its start-up would be most of what is timed.
LARGEST_BATCH = 32


def survey(setup: Setup, shared: dict[str, Programs]) -> tuple[list[Item], float]:
    """Finds out what both sides can do. Returns the items, and how long the sides take to start."""
    started = time.monotonic()
    with ExitStack() as stack:
        workers = [each for each in setup.start(stack) if isinstance(each, WorkerStopwatch)]
        start_seconds = time.monotonic() - started
        setup.by_pass = bool(workers) and all(each.reports_passes for each in workers)
        can_share = bool(workers) and all(each.can_share for each in workers)
        items = []
        for entry, programs in shared.items():
            if can_share and programs.compiled != {""}:
                count = min(each.count_programs(entry) for each in workers)
                items += [Item(entry, programs, index) for index in range(count)]
            elif not programs.fatal:
                items.append(Item(entry, programs))
    return items, start_seconds


def batches(sides: Sequence[Side], items: Sequence[Item], size: int) -> list[Unit]:
    alike = defaultdict(list)
    for number in random.sample(range(len(items)), len(items)):
        alike[str([side.entries[items[number].entry].settings for side in sides])].append(number)
    return [tuple(numbers[at:at + size])
            for numbers in alike.values() for at in range(0, len(numbers), size)]


def plan_blocks(setup: Setup, items: Sequence[Item], start_seconds: float,
                limit: float) -> list[list[Unit]]:
    """Deals the items out at random, so that any of the blocks are a fair sample. A pilot round,
    whose times serve nothing else, says how many fit in each."""
    tried = random.sample(range(len(items)), min(len(items), PILOT_ITEMS))
    pilot = measure_round(setup, {(number,): [items[number]] for number in tried},
                          start_seconds + PILOT_SECONDS)
    cost = fmean(map(sum, pilot.round.times.values())) if pilot.round.times else ROUND_SECONDS
    longest = limit / ROUNDS_IN_LIMIT
    if setup.sides[0].kind == "command":
        units = batches(setup.sides, items, min(math.ceil(longest / cost), LARGEST_BATCH))
    else:
        units = [(number,) for number in range(len(items))]
    random.shuffle(units)
    seconds = min(max(ROUND_SECONDS, ROUND_STARTS * start_seconds), longest)
    count = min(math.ceil(cost * len(items) / seconds), len(units))
    return [units[at::count] for at in range(count)]


def remarks(setup: Setup, sampler: LaneSampler, total: Total, limit: float) -> list[str]:
    found = []
    if total.is_sample:
        found.append(f"The limit of {limit:g} s (--time-limit) left time only for a random sample "
                     "of the programs.")
    elif not total.is_settled:
        found.append(f"The limit of {limit:g} s (--time-limit) came before the interval was narrow."
                     if total.ran_out else "The times vary too much for a narrower interval.")
    if not setup.by_pass and setup.sides[0].kind != "command":
        found.append("One of the compilers does not time its passes, so none is named, and the "
                     "times include listing the code.")
    if causes := [cause for unit, cause in sampler.failures.items() for _ in unit if cause]:
        found.append(f"{counted(len(causes), 'input')} could not be timed: "
                     + storable(causes[0].splitlines()[0]))
    return found


def shader_estimate(prefix: str, item: Item, names: list[str], found: Estimate) -> Estimate:
    name = names[0] if len(names) == 1 else item.entry
    return dataclasses.replace(found, name=prefix + storable(name))


def time_sides(setup: Setup, shared: dict[str, Programs], prefix: str, limit: float,
               jobs: int) -> CompileTime:
    started = time.monotonic()
    items, start_seconds = survey(setup, shared)
    if not items:
        raise ReportError("every file has a program that crashes or hangs")
    blocks = plan_blocks(setup, items, start_seconds, limit)
    with closing(LaneSampler(setup, items, jobs, started)) as sampler:
        total = measure_total(sampler, blocks, limit)
        if not total:
            raise ReportError(max(sampler.failures.values(), default="")
                              or "the two sides did not compile the same programs")
        timed = sum(len(names) for unit, names in sampler.names.items()
                    if unit not in sampler.failures)
        rounds, notes = sampler.round_count, remarks(setup, sampler, total, limit)
        shaders = [shader_estimate(prefix, items[unit[0]], sampler.names[unit], found)
                   for unit, found in slower_shaders(sampler, total, limit).items()]
        if sampler.elapsed() > limit and not total.is_sample:
            notes.append("There was not time to test every shader that may have changed.")
        return CompileTime(total.estimate, slower_passes(total),
                           sorted(shaders, key=lambda each: -each.change),
                           sum(len(programs.compiled) for programs in shared.values()), timed,
                           rounds, round(sampler.elapsed(), 3), notes)


def store(connection: sqlite3.Connection, before: int, after: int, result: CompileTime) -> None:
    """Replaces an older result for this pair, and drops those whose other run is gone."""
    token = secrets.token_hex(8)
    earlier, later = TIMING_PROPERTY + EARLIER, TIMING_PROPERTY + LATER
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute(
            "DELETE FROM run_properties WHERE run = ?2 AND key IN (SELECT replace(key, ?3, ?4) "
            "FROM run_properties WHERE run = ?1 AND key GLOB ?3 || '*')",
            (before, after, earlier, later))
        connection.execute(
            "DELETE FROM run_properties AS own WHERE run = ?1 AND key GLOB ?2 || '*' AND NOT EXISTS"
            " (SELECT 1 FROM runs CROSS JOIN run_properties ON run = id AND "
            "key = replace(own.key, ?2, ?3))", (before, earlier, later))
        connection.executemany("INSERT INTO run_properties VALUES (?, ?, ?)", [
            (before, earlier + token, ""), (after, later + token, result.to_json())])


def abandon(folder: str) -> None:
    """The harness has ended, and leaves us only a moment."""
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main(arguments: argparse.Namespace) -> None:
    with open(arguments.descriptor, "rb") as file:
        sides = read_sides(file.read())
    with closing(Database(arguments.database)) as database:
        shared = shared_programs(database.connection, sides)
        prefix, = database.connection.execute("SELECT prefix FROM runs WHERE id = ?",
                                              [sides[1].run]).fetchone()
    if not shared:
        print("warning: no program compiled in both runs, so there is nothing to time")
        return
    with tempfile.TemporaryDirectory(prefix="shaderstat-time-") as folder:
        signal.signal(signal.SIGTERM, lambda *_: abandon(folder))
        if arguments.own_cache:
            os.environ["XDG_CACHE_HOME"] = folder
        warm_ups = write_warm_ups(pathlib.Path(folder),
                                  [sides[1].entries[entry].path for entry in shared])
        # Each side has only half of a core.
        setup = Setup(sides, warm_ups, 2 * arguments.timeout,
                      may_overlap=sides[0].kind != "command" or arguments.jobs > 1)
        result = time_sides(setup, shared, prefix, arguments.seconds, arguments.jobs)
    with closing(Database(arguments.database)) as database:
        store(database.connection, sides[0].run, sides[1].run, result)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--own-cache", action="store_true")
    for argument, kind in (("database", pathlib.Path), ("descriptor", int), ("seconds", float),
                           ("jobs", int), ("timeout", float)):
        parser.add_argument(argument, type=kind)
    try:
        main(parser.parse_args())
    except (ReportError, WorkerError, OSError, sqlite3.Error) as error:
        sys.exit(f"the runs are stored, but cannot be timed: {error}")
