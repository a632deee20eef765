"""usage: bench_scale.py CORPUS

Tries ten times the corpus, a database of 200 runs, three shards, and 50 runs that are killed."""
import pathlib
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from typing import Any

from timing import SHADERSTAT, Table, best_fresh_run, best_of, measure, scratch_folder

COPIES, RUNS, KILLS = 10, 200, 50
MOST_MEGABYTES = 200


def query(database: str, sql: str, *parameters: object) -> list[Any]:
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql, parameters).fetchall()


def contents(database: str, run: str) -> list[Any]:
    return query(database, "SELECT shader, measure, value FROM shader_values WHERE run = ?1 UNION "
                 "SELECT names.shader, source_hash, code_hash FROM runs JOIN results ON run = "
                 "runs.id JOIN shader_names AS names ON names.id = results.shader WHERE name = ?1",
                 run)


def write_copy(corpus: pathlib.Path, folder: pathlib.Path, number: int) -> None:
    """Changes the fractions other than .0, and adds a comment, so that no two sources are alike."""
    for path in corpus.rglob("*.shader_test"):
        head, marker, code = path.read_bytes().partition(b" shader]\n")
        code = re.sub(rb"(?<![\w.])[0-9]*\.0*[1-9][0-9]*", rb"\g<0>0%d" % (number + 1), code)
        copy = folder / path.relative_to(corpus)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(head + marker + code + b"\n// %d\n" % number)


def large_corpus(table: Table, corpus: pathlib.Path) -> None:
    for number in range(COPIES):
        write_copy(corpus, pathlib.Path("large", str(number)), number)
    measure(SHADERSTAT, "run", "--db=warming.db", "large")
    one = table.row("one copy", best_fresh_run(3, "large/0"))
    ten = table.row(f"{COPIES} copies", best_fresh_run(3, "large"))
    table.require(f"{ten.cpu / one.cpu:.1f} times the CPU time ({ten.wall / one.wall:.1f} times "
                  f"the wall time), at most {COPIES + 1}", ten.cpu <= (COPIES + 1) * one.cpu)
    table.require(f"the harness has {ten.own_megabytes:.0f} MB, under {MOST_MEGABYTES}",
                  ten.own_megabytes < MOST_MEGABYTES)


def many_runs(table: Table, corpus: pathlib.Path) -> None:
    measure(SHADERSTAT, "run", "--db=two.db", "--name=before", "--skip=algebraic", corpus)
    measure(SHADERSTAT, "merge", "--db=two.db", "--name=after", "whole.db")
    shutil.copy("two.db", "many.db")
    for number in range(RUNS - 2):
        measure(SHADERSTAT, "merge", "--db=many.db", f"--name=copy-{number}", "whole.db")
    for repeats, words in (30, ["list"]), (3, ["compare", "before", "after"]):
        few, many = (table.row(f"{words[0]}, {count} runs stored",
                               best_of(repeats, SHADERSTAT, *words, database))
                     for count, database in ((2, "--db=two.db"), (RUNS, "--db=many.db")))
        table.require(f"{many.cpu / few.cpu:.2f} times as slow, at most 2", many.cpu <= 2 * few.cpu)


def shards(table: Table, corpus: pathlib.Path) -> None:
    for index in 1, 2, 3:
        measure(SHADERSTAT, "run", f"--db={index}.db", f"--shard={index}/3", corpus)
    table.row("merging three shards", measure(SHADERSTAT, "merge", "1.db", "2.db", "3.db"))
    table.require("they equal one whole run",
                  contents("shaderstat.db", "run-1") == contents("whole.db", "whole") != [])


def kills(table: Table, corpus: pathlib.Path, duration: float) -> None:
    shutil.copy("whole.db", "killed.db")
    moments = random.Random(1)
    for _ in range(KILLS):
        with subprocess.Popen([SHADERSTAT, "run", "--db=killed.db", corpus],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            time.sleep(moments.uniform(0, 1.1 * duration))
            run.kill()
    unfinished = query("killed.db", "SELECT name FROM runs WHERE NOT finished")
    table.require(f"the database is whole after {KILLS} kills, which left {len(unfinished)} "
                  "runs unfinished", query("killed.db", "PRAGMA integrity_check") == [("ok",)])
    for name, in unfinished[:5]:
        measure(SHADERSTAT, "run", "--db=killed.db", "--resume", f"--name={name}")
    finished = query("killed.db", "SELECT name FROM runs WHERE finished")
    expected = contents("whole.db", "whole")
    table.require(f"the {len(finished)} runs that were finished or resumed are the same",
                  all(contents("killed.db", name) == expected for name, in finished))


def main(corpus: pathlib.Path) -> int:
    table = Table(f"Scaling up {corpus.name}")
    with scratch_folder():
        measure(SHADERSTAT, "run", "--db=warming.db", corpus)
        whole = measure(SHADERSTAT, "run", "--db=whole.db", "--name=whole", corpus)
        shards(table, corpus)
        kills(table, corpus, whole.wall)
        many_runs(table, corpus)
        large_corpus(table, corpus)
    return table.missed


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).absolute()))
