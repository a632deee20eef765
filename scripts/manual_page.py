#!/usr/bin/env python3
"""usage: manual_page.py BUILD

Prints the manual page. Commands and options come from `--help`, so the two cannot disagree."""
import os
import pathlib
import re
import subprocess
import sys
from typing import Iterator

ENDING = r""".SH SEVERAL GPUS
.B \-\-option gpu=navi21,tgl
makes one run for each GPU, named NAME@GPU.
In every command NAME then stands for all of them, and a report has one block for the GPUs that
have the same result.
.B shaderstat gpus
says which can be measured.
.SH EXIT STATUS
.TP
.B 0
Done. A program that is refused with a reason is counted, and is not fatal.
.TP
.B 1
A crash, a time-out, a wrong result or a failed gate.
.TP
.B 2
The command could not be done.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is not empty, nothing is printed in colour.
.TP
.B XDG_CACHE_HOME
Where the caches go; by default
.IR ~/.cache .
.TP
.B SHADERSTAT_CACHE_MB
The size of the SPIR-V cache.
.SH FILES
.TP
.I ./shaderstat.db
The default database.
.TP
.I ~/.cache/shaderstat
SPIR-V made from GLSL, and the indexes of archives. Safe to delete.
.TP
.I ~/.cache/shaderstat\-builds
Builds of other commits. Safe to delete.
.SH SEE ALSO
The whole manual is in
.I share/doc/shaderstat
under the installation's prefix. Its README.md lists the pages.
"""


def output_of(program: pathlib.Path, *words: str) -> str:
    # So wide that argparse wraps nothing.
    return subprocess.check_output([program, *words], text=True,
                                   env={**os.environ, "COLUMNS": "10000", "NO_COLOR": "1"})


def escaped(text: str) -> str:
    return "\\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def help_as_roff(text: str) -> Iterator[str]:
    """An indented line is a term, two spaces and its meaning. A deeper one goes on from it."""
    examples = False
    for line in text.splitlines():
        term, *meaning = re.split(" {2,}", line.strip(), maxsplit=1)
        if not line.startswith(" "):
            examples = line.lower() == "examples:"
            yield escaped(line) if line else ".PP"
            if line.startswith("usage:"):
                yield ".br"
        elif examples:
            yield from (".RS 2", escaped(line.strip()), ".RE")
        elif line.startswith(" " * 7):
            yield escaped(line.strip())
        else:
            yield from (".TP", f"\\fB{escaped(term)}\\fR", *map(escaped, meaning or [""]))


def page(build: pathlib.Path) -> Iterator[str]:
    shaderstat = build / "shaderstat"
    overview = output_of(shaderstat, "--help")
    yield f'.TH SHADERSTAT 1 "" "{output_of(shaderstat, "--version").strip()}"'
    yield from (".nh", ".ad l", ".SH NAME")
    yield r"shaderstat, genc \- shader compiler statistics without a GPU"
    yield ".SH DESCRIPTION"
    yield from help_as_roff(overview)
    for command in re.findall(r"(?m)^  ([a-z]+)  ", overview):
        yield f".SH {command.upper()}"
        yield from help_as_roff(output_of(shaderstat, command, "--help"))
    yield ".SH GENC"
    yield from help_as_roff(output_of(build / "genc", "--help"))


if __name__ == "__main__":
    print(*page(pathlib.Path(sys.argv[1]).absolute()), ENDING, sep="\n", end="")
