"""An interval for the ratio of two times, from pairs of measurements.

The corpus is cut into blocks, and each block is measured in several rounds. A round is the unit of
replication, never a single program: the programs of a round share two processes, and with them
their luck with addresses and with the state of the machine.
"""
from __future__ import annotations

import functools
import math
from statistics import fmean, median, variance
from typing import Sequence

from reports.compile_time import Estimate
from reports.intervals import t_quantile

Pair = tuple[float, float]  # CPU seconds before and after.
Series = Sequence[Pair]  # One thing's pair in each round.

# A pair is an outlier if its ratio is this far from the median, as a logarithm and in median
# absolute deviations. Both are wide, since narrowing ordinary noise would narrow the interval.
OUTLIER_DISTANCE, OUTLIER_DEVIATIONS = 0.25, 6
# More degrees of freedom change the quantile by under 2%, and take longer to work out.
MOST_FREEDOM = 200
# Stands for an interval with no bound, which could not be stored.
WIDEST_MARGIN = math.log(100)

_quantile = functools.cache(t_quantile)


def median_ratio(series: Series) -> float:
    return math.exp(median(math.log(after / before) for before, after in series))


def winsorised(series: Series) -> Series:
    """Shortens the longer time of each outlier, as an interrupt or a page fault only ever adds.
    Outliers are judged against the thing's own rounds, so one that is always slower stays so."""
    if len(series) < 3 or not all(before and after for before, after in series):
        return series
    ratios = [math.log(after / before) for before, after in series]
    middle = median(ratios)
    reach = max(OUTLIER_DISTANCE,
                OUTLIER_DEVIATIONS * median(abs(ratio - middle) for ratio in ratios))
    least, most = math.exp(middle - reach), math.exp(middle + reach)
    return [(min(before, after / least), min(after, before * most)) for before, after in series]


def summed(several: Sequence[Series]) -> Series:
    """The totals of each round."""
    return [(sum(before for before, _ in pairs), sum(after for _, after in pairs))
            for pairs in zip(*several)]


def _variance_between(means: Sequence[Pair], before: float, after: float) -> tuple[float, float]:
    """By the jackknife over blocks. It also counts how much the blocks truly differ, as it must
    when they are only a sample of the corpus."""
    rests = [(before - one, after - other) for one, other in means]
    if len(means) < 2 or any(min(rest) <= 0 for rest in rests):
        return math.inf, 1
    freedom = len(means) - 1
    spread = variance(math.log(other / one) for one, other in rests)
    return spread * freedom ** 2 / len(means), freedom


def _variance_within(blocks: Sequence[Series], means: Sequence[Pair], before: float,
                     after: float) -> tuple[float, float]:
    """From the differences between the rounds of each block, by the delta method. The degrees of
    freedom are Satterthwaite's, with noise taken as proportional to a block's time. Its measured
    variance would not do: a large block's few rounds may agree by chance."""
    spread = sum(variance(other / after - one / before for one, other in block) / len(block)
                 for block in blocks)
    weights = [sum(mean) ** 2 / len(block) for mean, block in zip(means, blocks)]
    return spread, sum(weights) ** 2 / sum(weight ** 2 / (len(block) - 1)
                                           for weight, block in zip(weights, blocks))


def estimate(name: str, blocks: Sequence[Series], error_rate: float, allowance: float,
             is_sample: bool = False) -> Estimate:
    """The time of all the blocks, with an interval that misses at `error_rate`. It is then widened
    by `allowance`, a fraction, for what repeating cannot average out."""
    means = [(fmean(pair[0] for pair in block), fmean(pair[1] for pair in block))
             for block in blocks]
    (before, after), = summed([[mean] for mean in means])
    if not before or not after:
        return Estimate(name, before, after, after - before, after - before)
    spread, freedom = (_variance_between(means, before, after)
                       if is_sample or min(map(len, blocks)) < 2
                       else _variance_within(blocks, means, before, after))
    quantile = _quantile(min(max(int(freedom + 1e-6), 1), MOST_FREEDOM), 1 - error_rate)
    factor = math.exp(min(quantile * math.sqrt(spread), WIDEST_MARGIN)) * (1 + allowance)
    return Estimate(name, before, after, after / factor - before, after * factor - before)
