"""Writes what a command has to say, to standard output or a file."""
from __future__ import annotations

import pathlib
import sys
from contextlib import ExitStack
from typing import Callable, Mapping, TypeVar

from reports.model import ReportError
from reports.render.report import plain_heading, same_results

Subject = TypeVar("Subject")


def write(*pieces: str, path: pathlib.Path | None = None) -> None:
    """Always UTF-8. A report can be 50 MB, and one x̄ would double its size as a single string."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        file.writelines(piece.encode(errors="surrogateescape") for piece in pieces)
        file.flush()


def write_each(subjects: Mapping[str, Subject], describe: Callable[[Subject], list[str]]) -> int:
    """Prints lines for a run, or for each GPU. A GPU that has nothing to show says why, since
    drivers differ in their stages and listings; it is an error only if none has anything."""
    blocks: dict[str, list[str]] = {}
    errors = []
    for gpu, subject in subjects.items():
        try:
            text = "".join(line + "\n" for line in describe(subject))
        except ReportError as error:
            errors.append(f"{gpu}: {error}" if gpu else str(error))
            text = f"{error}\n"
        blocks.setdefault(text, []).append(gpu)
    if len(errors) == len(subjects):
        raise ReportError("\n".join(errors))
    write("\n".join("\n".join([*plain_heading(same_results(gpus)), text]) if gpus[0] else text
                    for text, gpus in blocks.items()))
    return 0
