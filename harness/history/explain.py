"""Goes inside the commit that bisect has found: where one shader's compilation first differs.

usage: explain DATABASE REPOSITORY FILE SHADER BEFORE_RUN BEFORE_GENC AFTER_RUN AFTER_GENC OPTION...
"""
from __future__ import annotations

import os
import pathlib
import re
import subprocess
import sys
from contextlib import closing
from typing import Iterator, Sequence

from reports import listings, opcodes
from reports.database import Database
from reports.explain.passes import Step, Trace, first_divergence
from reports.model import ReportError, Run, Shader, shader_name, storable

RULES_SHOWN = 15
LINES_SHOWN = 80
TRANSLATION = "the translation from SPIR-V"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape",
                          stdin=subprocess.DEVNULL, check=False).stdout


def dump_of_program(dump: str, file: str, program: str) -> str:
    """An archive's programs are dumped one after another, each followed by its log lines."""
    parts = re.split(rf"(?m)^{re.escape(file)}(\S*) - .* shader: .*\n", dump)
    return next((text for text, suffix in zip(parts[::2], parts[1::2])
                 if program.endswith(storable(os.path.basename(file) + suffix))), "")


def parts_of(dump: str) -> Iterator[tuple[list[str], str]]:
    """Each with the words of its first line. A part is a pass's heading, a shader's IR, one line
    that declares something, or a back-end pass's heading with its machine IR."""
    # These lines hold the optimiser's own state, which not every build prints.
    dump = re.sub(r"(?m)^#:.*\n", "", dump)
    for part in re.split(r"(?m)^(?=# \w+ (?:\w+ )?(?:after|unchanged by) |shader \w+$|"
                         r"(?:program|resource|symbol) )", dump):
        if words := part.partition("\n")[0].split():
            yield words, part


def is_back_end_heading(words: Sequence[str]) -> bool:
    """`# FS SIMD8 after schedule` has a variant, where `# FS after algebraic` has none."""
    return words[0] == "#" and words[2] not in ("after", "unchanged")


def last_attempt(trace: Trace, first_step: str) -> Trace:
    """A refused program has no log lines, so its dump may stand before this one's."""
    starts = [at for at, step in enumerate(trace.steps) if step.name == first_step]
    return Trace(trace.steps[starts[-1]:] if starts else [], list(dict.fromkeys(trace.passes)))


def read_declarations(dump: str) -> list[str]:
    """The program's resources and symbols."""
    return [part.rstrip("\n") for words, part in parts_of(dump) if words[0] not in ("shader", "#")]


def read_trace(dump: str, stage: str) -> Trace:
    trace, changed_by = Trace([], []), TRANSLATION
    unchanged_by: list[str] = []
    for words, part in parts_of(dump):
        if words[0] == "shader":
            if words[1] == stage:
                trace.steps.append(Step(changed_by, part.splitlines(), unchanged_by))
                unchanged_by = []
            changed_by = TRANSLATION
        elif words[0] == "#" and not is_back_end_heading(words):
            trace.passes.append(words[-1])
            if words[2] == "after":
                changed_by = words[-1]
            elif words[1] == stage:
                unchanged_by.append(words[-1])
    return last_attempt(trace, TRANSLATION)


def read_back_end_trace(dump: str, shader: str) -> Trace:
    """`shader` is a stage and its variant. A genc that prints no machine IR has no passes."""
    trace = Trace([], [])
    unchanged_by: list[str] = []
    for words, part in parts_of(dump):
        if not is_back_end_heading(words):
            continue
        trace.passes.append(words[-1])
        if words[1:3] != shader.split():
            continue
        if words[3] == "after":
            trace.steps.append(Step(words[-1], part.splitlines()[1:], unchanged_by))
            unchanged_by = []
        else:
            unchanged_by.append(words[-1])
    return last_attempt(trace, trace.steps[0].name) if trace.steps else trace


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


def first_difference(traces: Sequence[Trace]) -> list[str]:
    """The lines that name the pass and show what it did, or none if all steps are the same."""
    found = first_divergence(*traces)
    if not found:
        return []
    return [f"  first pass whose output differs: {found.name}",
            *difference(*(step.text if step else found.shared for step in found.steps))]


def first_back_end_pass(dumps: Sequence[str], shader: str) -> list[str]:
    traces = [read_back_end_trace(dump, shader) for dump in dumps]
    if all(trace.steps for trace in traces):
        return first_difference(traces) or [
            "  every pass gives the same machine IR, so the change is in how it is encoded or "
            "measured"]
    lines = ["  every pass gives the same IR, so the change is in the back end"]
    if all(trace.passes for trace in traces):
        lines.append(f"  only one of the compilers keeps {shader}")
    return lines


def first_pass(dumps: Sequence[str], shader: str) -> Iterator[str]:
    """`shader` is a stage and its variant, such as `FS SIMD16`."""
    traces = [read_trace(dump, shader.split()[0]) for dump in dumps]
    if not all(trace.steps for trace in traces):
        yield "  no pass can be compared: one of the compilers printed no IR"
    elif lines := first_difference(traces):
        yield from lines
    elif read_declarations(dumps[0]) != read_declarations(dumps[1]):
        yield "  every pass gives the same code, but the translation declares it differently:"
        yield from difference(*map(read_declarations, dumps))
    else:
        yield from first_back_end_pass(dumps, shader)


def changed_rules(dumps: Sequence[str], patch: str) -> Iterator[str]:
    """Those that the commit edits come first: the others' counts merely follow from theirs."""
    before, after = map(read_firings, dumps)
    edited = set(re.findall(r"(?m)^[-+]\s*~?(\w+):", patch))
    names = sorted(opcodes.changed_counts(before, after),
                   key=lambda name: name.lstrip("~") not in edited)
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
    program, stage = shaders[0][:2]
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
