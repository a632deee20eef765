"""Goes inside the commit that bisect has found: where one shader's compilation first differs.

usage: explain DATABASE REPOSITORY FILE SHADER BEFORE_RUN BEFORE_GENC AFTER_RUN AFTER_GENC OPTION...
"""
from __future__ import annotations

import itertools
import pathlib
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from typing import Iterator, Sequence

from reports import listings
from reports.database import Database
from reports.model import ReportError, Run, Shader, shader_name, storable

RULES_SHOWN = 15
LINES_SHOWN = 80


@dataclass(frozen=True)
class Step:
    stage: str
    after: str  # The pass.
    text: list[str]


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace",
                          stdin=subprocess.DEVNULL, check=False).stdout


def read_steps(dump: str) -> list[Step]:
    dump = re.sub(r"(?m)^.* - .* shader: .*\n", "", dump)
    parts = re.split(r"(?m)^== (.+) after (.+)\n", dump)
    return [Step(stage, name, text.splitlines())
            for stage, name, text in zip(parts[1::3], parts[2::3], parts[3::3])]


def read_firings(dump: str) -> dict[str, int]:
    firings: dict[str, int] = {}
    for name, count in re.findall(r"(?m)^rule (\S+) ([0-9]+)$", dump):
        firings[name] = firings.get(name, 0) + int(count)
    return firings


def difference(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    lines = list(listings.unified(before, after, listings.hunks(before, after, 2)
                                  or listings.hunks(before, after, 2, raw=True)))
    yield from (f"    {line}" for line in lines[:LINES_SHOWN])
    if lines[LINES_SHOWN:]:
        yield f"    and {len(lines) - LINES_SHOWN} more lines"


def first_pass(dumps: Sequence[str], stage: str) -> Iterator[str]:
    steps = [[step for step in read_steps(dump) if step.stage == stage] for dump in dumps]
    if not all(steps):
        yield "  no pass can be compared: one of the compilers printed no IR"
        return
    for before, after in itertools.zip_longest(*steps):
        if before == after:
            continue
        if before and after and before.after == after.after:
            yield f"  first pass whose output differs: {after.after}"
            yield from difference(before.text, after.text)
        else:
            was, now = (step.after if step else "nothing" for step in (before, after))
            yield f"  first pass whose output differs: {was} (in its place comes {now})"
        return
    yield "  every pass gives the same IR, so the change is in the back end"


def changed_rules(dumps: Sequence[str], patch: str) -> Iterator[str]:
    """Those that the commit edits come first: the others' counts merely follow from theirs."""
    before, after = map(read_firings, dumps)
    edited = set(re.findall(r"(?m)^[-+]\s*~?(\w+):", patch))
    change = {name: after.get(name, 0) - before.get(name, 0) for name in {*before, *after}}
    names = sorted(filter(change.get, change),
                   key=lambda name: (name.lstrip("~") not in edited, -abs(change[name]), name))
    yield "  rules whose firing changed in this file:" + ("" if names else " none")
    for name in names[:RULES_SHOWN]:
        yield (f"    {name}: {before.get(name, 0)} -> {after.get(name, 0)}"
               + (" (edited by this commit)" if name.lstrip("~") in edited else ""))
    if names[RULES_SHOWN:]:
        yield f"    and {len(names) - RULES_SHOWN} more"


def find_shader(run: Run, name: str) -> Shader | None:
    """`name` lacks the folder that all the run's paths begin with."""
    return next((each for each in run.shaders if shader_name(each) == run.prefix + name), None)


def explain(database: Database, words: Sequence[str]) -> Iterator[str]:
    repository, file, name, *sides = words[:7]
    runs, compilers = list(map(database.load, sides[::2])), sides[1::2]
    shaders = [shader for run in runs if (shader := find_shader(run, storable(name)))]

    def dumps(what: str) -> list[str]:
        return [output_of(genc, *words[7:], "--dump", what, "--", file) for genc in compilers]

    yield f"\nInside the commit, for {name}:"
    yield from first_pass(dumps("all"), shaders[0][1].split()[0])
    yield from changed_rules(dumps("rules"), output_of(
        "git", "-C", repository, "diff-tree", "-p", *(run.commit or "" for run in runs), "--",
        "*.rules"))
    if len(shaders) == len(runs):
        yield "  assembly:"
        yield from difference(*(listings.stored_lines(database, run.name, shader, ir=False)
                                for run, shader in zip(runs, shaders)))


def main(words: Sequence[str]) -> None:
    with closing(Database(pathlib.Path(words[0]))) as database:
        try:
            for line in explain(database, words[1:]):
                sys.stdout.buffer.write(line.encode(errors="surrogateescape") + b"\n")
        except ReportError as error:
            print(f"warning: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
