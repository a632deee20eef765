"""Finds runs in a database by their names, and loads them."""
from __future__ import annotations

import errno
import fcntl
import functools
import json
import pathlib
import zlib
from contextlib import ExitStack, closing
from typing import Any, Collection

from reports.compile_time import TIMING_PROPERTY
from reports.database_file import check_connection, check_file, connect, create_tables_if_new
from reports.measures import CODE_HASH, SOURCE_HASH, known_measures, measure_key
from reports.model import Failure, ReportError, Run, Shader, Unread, storable, stored_bytes
from reports.program_inputs import permutation_of

# While the harness writes a run, it locks one byte of the file: this one plus the run's id. That is
# far past the bytes that SQLite locks.
RUN_LOCKS = 1 << 40
# Messages that the harness gives too. Each takes the database's path and a run's name.
RUN_IS_BUSY_SQL = "SELECT printf('%s: the run ''%s'' is being written by another process', ?, ?)"
NAME_IS_TAKEN_SQL = (
    "SELECT printf('%s already has a run called ''%s''; use another --name, %sor --replace', ?, "
    "name, iif(finished, '', '`run --resume` to finish it, ')) FROM runs WHERE name = ?")
NO_SUCH_RUN_SQL = (
    "SELECT printf('%s has no run called ''%s''; the latest are: %s', ?, ?, "
    "coalesce(group_concat(name, ', '), 'none')) "
    "FROM (SELECT name FROM runs ORDER BY id DESC LIMIT 10)")


def _read_sources(path: pathlib.Path, run_id: int, prefix: str,
                  files: Collection[str]) -> dict[str, bytes]:
    """Few comparisons need any, so they are read late, by a connection of their own."""
    with closing(connect(path, "ro")) as connection:
        return {file: data for file in files for data, in connection.execute(
            "SELECT data FROM run_properties CROSS JOIN snapshots ON snapshot = value AND path = ? "
            "JOIN contents USING (hash) WHERE run = ? AND key GLOB 'snapshot *'",
            (file.removeprefix(prefix), run_id))}


def _direction(name: str, stored: str) -> str:
    """A measure that was stored while its name was unknown has the default, "lower"."""
    known = known_measures().get(measure_key(name))
    return "higher" if stored == "lower" and known and known.direction == "higher" else stored


