"""The files of one program of a stored run: as the run's snapshot has them, or as they are now."""
from __future__ import annotations

import dataclasses
import os
import pathlib
import re
import sqlite3
from dataclasses import dataclass
from typing import Iterator

from reports.model import ReportError, Run, stored_bytes
from reports.program_inputs import OPTIONS_WITH_PATHS, ProgramInput, program_input, with_path
from reports.suffixes import BINARIES

_SETTINGS = ("-D", "--constant=", "--shader-stage=", "--api=", *OPTIONS_WITH_PATHS)


def split_lines(data: bytes) -> list[str]:
    """As the compiler counts them. Encoding them with `surrogateescape` gives the bytes back."""
    return [line.decode(errors="surrogateescape")
            for line in data.removeprefix(b"\xef\xbb\xbf").splitlines()]


@dataclass(frozen=True)
class Inputs:
    program: ProgramInput
    corpus: str
    prefix: str
    files: dict[str, bytes]  # By absolute path. With none, the program is compiled where it lies.

    @property
    def is_binary(self) -> bool:
        return self.program.path.lower().endswith(BINARIES)

    def name(self, path: str) -> str:
        """An absolute path as the run's reports would write it."""
        relative = os.path.relpath(path, self.corpus)
        if relative.startswith("../") and os.path.commonpath([path, self.corpus]) == "/":
            return os.path.normpath(path)
        return (os.path.normpath(self.prefix + relative) if relative.startswith("../")
                else self.prefix + relative)

    def settings(self) -> list[str]:
        """Only the options that say how a file is read: the database may be anyone's."""
        for word in self.program.words:
            if not word.startswith(_SETTINGS) or word in _SETTINGS:
                raise ReportError(f"its stored settings have the unknown option {word!r}")
        return self.program.words

    def texts(self) -> dict[str, bytes]:
        """By name: the program's own file, and those whose names it or one of them mentions."""
        if self.is_binary or not self.files:
            return {}
        found = {self.program.path: self.files[self.program.path]}
        unread = [*found.values(), os.fsencode(" ".join(self.program.words))]
        while unread:
            text = unread.pop()
            for path, data in self.files.items():
                if path not in found and os.fsencode(os.path.basename(path)) in text:
                    found[path] = data
                    unread.append(data)
        return {self.name(path): data for path, data in found.items()}

    def with_text(self, name: str, lines: list[str]) -> Inputs:
        data = "".join(line + "\n" for line in lines).encode(errors="surrogateescape")
        return dataclasses.replace(self, files={path: data if self.name(path) == name else old
                                                for path, old in self.files.items()})

    def write(self, root: str) -> None:
        """Puts each file at `root` followed by its absolute path, which cannot lead out of it."""
        for path, data in self.files.items():
            # `a/../b` is found only if there is an `a`.
            for climb in re.finditer(r"/\.\./", path):
                os.makedirs(root + os.path.normpath(path[:climb.start()] or "/"), exist_ok=True)
            target = pathlib.Path(root + os.path.normpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        for word in self.settings():
            if word.startswith("-I"):
                os.makedirs(root + word.removeprefix("-I"), exist_ok=True)

    def arguments(self, root: str) -> list[str]:
        """For genc, once the files are written under `root`."""
        words = [with_path(word, root.__add__) for word in self.settings()]
        # The harness numbers the programs of an archive that share a name.
        suffix = re.sub("#[0-9]+$", "", self.program.suffix)
        return [*words, *([f"--program={suffix}"] if suffix else []), "--",
                root + os.path.normpath(self.program.path)]


def _snapshot_files(connection: sqlite3.Connection, run_id: int, corpus: str,
                    path: str) -> dict[str, bytes]:
    """The file, and any that it may need: for NAME.N.foz, NAME.foz and the other NAME.M.foz."""
    own = os.path.relpath(path, corpus)
    family = re.fullmatch(r"(?i)(.*\.)[0-9]+\.foz", own)
    is_text = not own.lower().endswith(BINARIES)
    files = {}
    for snapshot, in connection.execute("SELECT value FROM run_properties WHERE run = ? AND "
                                        "key GLOB 'snapshot *'", (run_id,)).fetchall():
        for name, data in connection.execute(
                "SELECT path, CAST(data AS BLOB) FROM snapshots CROSS JOIN contents USING (hash) "
                "WHERE snapshot = ? AND (path = CAST(? AS TEXT) OR included AND ? OR "
                "substr(path, 1, length(?4)) = ?4)",
                (snapshot, stored_bytes(own), is_text, family and family[1])):
            climbs = re.match(r"(?:\.\./)*", name)
            start = climbs[0] if climbs else ""
            folder = os.path.normpath(os.path.join(corpus, start))
            files[os.path.join(folder, name[len(start):])] = data
    return files if path in files else {}


def find_inputs(connection: sqlite3.Connection, run_id: int, run: Run,
                program: str) -> Iterator[Inputs]:
    """The snapshot's files if it has them. Then the files on disk: where they were, and where the
    run's paths lead from here. `program` is named as in the run's reports."""
    try:
        stored = program_input(connection, run_id, program.removeprefix(run.prefix))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ReportError(f"the settings that '{run.name}' has for {program} are damaged") from None
    if not all(map(os.path.isabs, (run.corpus, stored.path))):
        raise ReportError(f"the run '{run.name}' does not say where its shaders were")
    stored = dataclasses.replace(stored, path=os.path.normpath(stored.path))
    if files := _snapshot_files(connection, run_id, run.corpus, stored.path):
        yield Inputs(stored, run.corpus, run.prefix, files)
    for corpus in dict.fromkeys((run.corpus, os.path.abspath(run.prefix))):
        def moved(path: str) -> str:
            return os.path.normpath(os.path.join(corpus, os.path.relpath(path, run.corpus)))

        if os.path.isfile(moved(stored.path)):
            words = [with_path(word, moved) for word in stored.words]
            yield Inputs(ProgramInput(moved(stored.path), words, stored.suffix), corpus,
                         run.prefix, {})
