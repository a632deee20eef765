"""Decides what to measure next and when to stop. docs/user/compile-time.md describes the method.

Each of the three kinds of claim (the total, any pass, any shader) is false at most at ERROR_RATE.
That rate is divided beforehand among all the looks at the data and all the things looked at, so
neither stopping early nor testing many things can add to it.
"""
from __future__ import annotations

import math
import random
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import Iterable, Protocol, Sequence

from harness.timing.estimate import Pair, Series, estimate, median_ratio, summed, winsorised
from reports.compile_time import Estimate

ERROR_RATE = 0.05
# Two builds of the same source can differ by this much, from where the linker put their code.
TOTAL_ALLOWANCE, SHADER_ALLOWANCE, PASS_ALLOWANCE = 0.01, 0.03, 0.05
# A pass that adds less of the total than this is not worth naming.
LEAST_PASS_SHARE = 0.002

# The rounds double from one look to the next.
FIRST_ROUNDS, LOOKS = 10, 7
LEAST_ROUNDS = 4  # These are made however long they take.
TOTAL_SHARE = 0.7  # Of the time limit. The rest is for naming shaders.
# It can tell once the interval lies within the first of these, or reaches no further than the
# second either way. For a claim, the third is near enough, or a quarter of the change.
NEGLIGIBLE, FINEST_MARGIN, CLAIM_MARGIN = 0.03, 0.015, 0.02

# How many suspects are kept, and how many rounds they then get.
SCREENINGS = (240, 2), (60, 3)
MOST_SHADERS, CONFIRMING_ROUNDS = 20, (4, 12, 36)

Unit = tuple[int, ...]  # The programs that are timed as one, by number. Only a command has several.


@dataclass
class Round:
    """A unit that could not be timed is left out."""
    times: dict[Unit, Pair] = field(default_factory=dict)
    passes: dict[str, Pair] = field(default_factory=dict)  # Summed over the units.


class Sampler(Protocol):
    def elapsed(self) -> float:
        """Wall seconds since timing began."""

    def measure(self, blocks: Sequence[Sequence[Unit]], until: float,
                least: int = 0) -> Sequence[Round | None]:
        """A round of each block. Apart from the first `least`, those that would begin after `until`
        are None."""


@dataclass
class Total:
    estimate: Estimate
    blocks: list[list[Round]]  # Only those that have any.
    is_sample: bool  # The time ran out before each block had a round.
    is_settled: bool
    ran_out: bool


def series_by_unit(rounds: Iterable[Round | None]) -> dict[Unit, list[Pair]]:
    found = defaultdict(list)
    for each in filter(None, rounds):
        for unit, pair in each.times.items():
            found[unit].append(pair)
    return found


def _block_totals(rounds: Sequence[Round]) -> Series:
    return summed([winsorised(series) for series in series_by_unit(rounds).values()
                   if len(series) == len(rounds)])


def _is_settled(total: Estimate) -> bool:
    low, high = total.relative(total.low), total.relative(total.high)
    margin = (high - low) / 2
    if low > 0 or high < 0:
        return margin <= max(CLAIM_MARGIN, abs(total.relative(total.change)) / 4)
    return max(-low, high) <= NEGLIGIBLE or margin <= FINEST_MARGIN


def measure_total(sampler: Sampler, blocks: Sequence[Sequence[Unit]], limit: float) -> Total | None:
    """Sweeps over all the blocks until it can tell. None if nothing could be timed."""
    rounds: list[list[Round]] = [[] for _ in blocks]
    sweeps_done, first_sweeps = 0, math.ceil(FIRST_ROUNDS / len(blocks))
    for look in range(LOOKS):
        sweeps = (first_sweeps << look) - sweeps_done
        results = sampler.measure(list(blocks) * sweeps, limit * TOTAL_SHARE,
                                  0 if look else LEAST_ROUNDS)
        sweeps_done += sweeps
        for index, result in enumerate(results):
            if result and result.times:
                rounds[index % len(blocks)].append(result)
        totals = list(filter(None, map(_block_totals, rounds)))
        if not totals:
            return None
        is_sample = not look and not all(results[:len(blocks)])
        found = estimate("", totals, ERROR_RATE / LOOKS, TOTAL_ALLOWANCE, is_sample)
        if _is_settled(found) or not all(results):
            break
    return Total(found, list(filter(None, rounds)), is_sample, _is_settled(found), not all(results))