class Database:
    def __init__(self, path: pathlib.Path, create: bool = False) -> None:
        if not create and not (path.exists() and path.stat().st_size):
            raise ReportError(f"there is no database at {path}")
        check_file(path)
        self.path = path
        self._open_files = ExitStack()
        self._last_shaders: tuple[str, list[int], list[Shader]] = ("", [], [])
        self.connection = connect(path, "rwc" if create else "rw")
        if create:
            self.connection.execute("BEGIN IMMEDIATE")  # `store_run` commits.
            create_tables_if_new(self.connection)
        check_connection(path, self.connection)

    def close(self) -> None:
        self.connection.close()
        self._open_files.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    def need_last(self, count: int) -> list[str]:
        """Oldest first. The runs that a list of GPUs made count as one, by the name they share."""
        rows = self.rows(
            "SELECT coalesce(substr(name, 1, length(name) - length(value) - 1), name) AS shared "
            "FROM runs LEFT JOIN run_properties ON run = id AND key = 'gpu' "
            "GROUP BY shared ORDER BY max(id) DESC LIMIT ?", count)
        names = [name for name, in reversed(rows)]
        if len(names) < count:
            held = "no runs" if not names else "one run" if self.has_run(names[0]) else \
                f"only '{names[0]}', on several GPUs"
            raise ReportError(f"{self.path} holds {held}, and this needs {count}")
        return names

    def names_by_gpu(self, name: str) -> dict[str, str]:
        """The runs NAME@GPU, unless a run has this very name."""
        start = storable(name) + "@"
        rows = self.rows("SELECT name FROM runs WHERE substr(name, 1, length(?1)) = ?1 "
                         "ORDER BY id", start)
        return {} if self.has_run(name) else {
            each[len(start):]: each for each, in rows
            if each[len(start):].removeprefix("mesa:").isalnum()}

    def has_run(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM runs WHERE name = ?", storable(name)))

    def run_id(self, name: str) -> int:
        for run_id, in self.rows("SELECT id FROM runs WHERE name = ?", storable(name)):
            return int(run_id)
        raise self._error(NO_SUCH_RUN_SQL, name)

    def _error(self, sql: str, name: str) -> ReportError:
        return ReportError(self.rows(sql, storable(str(self.path)), storable(name))[0][0])

    def _is_being_written(self, name: str) -> bool:
        for run_id, in self.rows("SELECT id FROM runs WHERE name = ? AND NOT finished", name):
            # Closing the file would drop SQLite's locks on it, so it stays open until `close`.
            file = self._open_files.enter_context(self.path.open("rb"))
            try:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, RUN_LOCKS + run_id)
            except OSError as error:
                return error.errno in (errno.EAGAIN, errno.EACCES)
        return False

    def _column(self, ids: list[int], table: str, value: str, condition: str,
                *parameters: object) -> list[Any]:
        """Fetches a whole column as one JSON text, several times quicker than a row at a time."""
        source = f"FROM {table} WHERE run = ? AND {condition} ORDER BY shader"
        (text,), = self.rows(f"SELECT json_group_array(item) FROM (SELECT {value} AS item "
                             f"{source})", *parameters)
        values: list[Any] = json.loads(text)
        # SQLite's JSON keeps only 15 digits of a fraction.
        if len(values) in (0, len(ids)) and not (table == "measurements" and "." in text):
            return values
        return list(map(dict(self.rows(f"SELECT shader, {value} {source}", *parameters)).get, ids))

    def _load_shaders(self, run: Run, run_id: int, prefix: str) -> list[int]:
        """Runs of one corpus have the same shaders, so the last run's names may serve again."""
        (text,), = self.rows("SELECT json_group_array(shader) FROM (SELECT shader FROM results "
                             "WHERE run = ? ORDER BY shader)", run_id)
        ids: list[int] = json.loads(text)
        if self._last_shaders[:2] != (prefix, ids):
            self._last_shaders = prefix, ids, self.rows(
                "SELECT ? || path, iif(variant = '', stage, stage || ' ' || variant), occurrence "
                "FROM results CROSS JOIN shaders ON shaders.id = shader CROSS JOIN programs ON "
                "programs.id = program WHERE run = ? ORDER BY shader", prefix, run_id)
        run.shaders = list(self._last_shaders[2])
        return ids

    def _load_columns(self, run: Run, run_id: int, ids: list[int], order: list[str]) -> None:
        found: dict[str, tuple[str, list[Any]]] = {}
        for measure, name, direction in self.rows(
                "SELECT id, name, direction FROM measures WHERE EXISTS (SELECT 1 FROM "
                "measurements WHERE run = ? AND measure = measures.id) ORDER BY id", run_id):
            run.stated[measure_key(name)] = {"direction": _direction(name, direction)}
            column = self._column(ids, "measurements", "value", "measure = ?", run_id, measure)
            if measure_key(name) in found:  # OpenGL and Vulkan spell one measure in two ways.
                column = [other if value is None else value
                          for value, other in zip(column, found[measure_key(name)][1])]
            found[measure_key(name)] = name, column
        for name, text in self._properties_under(run_id, "measure ").items():
            run.stated.setdefault(measure_key(name), {}).update(
                (key, value) for key, value in json.loads(text).items() if value)
        for name in order:
            if measure_key(name) in found:
                run.measures[name] = found.pop(measure_key(name))[1]
        run.measures.update(found.values())
        for name, in self.rows("SELECT DISTINCT name FROM labels WHERE run = ?", run_id):
            run.labels[name] = self._column(ids, "labels", "text", "name = ?", run_id, name)
        for name, stored in ((SOURCE_HASH, "source_hash"), (CODE_HASH, "code_hash")):
            if column := self._column(ids, "results", f"printf('0x%016x', {stored})",
                                      f"{stored} IS NOT NULL", run_id):
                # ANV has a source hash too, which also changes with its version.
                run.labels = {f"driver {name}" if each.lower() == name else each: labels
                              for each, labels in run.labels.items()}
                run.labels[name] = column

    def load(self, name: str) -> Run:
        """Sees a run that is being written at one moment. The lock goes as soon as it is read,
        or a report left open in a pager would hold up every writer."""
        with self.connection:
            self.connection.execute("BEGIN")
            return self._load(self.run_id(name))

    def load_by_id(self, run_id: int) -> Run:
        with self.connection:
            self.connection.execute("BEGIN")
            return self._load(run_id)

    def _properties_under(self, run_id: int, start: str) -> dict[str, str]:
        """The properties whose keys begin with `start`, by the rest of the key."""
        rows = self.rows("SELECT key, value FROM run_properties WHERE run = ? AND key GLOB ?",
                         run_id, start + "*")
        return {key.removeprefix(start): value for key, value in rows}

    def _load(self, run_id: int) -> Run:
        run = Run(self.rows("SELECT name FROM runs WHERE id = ?", run_id)[0][0])
        (prefix, finished, dirty, run.time, run.compiler, run.commit, run.options, run.env,
         run.corpus, run.cpu_seconds, run.shard), = self.rows(
            "SELECT prefix, finished, dirty, time, compiler, git_commit, options, env, corpus, "
            "cpu_seconds, coalesce(shard || '/' || shard_count, (SELECT value FROM run_properties "
            "WHERE run = id AND key = 'shards'), '') FROM runs WHERE id = ?", run_id)
        run.prefix, run.finished, run.dirty = prefix, bool(finished), bool(dirty)
        properties = dict(self.rows(
            "SELECT key, value FROM run_properties WHERE run = ? AND "
            "key IN ('subject', 'measures', 'unread', 'aside seconds', 'skipped', "
            "'partial project', 'shaders of')", run_id))
        run.partial_project = "partial project" in properties
        run.shaders_of = properties.get("shaders of", "")
        if run.shaders_of:
            run.permutations = {
                prefix + name: permutation_of(prefix, name, settings)
                for name, settings in self._properties_under(run_id, "settings ").items()}
            run.read_sources = functools.partial(_read_sources, self.path, run_id, prefix)
        run.untracked = sorted(self._properties_under(run_id, "untracked "))
        run.properties = self._properties_under(run_id, "worker ")
        run.timings = self._properties_under(run_id, TIMING_PROPERTY)
        run.left_out = {prefix + path for path in self._properties_under(run_id, "left out ")}
        run.skipped = properties.get("skipped", "")
        run.aside_seconds = properties.get("aside seconds")
        run.subject = properties.get("subject", "")
        run.unread = [Unread(file, line, reason, (key[0], key[1], key[2]) if key else None)
                      for file, line, reason, key in json.loads(properties.get("unread", "[]"))]
        ids = self._load_shaders(run, run_id, prefix)
        self._load_columns(run, run_id, ids, json.loads(properties.get("measures", "[]")))
        for path, status, message in self.rows(
                "SELECT ? || path, status, message FROM outcomes CROSS JOIN programs ON "
                "programs.id = program WHERE run = ? AND status <> 'compiled'", prefix, run_id):
            run.failures[path] = Failure(status, message or "")
        if verdicts := self.rows("SELECT shader, verdict, detail FROM verdicts WHERE run = ? AND "
                                 "verdict <> 'right'", run_id):
            by_id = dict(zip(ids, run.shaders))
            for shader, verdict, detail in verdicts:
                if verdict == "wrong":
                    run.wrong[by_id[shader]] = detail or ""
                else:
                    run.unchecked.append(by_id[shader])
        return run

    def check_name_is_free(self, name: str, replace: bool) -> None:
        if self._is_being_written(name):
            raise self._error(RUN_IS_BUSY_SQL, name)
        if self.has_run(name) and not replace:
            raise self._error(NAME_IS_TAKEN_SQL, name)
        for member, in self.rows("SELECT name FROM runs JOIN run_properties ON run = id AND "
                                 "key = 'gpu' WHERE name = ? || '@' || value", name):
            raise ReportError(f"{self.path} has '{member}', which a run called '{name}' would "
                              "hide; use another --name")

    def gpu_options(self, name: str) -> list[str]:
        """The arguments that tell genc the run's GPU."""
        (options,), = self.rows("SELECT options FROM runs WHERE id = ?", self.run_id(name))
        return [word for line in options.splitlines() if line.startswith("--option gpu=")
                for word in line.split(" ", 1)]

    def compiler_hash(self, name: str) -> str:
        rows = self.rows("SELECT value FROM run_properties WHERE run = ? AND "
                         "key = 'compiler hash'", self.run_id(name))
        return str(rows[0][0]) if rows else ""

    def rule_firings(self, name: str) -> dict[str, int]:
        return dict(self.rows("SELECT rule, count FROM rule_firings WHERE run = ?",
                              self.run_id(name)))

    def listing(self, name: str, shader: Shader, ir: bool) -> tuple[str, bytes] | None:
        """The kind and the bytes of a shader's code or IR, if the run kept them."""
        path, stage, occurrence = shader
        for kind, data in self.rows(
                "SELECT kind, data FROM runs "
                "CROSS JOIN programs ON path = substr(CAST(? AS TEXT), length(prefix) + 1) "
                "CROSS JOIN shaders ON program = programs.id "
                "CROSS JOIN results ON run = runs.id AND shader = shaders.id "
                "JOIN listings ON hash = iif(?, ir_hash, code_hash) WHERE name = ? "
                "AND rtrim(stage || ' ' || variant) = ? AND occurrence = ?",
                stored_bytes(path), ir, name, stage, occurrence):
            try:
                return kind, zlib.decompress(data)
            except zlib.error as error:
                raise ReportError(f"{self.path}: a stored listing is damaged: {error}") from None
        return None
