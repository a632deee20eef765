"""What `run --time` found for a pair of runs, and how it is stored with them.

Both runs have a property that is named after one random token, since a run's id and name may
change. The later run's holds the result.
"""
from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass

from reports.model import Run

TIMING_PROPERTY, EARLIER, LATER = "timing ", "before ", "after "


@dataclass(frozen=True)
class Estimate:
    """In CPU seconds. `low` and `high` are the 95% interval of `after - before`."""
    name: str
    before: float
    after: float
    low: float
    high: float

    @property
    def change(self) -> float:
        return self.after - self.before

    def relative(self, seconds: float) -> float:
        """As a fraction of the time before, which is 0 for a new pass."""
        return seconds / self.before if self.before else math.inf


@dataclass(frozen=True)
class CompileTime:
    total: Estimate
    passes: list[Estimate]  # These two have what was shown to be slower, largest first.
    shaders: list[Estimate]
    programs: int  # Those that both runs compiled,
    programs_timed: int  # and those that `total` covers.
    rounds: int
    seconds: float  # Of wall time, that it took to find out.
    remarks: list[str]

    @property
    def verdict(self) -> str:
        return "slower" if self.total.low > 0 else "faster" if self.total.high < 0 else "noise"

    def to_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)


def stored_compile_time(before: Run, after: Run) -> CompileTime | None:
    """None unless these very runs were timed against each other."""
    for key, text in after.timings.items():
        if key.startswith(LATER) and EARLIER + key.removeprefix(LATER) in before.timings:
            fields = json.loads(text)
            return CompileTime(
                Estimate(**fields["total"]), [Estimate(**each) for each in fields["passes"]],
                [Estimate(**each) for each in fields["shaders"]], fields["programs"],
                fields["programs_timed"], fields["rounds"], fields["seconds"], fields["remarks"])
    return None