def _largest_first(estimates: Iterable[Estimate]) -> list[Estimate]:
    return sorted(estimates, key=lambda each: -each.change)


def slower_passes(total: Total) -> list[Estimate]:
    names = {name for rounds in total.blocks for each in rounds for name in each.passes}
    estimates = (estimate(name, [winsorised([each.passes.get(name, (0, 0)) for each in rounds])
                                 for rounds in total.blocks],
                          ERROR_RATE / LOOKS / len(names), PASS_ALLOWANCE, total.is_sample)
                 for name in sorted(names))
    return _largest_first(each for each in estimates if each.low > 0
                          and each.change >= LEAST_PASS_SHARE * total.estimate.before)


def _suspects(known: dict[Unit, list[Pair]], most: int, seconds: float) -> list[Unit]:
    """In turn those that seem to have grown by the largest factor and by the most time, so far as a
    round of them fits in `seconds`."""
    ratios = {unit: ratio for unit, series in known.items()
              if (ratio := median_ratio(series)) > 1 + SHADER_ALLOWANCE}
    costs = {unit: median(sum(pair) for pair in known[unit]) for unit in ratios}
    by_ratio = sorted(ratios, key=lambda unit: -ratios[unit])
    by_time = sorted(ratios, key=lambda unit: costs[unit] * (1 - ratios[unit]) / (1 + ratios[unit]))
    chosen: list[Unit] = []
    for unit in dict.fromkeys(unit for both in zip(by_ratio, by_time) for unit in both):
        if len(chosen) < most and (costs[unit] <= seconds or not chosen):
            chosen.append(unit)
            seconds -= costs[unit]
    return chosen


def _confirm(sampler: Sampler, suspects: list[Unit], limit: float) -> dict[Unit, Estimate]:
    """Uses none of the times that made them suspects: among thousands, some were just unlucky."""
    error_rate = ERROR_RATE / max(len(suspects), 1) / len(CONFIRMING_ROUNDS)
    rounds: list[Round | None] = []
    confirmed = {}
    for count in CONFIRMING_ROUNDS:
        if not suspects:
            break
        rounds += sampler.measure([suspects] * (count - len(rounds)), limit)
        known = series_by_unit(rounds)
        for unit in filter(known.get, suspects):
            if (found := estimate("", [winsorised(known[unit])], error_rate,
                                  SHADER_ALLOWANCE)).low > 0:
                confirmed[unit] = found
        # The first look is mainly to clear the innocent: its intervals are too wide to be of use.
        suspects = [unit for unit in suspects if unit in known
                    and (unit not in confirmed or count == CONFIRMING_ROUNDS[0])
                    and median_ratio(known[unit]) > 1 + 2 * SHADER_ALLOWANCE]
    return confirmed


def slower_shaders(sampler: Sampler, total: Total, limit: float) -> dict[Unit, Estimate]:
    """Narrows the programs down to a few suspects, and then tests those."""
    def spare_seconds() -> float:
        return limit - sampler.elapsed()

    known = series_by_unit(each for rounds in total.blocks for each in rounds)
    if any(len(unit) > 1 for unit in known):
        # Batches say nothing of single files.
        singles = [[(number,)] for unit in known for number in unit]
        random.shuffle(singles)
        known = series_by_unit(sampler.measure(singles, limit - spare_seconds() / 2))
    for most, count in SCREENINGS:
        suspects = _suspects(known, most, spare_seconds() / 4 / count)
        known = {unit: known[unit] for unit in suspects}
        if len(known) > MOST_SHADERS and any(len(series) < 2 * count for series in known.values()):
            for unit, series in series_by_unit(sampler.measure([suspects] * count, limit)).items():
                known[unit] += series
    suspects = _suspects(known, MOST_SHADERS, spare_seconds() / CONFIRMING_ROUNDS[1])
    return _confirm(sampler, suspects, limit)
