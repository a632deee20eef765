"""Goes inside the commit that bisect has found: where one shader's compilation first differs.

usage: explain DATABASE REPOSITORY FILE SHADER BEFORE_RUN BEFORE_GENC AFTER_RUN AFTER_GENC OPTION...
"""
from __future__ import annotations

import itertools
import os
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
TRANSLATION = "the translation from SPIR-V"


class Step(NamedTuple):
    """A pass that changed one stage's IR."""
    name: str
    text: list[str]
    idle_before: list[str]  # The passes that had their turn since the last change, and made none.


class Trace(NamedTuple):
    """How one compiler compiled one stage."""
    declarations: list[str]  # The program's resources and symbols.
    steps: list[Step]
    passes: set[str]


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape",
                          stdin=subprocess.DEVNULL, check=False).stdout


def dump_of_program(dump: str, file: str, program: str) -> str:
    """An archive's programs are dumped one after another, each followed by its log lines."""
    parts = re.split(rf"(?m)^{re.escape(file)}(\S*) - .* shader: .*\n", dump)
    return next((text for text, suffix in zip(parts[::2], parts[1::2])
                 if program.endswith(storable(os.path.basename(file) + suffix))), "")


def read_trace(dump: str, stage: str) -> Trace:
    trace, changed_by = Trace([], [], set()), TRANSLATION
    idle: list[str] = []
    # Each part is a heading of a pass, a shader, or one line that declares something.
    for part in re.split(r"(?m)^(?=# \w+ (?:after|unchanged by) |shader \w+$|"
                         r"(?:program|resource|symbol) )", dump):
        words = part.partition("\n")[0].split()
        if not words:
            continue
        if words[0] == "shader":
            if words[1] == stage:
                trace.steps.append(Step(changed_by, part.splitlines(), idle))
                idle = []
            changed_by = TRANSLATION
            continue
        if words[0] != "#":
            trace.declarations.append(part.rstrip("\n"))
            continue
        trace.passes.add(words[-1])
        if words[2] == "after":
            changed_by = words[-1]
        elif words[1] == stage:
            idle.append(words[-1])
    # A refused program has no log lines, so its dump may stand before this one's.
    starts = [at for at, step in enumerate(trace.steps) if step.name == TRANSLATION]
    return trace._replace(steps=trace.steps[starts[-1]:] if starts else [])


def renumbered(lines: Sequence[str]) -> str:
    """Two listings that differ only in the numbers of their values come out the same."""
    numbers: dict[str, str] = {}
    return re.sub(r"%[0-9]+", lambda value: numbers.setdefault(value[0], f"%{len(numbers)}"),
                  "\n".join(lines))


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


def pass_to_blame(steps: Sequence[Step | None], traces: Sequence[Trace]) -> str:
    """From the same IR, the two compilers go on with these steps. A step is out of line if the
    other compiler ran its pass to no effect, or lacks that pass. Failing that, the earlier is."""
    def rank(step: Step, other_step: Step | None, other: Trace) -> tuple[bool, int]:
        out_of_line = (not other_step or step.name in other_step.idle_before
                       or step.name not in other.passes)
        return not out_of_line, len(step.idle_before)

    return min((rank(step, other_step, other), step.name)
               for step, other_step, other in zip(steps, steps[::-1], traces[::-1]) if step)[1]


def first_pass(dumps: Sequence[str], stage: str) -> Iterator[str]:
    traces = [read_trace(dump, stage) for dump in dumps]
    if not all(trace.steps for trace in traces):
        yield "  no pass can be compared: one of the compilers printed no IR"
        return
    shared: list[str] = []
    for both in itertools.zip_longest(*(trace.steps for trace in traces)):
        if all(both) and renumbered(both[0].text) == renumbered(both[1].text):
            shared = both[0].text
            continue
        name = pass_to_blame(both, traces)
        yield f"  first pass whose output differs: {name}"
        yield from difference(*(step.text if step and step.name == name else shared
                                for step in both))
        return
    if traces[0].declarations == traces[1].declarations:
        yield "  every pass gives the same IR, so the change is in the back end"
    else:
        yield "  every pass gives the same code, but the translation declares it differently:"
        yield from difference(*(trace.declarations for trace in traces))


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
    program, stage = shaders[0][0], shaders[0][1].split()[0]
    yield from first_pass([dump_of_program(dump, file, program) for dump in dumps("input", "all")],
                          stage)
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
