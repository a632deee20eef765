"""Finds what a name on the command line stands for: a run, a file, or one of those for each GPU."""
from __future__ import annotations

import os
import pathlib
import sys
from typing import Iterable, Sequence

from reports.database import Database
from reports.formats.read import read_files
from reports.gpus import Group, files_by_gpu
from reports.model import ReportError, Run
from reports.overwrite import output_error

DEFAULT_DATABASE = pathlib.Path("shaderstat.db")


def warn(texts: Iterable[str]) -> None:
    for text in dict.fromkeys(texts):
        print(f"warning: {text}", file=sys.stderr)


class Sources:
    """The database is opened only when it is needed."""

    def __init__(self, path: pathlib.Path | None) -> None:
        self.path = path or DEFAULT_DATABASE
        self._database: Database | None = None
        self._loaded: dict[str, Run] = {}

    @property
    def database(self) -> Database:
        self._database = self._database or Database(self.path)
        return self._database

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _is_run(self, name: str) -> bool:
        if name != "-" and (not os.path.exists(name) or os.path.isdir(name)):
            if not self.path.exists():
                raise ReportError(f"'{name}' is not a file, and there is no database at "
                                  f"{self.path} in which it could be a run")
            return True
        try:
            stored = self.database.has_run(name)
        except ReportError:
            return False  # Comparing files needs no database, whatever state it is in.
        if stored:
            warn([f"'{name}' is a run and a file; using the run (write ./{name} for the file)"])
        return stored

    def run(self, name: str) -> Run:
        if name not in self._loaded:
            self._loaded[name] = (self.database.load(name) if self._is_run(name)
                                  else read_files(name, [name]))
        return self._loaded[name]

    def stored_names(self, name: str) -> dict[str, str]:
        return self.database.names_by_gpu(name) or {"": name}

    def stored(self, name: str) -> Group:
        return Group(name, {gpu: self.database.load(each)
                            for gpu, each in self.stored_names(name).items()})

    def _names(self, name: str) -> dict[str, str]:
        if name == "-" or os.path.exists(name) and not os.path.isdir(name):
            return {"": name}
        files = files_by_gpu(name)
        try:
            if self.database.has_run(name) or self.database.names_by_gpu(name):
                return self.stored_names(name)
        except ReportError:
            pass  # Files need no database; without them, `run` says what is wrong with it.
        return files or {"": name}

    def group(self, name: str) -> Group:
        return Group(name, {gpu: self.run(each) for gpu, each in self._names(name).items()})

    def last(self, count: int) -> list[Group]:
        return list(map(self.stored, self.database.need_last(count)))

    def check_output(self, path: pathlib.Path | None, inputs: Sequence[str]) -> None:
        files = [each for name in inputs for each in self._names(name).values()] if path else []
        if path and (reason := output_error(str(path), str(self.path), files)):
            raise ReportError(reason)
