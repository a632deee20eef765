"""`import` and `export`, which move runs between the database and logs or CSV files."""
from __future__ import annotations

import argparse
import pathlib
from contextlib import closing

from reports.commands.output import write
from reports.database import Database
from reports.database_import import store_run
from reports.formats.export import to_csv, to_log
from reports.formats.read import read_files
from reports.gpus import file_for, has_list
from reports.model import ReportError, storable
from reports.notes import counted, run_warnings
from reports.sources import Sources, warn


def import_files(arguments: argparse.Namespace, sources: Sources) -> int:
    name = arguments.name or pathlib.Path(arguments.files[0]).stem
    if name in ("", "-"):
        raise ReportError("give the run a name with --name")
    run = read_files(storable(name), arguments.files)
    warn(run_warnings(run))
    with closing(Database(sources.path, create=True)) as database:
        store_run(database, run, arguments.replace)
    write(f"imported '{name}': {counted(len(run.shaders), 'shader')}, "
          f"{counted(len(run.measures), 'measure')}, "
          f"{counted(len(run.failures), 'failed program')}, "
          f"{counted(len(run.unread), 'unread line')}\n")
    return 0


def export(arguments: argparse.Namespace, sources: Sources) -> int:
    output = arguments.output
    sources.check_output(output, [arguments.run] if arguments.run else [])
    group = sources.group(arguments.run) if arguments.run else sources.last(1)[0]
    if has_list([group]) and (not output or str(output).startswith("/dev/")):
        raise ReportError(f"'{group.name}' has a run for each GPU; give -o FILE for a file each, "
                          "or name one of: " + ", ".join(run.name for run in group.runs.values()))
    form = arguments.format or ("csv" if output and output.suffix.lower() == ".csv" else "log")
    paths = {gpu: output and file_for(output, gpu) for gpu in group.runs}
    for path in paths.values():
        sources.check_output(path, [arguments.run] if arguments.run else [])
    for gpu, run in group.runs.items():
        warn(run_warnings(run))
        write(to_csv(run) if form == "csv" else to_log(run), path=paths[gpu])
    return 0
