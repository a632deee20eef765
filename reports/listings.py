"""Fetches a shader's stored assembly or IR as text, and shows how two of them differ."""
from __future__ import annotations

import difflib
import itertools
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
from typing import Iterator, Sequence

from reports.comparison import Comparison
from reports.database import Database
from reports.measures import SCHEMA
from reports.model import ReportError, Run, Shader, shader_name

# Registers and flags: ours and Intel's, AMD's, Adreno's, Apple's and NVIDIA's. Then IR values. The
# dot stays: it tells a scalar from a vector. After a dot comes a type, as in add.f32.
_NUMBERED = re.compile(r"\b(?<!\.)([rgfvs]|hr|ur|u?p)[0-9]+(?:(\.)(?:[0-9]+|[xyzw]\b))?"
                       r"|(%|\bssa_)[0-9]+")
# r4-r7, and AMD's v[4:7].
_RANGE = re.compile(r"\b(?:r([0-9]{1,3})-r([0-9]{1,3})\b|([vs])\[([0-9]{1,3}):([0-9]{1,3})\])")
# AMD's listings end each line with its encoding, which holds the registers' numbers.
_ENCODING = re.compile(r";(?: [0-9a-fA-F]{8})+ *$")
# These move whenever an instruction comes or goes before them.
_POSITIONS = re.compile(r"\b(LABEL|L|BB|[JU]IP:? ?|[ju]ip[ =:]*)[-+]?[0-9]+\b")
# Beyond this many pairs of lines, exact matching of repetitive code takes many seconds.
_MOST_PAIRS = 4_000_000

Step = tuple[str, int, int, int, int]  # One of difflib's opcodes.


def find_genc() -> str:
    built = str(SCHEMA.parent / "build" / "genc")
    named = os.environ.get("SHADERSTAT_GENC")
    genc = shutil.which(named) if named else shutil.which(built) or shutil.which("genc")
    if not genc:
        raise ReportError("genc is needed to disassemble stored code; run `make` to build it")
    return genc


def _disassemble(binary: bytes, options: Sequence[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "code.bin")
        path.write_bytes(binary)
        done = subprocess.run([find_genc(), *options, "--disassemble", str(path)],
                              capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        raise ReportError(f"genc could not disassemble the stored code: {done.stderr.strip()}")
    return done.stdout.splitlines()[1:]


def stored_lines(database: Database, run: str, shader: Shader, ir: bool) -> list[str]:
    stored = database.listing(run, shader, ir)
    if stored is None:
        raise ReportError(f"the run '{run}' has no {'IR' if ir else 'code'} stored for "
                          + shader_name(shader))
    kind, data = stored
    if kind == "gen9":
        return _disassemble(data, database.gpu_options(run))
    return data.decode(errors="replace").splitlines()


def titled(database: Database, run: str, shaders: Sequence[Shader], ir: bool) -> Iterator[str]:
    """A driver may give a listing for only some executables. It is an error if none has one."""
    stored = [database.listing(run, shader, ir) is not None for shader in shaders]
    for shader, is_stored in zip(shaders, stored):
        yield f"== {shader_name(shader)}"
        yield from (stored_lines(database, run, shader, ir) if is_stored or not any(stored)
                    else ["The driver gave none."])


def listing_pair(database: Database, comparison: Comparison, row: int,
                 ir: bool) -> tuple[list[str], list[str]]:
    def lines(run: Run, rows: Sequence[int]) -> list[str]:
        return stored_lines(database, run.name, run.shaders[rows[row]], ir)

    return (lines(comparison.before, comparison.pairing.before_rows),
            lines(comparison.after, comparison.pairing.after_rows))


def _range_length(found: re.Match[str]) -> str:
    file, first, last = found.group(3, 4, 5) if found[3] else ("r", found[1], found[2])
    return f"{file}+{int(last) - int(first)}"


def _without_numbering(line: str) -> str:
    line = _RANGE.sub(_range_length, _ENCODING.sub("", line))
    # Columns are padded, so spaces shift with the width of a number.
    return " ".join(_POSITIONS.sub(r"\1", _NUMBERED.sub(r"\1\2\3", line)).split())


def hunks(before: Sequence[str], after: Sequence[str], context: int,
          raw: bool = False) -> list[list[Step]]:
    if not raw:
        before, after = list(map(_without_numbering, before)), list(map(_without_numbering, after))
    matcher = difflib.SequenceMatcher(None, before, after,
                                      autojunk=len(before) * len(after) > _MOST_PAIRS)
    return [list(group) for group in matcher.get_grouped_opcodes(context)]


def _heading(hunk: list[Step]) -> str:
    first, last = hunk[0], hunk[-1]
    return f"@@ -{first[1] + 1},{last[2] - first[1]} +{first[3] + 1},{last[4] - first[3]} @@"


def unified(before: Sequence[str], after: Sequence[str],
            found: list[list[Step]]) -> Iterator[str]:
    """Context comes from the later listing."""
    for hunk in found:
        yield _heading(hunk)
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag != "equal":
                yield from ("-" + line for line in before[old_start:old_end])
            yield from (" +"[tag != "equal"] + line for line in after[new_start:new_end])


def _narrowed(lines: Sequence[str], spans: list[tuple[int, int]]) -> dict[int, str]:
    """The lines of the spans, without the padding that all of them have."""
    shown = {at: lines[at].expandtabs() for start, end in spans for at in range(start, end)}
    used = {column for line in shown.values() for column, letter in enumerate(line)
            if letter != " "}
    kept = sorted({column + gap for column in used for gap in range(3)})
    return {at: "".join(line[column:column + 1] for column in kept) for at, line in shown.items()}


def side_by_side(before: Sequence[str], after: Sequence[str],
                 found: list[list[Step]]) -> Iterator[str]:
    left = _narrowed(before, [(hunk[0][1], hunk[-1][2]) for hunk in found])
    right = _narrowed(after, [(hunk[0][3], hunk[-1][4]) for hunk in found])
    width = max(map(len, left.values()), default=0)
    for hunk in found:
        yield _heading(hunk)
        for tag, old_start, old_end, new_start, new_end in hunk:
            for old, new in itertools.zip_longest(map(left.get, range(old_start, old_end)),
                                                  map(right.get, range(new_start, new_end))):
                mark = " " if tag == "equal" else ">" if old is None else \
                    "<" if new is None else "|"
                yield f"{old or '':{width}} {mark} {new or ''}".rstrip()
