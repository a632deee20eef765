"""What is known of a measure from its name: its other spellings, its direction and its unit.

The harness runs this module to learn which of a run's measures the user means:

usage: measures TYPED JSON_LIST_OF_NAMES [GPU]

It prints every spelling of that measure, as a JSON list.
"""
from __future__ import annotations

import functools
import json
import pathlib
import re
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from typing import Collection, Mapping

from reports.model import ReportError

SCHEMA = pathlib.Path(__file__).resolve().parent.parent / "schema.sql"

# One quantity under the names that drivers have given it, so that old and new logs pair.
SPELLINGS = {
    "inst": "instructions", "instrs": "instructions", "instruction count": "instructions",
    "send count": "sends", "loop count": "loops", "cycle count": "cycles",
    "spill count": "spills", "fill count": "fills",
}
# One quantity under two names, which reports keep apart. A user who types either means both.
SYNONYMS = {"code size": "bytes", "bytes": "code size"}
# (measure, a measure that only that driver has, unit). The first row that fits decides.
DRIVER_UNITS = (
    ("code size", "max waves per core", "dwords"),  # Turnip
    ("scratch", "sgprs", "bytes per wave"),  # radeonsi
    ("lds", "lsoutputs", "bytes"),  # radeonsi today,
    ("lds", "sgprs", "blocks"),  # and with its older line endings.
)
SOURCE_HASH = "source hash"
CODE_HASH = "code hash"


@dataclass(frozen=True)
class Measure:
    name: str
    direction: str  # Which way is better: "lower", "higher" or "none".
    unit: str
    description: str = ""

    @property
    def key(self) -> str:
        return measure_key(self.name)


def measure_key(name: str) -> str:
    """The same for every spelling of a measure."""
    lowered = name.lower()
    return SPELLINGS.get(lowered, lowered)


def is_label(name: str) -> bool:
    """Whether the values are text. A hash can look like any number, so only its name tells."""
    lowered = name.lower()
    return "hash" in lowered.split() or lowered in ("scheduler mode", "pipeline type")


@functools.cache
def known_measures() -> Mapping[str, Measure]:
    """The measures that schema.sql lists, by key."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(SCHEMA.read_text(encoding="utf-8"))
        rows = connection.execute("SELECT name, direction, unit FROM measures")
        return {measure_key(row[0]): Measure(*row) for row in rows}


def describe(name: str, neighbours: Collection[str]) -> Measure:
    """`neighbours` are the keys of the run's measures, which tell the driver."""
    key = measure_key(name)
    known = known_measures().get(key, Measure(name, "lower", ""))
    units = (unit for which, sign, unit in DRIVER_UNITS if which == key and sign in neighbours)
    return Measure(name, known.direction, next(units, known.unit))


def find_measure(typed: str, measures: Mapping[str, Measure]) -> Measure:
    """The measure that a user means, from those given by key."""
    key = measure_key(typed.strip())
    if key in measures:
        return measures[key]
    loose = {re.sub("[_-]", " ", each): measure for each, measure in measures.items()}
    key = measure_key(re.sub("[_-]", " ", key))
    if found := loose.get(key) or loose.get(SYNONYMS.get(key, key)):
        return found
    names = ", ".join(measure.name for measure in measures.values())
    raise ReportError(f"no measure is called '{typed}'; the known ones are: {names}")


def find_measures(typed: str, measures: Mapping[str, Measure]) -> list[Measure]:
    """That measure, and its synonym if the runs have both."""
    found = find_measure(typed, measures)
    synonym = measures.get(SYNONYMS.get(found.key, ""))
    return [found, synonym] if synonym else [found]


if __name__ == "__main__":
    try:
        meant = find_measures(sys.argv[1], {measure_key(name): Measure(name, "lower", "")
                                            for name in json.loads(sys.argv[2])})
    except ReportError as refusal:
        sys.exit(": ".join([*sys.argv[3:], str(refusal)]))
    print(json.dumps([spelling for each in meant for spelling in (
        each.name, each.key, *(name for name, key in SPELLINGS.items() if key == each.key))]))
