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
from typing import Iterator, NamedTuple, Sequence

from reports import listings
from reports.database import Database
from reports.model import ReportError, Run, Shader, shader_name, storable

RULES_SHOWN = 15
LINES_SHOWN = 80


class Step(NamedTuple):
    turn: int  # Passes that change nothing have their turns too.
    name: str
    text: list[str]


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace",
                          stdin=subprocess.DEVNULL, check=False).stdout


def read_steps(dump: str, stage: str) -> list[Step]:
    """Those that change the stage's IR."""
    dump = re.sub(r"(?m)^.* - .* shader: .*\n", "", dump)
    parts = re.split(r"(?m)^# (\w+) (?:after|unchanged by) (\w+)\n", dump)
    turns = [("the translation from SPIR-V", parts[0]),
             *(each[1:] for each in zip(parts[1::3], parts[2::3], parts[3::3]) if each[0] == stage)]
    return [Step(turn, name, text.splitlines()) for turn, (name, text) in enumerate(turns) if text]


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
    sides = [read_steps(dump, stage) for dump in dumps]
    if not all(sides):
        yield "  no pass can be compared: one of the compilers printed no IR"
        return
    shared: list[str] = []
    for both in itertools.zip_longest(*sides):
        if all(both) and both[0].text == both[1].text:
            shared = both[0].text
            continue
        # Of two different passes, the earlier made a change in only one of the compilers.
        name = min(filter(None, both)).name
        yield f"  first pass whose output differs: {name}"
        yield from difference(*(step.text if step and step.name == name else shared
                                for step in both))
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

    def dumps(*kinds: str) -> list[str]:
        options = [*words[7:], *(f"--dump={kind}" for kind in kinds)]
        return [output_of(genc, *options, "--", file) for genc in compilers]

    yield f"\nInside the commit, for {name}:"
    yield from first_pass(dumps("input", "all"), shaders[0][1].split()[0])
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
