"""Times compare.py on generated runs of 100,000 shaders. Exits 1 if one is past its bound."""
import pathlib
import random
import sqlite3
import sys
from contextlib import closing

from timing import SHADERSTAT, Table, best_of, measure, scratch_folder

SHADERS = 100_000
STAGES = ("VS SIMD8", "FS SIMD8", "FS SIMD16")
MOST_MEGABYTES = 500


def write_log(path: pathlib.Path, changed_share: float) -> None:
    """A changed shader differs in five measures of the nine."""
    sizes, changes = random.Random(1), random.Random(2)
    with path.open("w") as log:
        for index in range(SHADERS):
            size = 20 + int(sizes.lognormvariate(4, 1))
            if changes.random() < changed_share:
                size += changes.choice((-9, -5, -3, -3, 4))
            log.write(f"shaders/game{index // 900}/{index % 900 // 3}.shader_test - "
                      f"{STAGES[index % 3]} shader: {size} inst, {index % 50 // 49} loops, "
                      f"{size * 21} cycles, 0:0 spills:fills, {1 + index % 9} sends, "
                      f"{size // 3} registers, {size - 4} ir, {size * 16} bytes\n")


def main() -> int:
    table = Table(f"compare.py on {SHADERS:,} shaders")
    with scratch_folder() as folder:
        for run, share in (("base", 0), ("tenth", 0.1), ("all", 1)):
            write_log(folder / f"{run}.log", share)
            measure(SHADERSTAT, "import", f"{run}.log")
        with closing(sqlite3.connect(folder / "shaderstat.db")) as connection, connection:
            # The harness's runs have hashes, which an import of a log lacks.
            connection.execute("UPDATE results SET source_hash = shader * 982451653, code_hash = "
                               "shader + 1000000007 * (SELECT value FROM measurements AS m WHERE "
                               "m.run = results.run AND measure = 1 AND m.shader = results.shader)")
        for title, bound, *runs in (("stored, a tenth changed", 3, "base", "tenth"),
                                    ("stored, all changed", 3, "base", "all"),
                                    ("logs, a tenth changed", 5, "base.log", "tenth.log"),
                                    ("logs, all changed", 5, "base.log", "all.log")):
            cost = table.row(title, best_of(3, SHADERSTAT, "compare", "--output=report.txt",
                                            *map(str, runs)))
            table.require(f"under {bound} s and {MOST_MEGABYTES} MB",
                          cost.cpu < bound and cost.megabytes < MOST_MEGABYTES)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
