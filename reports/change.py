"""How one measure changed over the shared shaders: totals, spreads, intervals and the verdict."""
from __future__ import annotations

import functools
import math
import operator
from dataclasses import dataclass
from itertools import compress
from typing import Iterable, cast

from reports.intervals import Interval, Spread, mean_interval, spread, total
from reports.measures import Measure
from reports.model import Column, Number


@dataclass(frozen=True)
class Totals:
    before: Number
    after: Number


@dataclass(frozen=True)
class Side:
    """The shaders that were helped, or those that were HURT."""
    rows: list[int]  # By rising relative change, with those that rose from zero last.
    change: Number
    from_zero: int
    absolute: Spread | None
    relative: Spread | None  # Of those that did not start from zero.


def relative_change(before: Number, after: Number) -> float:
    """A fraction; infinite for a change from zero."""
    if before == 0:
        return 0.0 if after == 0 else math.copysign(math.inf, after)
    # Dividing first rounds a tie such as 11.875% as report.py does, but loses a tiny change.
    return (before > 0 and after / before - 1) or (after - before) / abs(before)


class Change:
    """Rows index the comparison's shaders. Only `counted` rows have values on both sides."""

    def __init__(self, measure: Measure, before: Column, after: Column,
                 left_out: Iterable[int]) -> None:
        self.measure = measure
        self.one_sided: list[int] = []
        self.counted = [True] * len(before)
        if None in before or None in after:
            self.counted = [was is not None and now is not None for was, now in zip(before, after)]
            self.one_sided = [row for row, (was, now) in enumerate(zip(before, after))
                              if (was is None) != (now is None)]
        for row in left_out:
            self.counted[row] = False
        self.before, self.after = cast(list[Number], before), cast(list[Number], after)
        self.count = self.counted.count(True)
        differing = compress(range(len(before)), map(operator.ne, before, after))
        self.changed = [row for row in differing if self.counted[row]]

    def totals(self, rows: Iterable[int]) -> Totals:
        counted = list(filter(self.counted.__getitem__, rows))
        return Totals(total(map(self.before.__getitem__, counted)),
                      total(map(self.after.__getitem__, counted)))

    @functools.cached_property
    def shared(self) -> Totals:
        return Totals(total(compress(self.before, self.counted)),
                      total(compress(self.after, self.counted)))

    @functools.cached_property
    def affected(self) -> Totals:
        return self.totals(self.changed)

    @functools.cached_property
    def _deltas(self) -> list[Number]:
        before, after = self.before, self.after
        return [after[row] - before[row] for row in self.changed]

    @functools.cached_property
    def _fractions(self) -> list[float]:
        starts = map(self.before.__getitem__, self.changed)
        return [delta / abs(start) if start else math.inf
                for delta, start in zip(self._deltas, starts)]

    def _side(self, rising: bool) -> Side:
        mine = [(delta > 0) == rising for delta in self._deltas]
        rows, deltas = list(compress(self.changed, mine)), list(compress(self._deltas, mine))
        sizes = list(map(math.fabs, compress(self._fractions, mine)))
        order = sorted(range(len(rows)), key=sizes.__getitem__)
        from_zero = sizes.count(math.inf)
        return Side(list(map(rows.__getitem__, order)), total(deltas), from_zero,
                    spread(map(abs, deltas)),
                    spread(map(sizes.__getitem__, order[:len(order) - from_zero])))

    @functools.cached_property
    def helped(self) -> Side:
        """For a measure with no direction, the shaders in which it fell."""
        return self._side(rising=self.measure.direction == "higher")

    @functools.cached_property
    def hurt(self) -> Side:
        return self._side(rising=self.measure.direction != "higher")

    @property
    def words(self) -> tuple[str, str]:
        """What to call the two sides."""
        return ("fell", "rose") if self.measure.direction == "none" else ("helped", "HURT")

    @property
    def has_statistics(self) -> bool:
        """Not for spills and fills: they change rarely and by much, so a mean says nothing."""
        return self.measure.key not in ("spills", "fills")

    @functools.cached_property
    def intervals(self) -> tuple[Interval | None, Interval | None]:
        """Of the mean change and of the mean relative change, over the affected shaders."""
        if len(self.changed) <= 3 or not self.has_statistics:
            return None, None
        return (mean_interval(self._deltas),
                mean_interval(list(filter(math.isfinite, self._fractions))))

    @property
    def verdict(self) -> str | None:
        value, relative = self.intervals
        if value is None or self.measure.direction == "none":
            return None
        if value.includes_zero():
            return "Inconclusive result (value mean confidence interval includes 0)."
        if relative and relative.includes_zero():
            return "Inconclusive result (%-change mean confidence interval includes 0)."
        if relative and (value.low < 0) != (relative.low < 0):
            return ("Inconclusive result (value mean confidence interval and %-change mean "
                    "confidence interval disagree).")
        helped = (value.low < 0) == (self.measure.direction == "lower")
        name = "IR instructions" if self.measure.key == "ir" else self.measure.name
        return f"{name[0].upper()}{name[1:]} are {'helped' if helped else 'HURT'}."
