"""The statistics of `--time`, on a simulated machine whose noise is seeded."""
import math
import random

import pytest

from harness.timing import procedure
from harness.timing.estimate import estimate, winsorised
from harness.timing.procedure import Round, measure_total, slower_passes, slower_shaders
from reports.intervals import t_quantile

pytestmark = pytest.mark.python_only

PASSES = {"parse": 0.5, "fold": 0.3, "place": 0.15, "emit": 0.05}


class Machine:
    """Its speed drifts, each process has its luck, going first costs, and there are interrupts."""

    def __init__(self, seed, programs=16, slowdown=lambda program, name: 1, noise=0.06, luck=0.01):
        self.random, self.now = random.Random(seed), 0
        self.slowdown, self.noise, self.luck = slowdown, noise, luck
        self.costs = [self.random.lognormvariate(math.log(0.001), 1) for _ in range(programs)]

    def elapsed(self):
        return self.now

    def round(self, block):
        found, draw = Round(), self.random
        lucks = [draw.lognormvariate(0, self.luck) for _ in range(2)]
        for unit in block:
            drift, first, sides = draw.lognormvariate(0, 0.2), draw.randrange(2), []
            for side in range(2):
                factor = (drift * lucks[side] * draw.lognormvariate(0, self.noise)
                          * (1.03 if side == first else 1) * (4 if draw.random() < 0.005 else 1))
                sides.append({name: factor * share * sum(
                    self.costs[each] * (self.slowdown(each, name) if side else 1) for each in unit)
                    for name, share in PASSES.items()})
            found.times[unit] = tuple(sum(side.values()) for side in sides)
            for name in PASSES:
                sums = found.passes.get(name, (0, 0))
                found.passes[name] = sums[0] + sides[0][name], sums[1] + sides[1][name]
            self.now += sum(found.times[unit])
        return found

    def measure(self, blocks, until, least=0):
        return [self.round(block) if index < least or self.now <= until else None
                for index, block in enumerate(blocks)]

    def total(self, blocks=1, limit=30):
        units = [(number,) for number in range(len(self.costs))]
        return measure_total(self, [units[at::blocks] for at in range(blocks)], limit)

    def truth(self):
        return sum(cost * share * self.slowdown(program, name) for name, share in PASSES.items()
                   for program, cost in enumerate(self.costs)) / sum(self.costs) - 1


def covers(total, change):
    found = total.estimate
    return found.relative(found.low) <= change <= found.relative(found.high)


def test_the_quantiles_are_those_of_the_tables():
    assert t_quantile(9, 0.99) == pytest.approx(3.2498, abs=1e-4)
    assert t_quantile(30, 0.999) == pytest.approx(3.6460, abs=1e-4)


def test_one_block_has_the_interval_of_a_paired_t_test():
    found = estimate("", [[(1, 1.1), (1, 1.2), (1, 1.3)]], 0.05, 0)
    margin = 4.3027 * 0.1 / math.sqrt(3) / 1.2
    assert (found.before, found.after) == pytest.approx((1, 1.2))
    assert (found.low, found.high) == pytest.approx(
        (1.2 * math.exp(-margin) - 1, 1.2 * math.exp(margin) - 1), abs=1e-4)


def test_an_outlier_is_shortened_but_a_lasting_change_is_not():
    assert winsorised([(1, 9)] * 4) == pytest.approx([(1, 9)] * 4)
    (_, after), (before, _), *_ = winsorised([(1, 9), (9, 1), (1, 1), (1, 1), (1, 1)])
    assert 1 < after < 1.5 and 1 < before < 1.5


@pytest.mark.parametrize("blocks", [1, 3, 12])
def test_repeated_looks_keep_false_claims_rare_even_with_no_allowance(blocks, monkeypatch):
    monkeypatch.setattr(procedure, "TOTAL_ALLOWANCE", 0)
    totals = [Machine(seed, programs=12).total(blocks, limit=8) for seed in range(60)]
    assert sum(not covers(total, 0) for total in totals) <= 3


def test_the_luck_of_a_process_is_not_taken_for_a_change():
    totals = [Machine(seed, noise=0.002, luck=0.05).total(limit=3) for seed in range(30)]
    assert all(covers(total, 0) for total in totals)


@pytest.mark.parametrize("factor", [1.05, 0.95])
def test_five_percent_is_found_either_way(factor):
    totals = [Machine(seed, slowdown=lambda *_: factor).total() for seed in range(20)]
    assert all(covers(total, factor - 1) and not covers(total, 0) for total in totals)


def test_it_stops_as_soon_as_it_can_tell():
    def rounds(**machine):
        return len(Machine(1, **machine).total().blocks[0])

    assert rounds(slowdown=lambda *_: 2) == procedure.FIRST_ROUNDS < rounds() < rounds(noise=0.15)


def test_at_the_limit_a_sample_still_has_an_honest_interval():
    machines = [Machine(seed, 600, lambda program, _: 1 + program % 4 / 10) for seed in range(20)]
    totals = [machine.total(blocks=60, limit=0.7) for machine in machines]
    assert all(total.is_sample and len(total.blocks) < 30 for total in totals)
    assert all(covers(total, each.truth()) for total, each in zip(totals, machines))
    assert all(machine.now < 0.7 for machine in machines)


def test_one_slow_program_counts_in_the_total_and_is_named_alone_among_thousands():
    machine = Machine(2, 2000, lambda program, _: {7: 200, 1500: 1.4}.get(program, 1))
    machine.costs[7] = machine.costs[1500] = 0.001
    total = machine.total(blocks=20, limit=60)
    assert covers(total, machine.truth()) and total.estimate.low > 0
    assert set(slower_shaders(machine, total, 60)) == {(7,), (1500,)}


def test_nothing_is_named_among_thousands_that_did_not_change():
    for seed in range(5):
        machine = Machine(seed, 2000, noise=0.15)
        total = machine.total(blocks=20, limit=12)
        assert (slower_passes(total), slower_shaders(machine, total, 30)) == ([], {})


def test_the_pass_is_named_alone():
    for seed in range(5):
        total = Machine(seed, slowdown=lambda _, name: 1.4 if name == "place" else 1).total()
        assert [each.name for each in slower_passes(total)] == ["place"]


def test_a_file_is_named_though_the_total_was_timed_in_batches():
    machine = Machine(3, 64, lambda program, _: 2 if program == 40 else 1)
    total = measure_total(machine, [[tuple(range(32))], [tuple(range(32, 64))]], 30)
    assert set(slower_shaders(machine, total, 30)) == {(40,)}
