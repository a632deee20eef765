"""Checks that a file is a database of schema.sql's format, and connects to it.

The harness runs this module to have a file checked before it opens it:

usage: database_file FILE
"""
from __future__ import annotations

import functools
import operator
import pathlib
import re
import sqlite3
import sys
from contextlib import closing
from typing import Iterator

from reports.measures import SCHEMA, known_measures
from reports.model import ReportError
from reports.overwrite import has_shader_name

WAIT_SECONDS = 60


@functools.cache
def current_stamp() -> tuple[int, int]:
    """The application's id and the format, as schema.sql sets them."""
    pragmas = dict(re.findall(r"(?m)^PRAGMA (\w+) = ([0-9]+);", SCHEMA.read_text(encoding="utf-8")))
    return int(pragmas["application_id"]), int(pragmas["user_version"])


def update_measures_sql() -> str:
    """Adds the measures that an older database lacks, and corrects those that `_direction` does."""
    rows = ", ".join("('" + "', '".join(text.replace("'", "''") for text in row) + "')"
                     for row in map(operator.attrgetter("name", "direction", "unit"),
                                    known_measures().values()))
    return (f"INSERT INTO measures (name, direction, unit) VALUES {rows} ON CONFLICT (name) DO "
            "UPDATE SET direction = 'higher' WHERE direction = 'lower' AND "
            "excluded.direction = 'higher'")


def added_tables_sql() -> list[str]:
    """The statements that give an older database the tables that it lacks."""
    return re.findall(r"(?ms)^CREATE \w+ IF NOT EXISTS .*?^(?:\)|END).*?;",
                      SCHEMA.read_text(encoding="utf-8"))


def connect(path: pathlib.Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True,
                                 timeout=WAIT_SECONDS, isolation_level=None)
    connection.text_factory = operator.methodcaller("decode", "utf-8", "backslashreplace")
    return connection


def _stamp(connection: sqlite3.Connection) -> tuple[int, int]:
    identity, version = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    return identity, version


def _check_stamp(path: pathlib.Path, identity: int, version: int) -> None:
    our_identity, our_version = current_stamp()
    if identity != our_identity:
        raise ReportError(f"{path} is not a shaderstat database; it is left as it is")
    if version > our_version:
        raise ReportError(f"{path} has format {version}, newer than this shaderstat's "
                          f"{our_version}; it is left as it is")


def _check_untouched(path: pathlib.Path) -> None:
    """Judges the file by its header, since opening it could replay somebody else's journal."""
    with path.open("rb") as file:
        header = file.read(72)
    stamp = int.from_bytes(header[68:72], "big"), int.from_bytes(header[60:64], "big")
    if header.startswith(b"SQLite format 3\0") and pathlib.Path(f"{path}-wal").exists():
        # The newest header may still be in the write-ahead log.
        with closing(connect(path, "ro")) as connection:
            stamp = _stamp(connection)
    _check_stamp(path, *stamp)


def check_file(path: pathlib.Path) -> None:
    """Refuses a file that is not ours, and a new one that would pass for a shader."""
    if path.exists() and path.stat().st_size:
        _check_untouched(path)
    elif has_shader_name(str(path)):
        raise ReportError(f"{path} has the name of a shader; give --db another file")


def check_connection(path: pathlib.Path, connection: sqlite3.Connection) -> None:
    _check_stamp(path, *_stamp(connection))


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def create_tables_if_new(connection: sqlite3.Connection) -> None:
    if _stamp(connection) == (0, 0):
        for statement in _statements(SCHEMA.read_text(encoding="utf-8")):
            connection.execute(statement)


if __name__ == "__main__":
    try:
        check_file(pathlib.Path(sys.argv[1]))
    except (ReportError, sqlite3.Error) as refusal:
        sys.exit(str(refusal))
    except OSError as failure:
        sys.exit(f"{sys.argv[1]}: {failure.strerror}")
