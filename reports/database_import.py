"""Stores a run that was read from logs or CSV files."""
from __future__ import annotations

import dataclasses
import json

from reports.database import Database
from reports.database_file import update_measures_sql
from reports.measures import measure_key
from reports.model import Run, Shader, common_folder, split_stage


def _store_shaders(database: Database, run: Run, run_id: int,
                   prefix: str) -> dict[Shader, int]:
    rows, execute = database.rows, database.connection.executemany
    paths = list(dict.fromkeys([*(shader[0] for shader in run.shaders), *run.failures]))
    execute("INSERT OR IGNORE INTO programs (path) VALUES (?)",
            ((path[len(prefix):],) for path in paths))
    programs = {path: rows("SELECT id FROM programs WHERE path = ?",
                           path[len(prefix):])[0][0] for path in paths}
    execute("INSERT INTO outcomes (run, program, status, message) VALUES (?, ?, ?, ?)", (
        (run_id, program, *(dataclasses.astuple(run.failures[path]) if path in run.failures
                            else ("compiled", None))) for path, program in programs.items()))
    keys = [(programs[path], *split_stage(stage), occurrence)
            for path, stage, occurrence in run.shaders]
    execute("INSERT OR IGNORE INTO shaders (program, stage, variant, occurrence) "
            "VALUES (?, ?, ?, ?)", keys)
    ids = [rows("SELECT id FROM shaders WHERE program = ? AND stage = ? AND "
                "variant = ? AND occurrence = ?", *key)[0][0] for key in keys]
    execute("INSERT INTO results (run, shader) VALUES (?, ?)",
            ((run_id, shader) for shader in ids))
    return dict(zip(run.shaders, ids))


def store_run(database: Database, run: Run, replace: bool) -> None:
    """Commits the whole run or nothing."""
    database.check_name_is_free(run.name, replace)
    rows, execute = database.rows, database.connection.executemany
    rows("DELETE FROM runs WHERE name = ?", run.name)
    prefix = common_folder(run.programs() | run.left_out)
    rows("INSERT INTO runs (name, compiler, prefix, cpu_seconds, finished) "
         "VALUES (?, 'imported', ?, ?, ?)", run.name, prefix, run.cpu_seconds,
         run.finished)
    run_id = database.run_id(run.name)
    execute("INSERT INTO run_properties VALUES (?, ?, ?)", (
        (run_id, "measures", json.dumps(list(run.measures))),
        (run_id, "shaders", len(run.shaders)), (run_id, "failed", len(run.failures)),
        (run_id, "unread", json.dumps(list(map(dataclasses.astuple, run.unread))))))
    if run.shard:
        # Not in the run's own columns: `merge` joins only shards whose origin it can check.
        rows("INSERT INTO run_properties VALUES (?, 'shards', ?)", run_id, run.shard)
    execute("INSERT INTO run_properties VALUES (?, 'left out ' || ?, 1)",
            ((run_id, path[len(prefix):]) for path in run.left_out))
    ids = _store_shaders(database, run, run_id, prefix)
    rows(update_measures_sql())
    for name, column in run.measures.items():
        rows("INSERT OR IGNORE INTO measures (name) VALUES (?)", measure_key(name))
        (measure,), = rows("SELECT id FROM measures WHERE name = ?", measure_key(name))
        execute("INSERT INTO measurements VALUES (?, ?, ?, ?)", (
            (run_id, measure, shader, value)
            for shader, value in zip(ids.values(), column) if value is not None))
    for name, labels in run.labels.items():
        execute("INSERT INTO labels VALUES (?, ?, ?, ?)", (
            (run_id, name, shader, text)
            for shader, text in zip(ids.values(), labels) if text is not None))
    execute("INSERT INTO verdicts (run, shader, verdict, detail) VALUES (?, ?, 'wrong', ?)", (
        (run_id, ids[shader], detail) for shader, detail in run.wrong.items()
        if shader in ids))
    database.connection.execute("COMMIT")
