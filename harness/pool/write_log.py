"""`run --log`: a stored run as shader-db's log lines, in order of path.

usage: write_log DATABASE RUN_ID OUTPUT PREFIX [NAME PATH]...

Paths are spelled as the user typed them: the file or folder NAME of the corpus as PATH, and any
other name with PREFIX before it.
"""
from __future__ import annotations

import gc
import os
import pathlib
import sqlite3
import sys
from contextlib import closing
from typing import Callable, Mapping, Sequence

from reports.database import Database
from reports.formats.export import log_lines
from reports.model import ReportError, Run, storable


def typed_path(name: str, prefix: str, places: Mapping[str, str]) -> str:
    file = name
    while file:
        if file in places:
            return places[file] + name[len(file):]
        file = file.rpartition(":")[0]
    folder = name
    while folder:
        folder = folder.rpartition("/")[0]
        if folder in places:
            return os.path.join(places[folder], name[len(folder):].lstrip("/"))
    return prefix + name


def as_logged(run: Run, typed: Callable[[str], str]) -> Run:
    """Without hashes and times, so that the logs of two runs can be compared with `diff`."""
    rows = sorted(range(len(run.shaders)), key=lambda row: run.shaders[row][0])
    paths = {path: typed(path.removeprefix(run.prefix)) for path in run.programs() | run.left_out}
    return Run(
        run.name, [(paths[run.shaders[row][0]], *run.shaders[row][1:]) for row in rows],
        {name: [column[row] for row in rows] for name, column in run.measures.items()},
        failures={paths[path]: run.failures[path] for path in sorted(run.failures)},
        wrong={(paths[shader[0]], *shader[1:]): run.wrong[shader] for shader in sorted(run.wrong)},
        left_out={paths[path] for path in run.left_out}, shard=run.shard)


def main(words: Sequence[str]) -> str | None:
    path, run_id, output = words[:3]
    prefix, *pairs = map(storable, words[3:])
    places = dict(zip(pairs[::2], pairs[1::2]))
    try:
        with closing(Database(pathlib.Path(path))) as database:
            run = as_logged(database.load_by_id(int(run_id)),
                            lambda name: typed_path(name, prefix, places))
        with open(output, "w", encoding="utf-8") as log:
            log.writelines(line + "\n" for line in log_lines(run))
    except (ReportError, sqlite3.Error) as error:
        return f"error: {error}"
    except OSError as error:
        return f"error: cannot write {output}: {error.strerror}"
    return None


if __name__ == "__main__":
    gc.disable()  # A run is millions of objects without cycles.
    sys.exit(main(sys.argv[1:]))
