"""Turns files into a run: the one way in for `import` and for `compare`."""
from __future__ import annotations

import json
import pathlib
import re
import sys
from typing import Sequence

from reports.formats.builder import RunBuilder
from reports.formats.log import read_log
from reports.formats.table import find_header, read_table
from reports.model import ReportError, Run

_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")
_DATE = r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ]|[A-Z][a-z]{2} [ 0-9][0-9] )"
_CLOCK = rf"{_DATE}?[0-9]{{1,2}}:[0-9]{{2}}:[0-9]{{2}}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{{4,5}})?"
# What CI services, `ts` and the kernel put before a line. GitLab adds a stream, such as `01O`.
_TIME_STAMP = re.compile(
    rf"\n(?:\[(?:{_CLOCK}| *[0-9]+\.[0-9]+)\]|{_CLOCK}(?: [0-9]{{2}}[OE])?)(?:[ \t]|(?=\n))")


def clean_lines(data: bytes) -> list[str]:
    text = data.decode(json.detect_encoding(data), "backslashreplace")
    text = re.sub(r"\r+\n?", "\n", text) if "\r" in text else text
    # A crash leaves NULs in a file, `cat` byte-order marks, and a web page no-break spaces.
    text = _COLOUR.sub("", text.replace("\0", "").replace("\ufeff", "").replace("\xa0", " "))
    return _TIME_STAMP.sub("\n", "\n" + text)[1:].split("\n")


def _entries(builder: RunBuilder) -> int:
    run = builder.run
    return len(run.shaders) + len(run.failures) + len(run.left_out) + len(builder.shards)


def read_contents(name: str, files: Sequence[tuple[str, bytes]]) -> Run:
    """One run from the names and contents of one or more files."""
    builder = RunBuilder(name, len(files))
    run = builder.run
    for builder.file, data in files:
        lines = clean_lines(data)
        found, unread = _entries(builder), len(run.unread)
        if header := find_header(lines):
            read_table(lines, *header, builder)
        else:
            read_log(lines, builder)
        if _entries(builder) == found:
            raise ReportError(str(run.unread[unread]) if run.unread[unread:] else
                              f"{builder.file}: no statistics found; expected an uncompressed "
                              "shader-db log or INTEL_DEBUG dump, or CSV rows under the columns "
                              "'Pipeline hash' and 'Executable name' (or 'DEVICE' and "
                              "'USED_VGPRs', or 'program', 'stage' and 'occurrence')")
    return builder.finish()


def read_files(name: str, paths: Sequence[str]) -> Run:
    """The path `-` is standard input."""
    return read_contents(name, [
        (path, sys.stdin.buffer.read() if path == "-" else pathlib.Path(path).read_bytes())
        for path in paths])
