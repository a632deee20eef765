"""Summaries of a list of changes, and Student's t confidence interval for their mean."""
from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Iterable, Sequence

from reports.model import Number

_NORMAL_QUANTILE = 1.959963984540054  # 97.5%


@dataclass(frozen=True)
class Spread:
    min: Number
    max: Number
    mean: float
    median: Number


@dataclass(frozen=True)
class Interval:
    low: float
    high: float

    def includes_zero(self) -> bool:
        return self.low <= 0 <= self.high


def total(values: Iterable[Number]) -> Number:
    """Exact for integers of any size, and the same in any order for fractions."""
    listed = list(values)
    result = sum(listed)
    return result if isinstance(result, int) else math.fsum(listed)


def spread(values: Iterable[Number]) -> Spread | None:
    ordered = sorted(values)
    if not ordered:
        return None
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return Spread(ordered[0], ordered[-1], total(ordered) / len(ordered),
                  low if low == high else (low + high) / 2)


def _within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by the finite series for whole degrees of freedom."""
    odd = freedom % 2
    term, series = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if odd else series


def t_quantile(freedom: int, confidence: float = 0.95) -> float:
    """The t within which, either way, that share of the distribution lies."""
    if freedom > 500 and confidence == 0.95:
        # The Cornish-Fisher expansion is good to ten digits from here on.
        z = _NORMAL_QUANTILE
        return (z + (z ** 3 + z) / (4 * freedom)
                + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * freedom ** 2)
                + (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / (384 * freedom ** 3))
    low, high = 0.0, math.pi / 2
    for _ in range(55):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def mean_interval(values: Sequence[Number]) -> Interval | None:
    """The 95% interval, which needs two values or more."""
    count = len(values)
    if count < 2:
        return None
    mean = math.fsum(values) / count
    offsets = [value - mean for value in values]
    variance = math.fsum(map(operator.mul, offsets, offsets)) / (count - 1)
    margin = t_quantile(count - 1) * math.sqrt(variance / count)
    return Interval(mean - margin, mean + margin)
