"""Finds the shader that the user means, also a width that a run lacks."""
from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Sequence

from reports.explain import stored
from reports.measures import CODE_HASH, measure_key
from reports.model import ReportError, Run, Shader, shader_name, split_stage
from reports.names import matching, too_many
from reports.pairing import pair
from reports.stages import stage_matches

_WIDTH = re.compile(r"(?i)(?<!\S)SIMD([0-9]{1,3})(?!\S)")
_SIZES = ("cycles", "instructions", "code size")


@dataclass(frozen=True)
class Subject:
    """The shaders to compare. If only one run has the width that was asked for, they are the
    nearest that can be compared."""
    before: Run
    after: Run
    old: Shader
    new: Shader
    name: str
    width: int  # That was asked for; 0 if the compiler has no widths.


def _spellings(run: Run, typed: str) -> list[str]:
    """As it was typed, and as the run would write it if it is a path from here."""
    typed = typed.rstrip(":")
    return [typed, *[run.prefix + os.path.relpath(typed, run.corpus)] * bool(run.corpus and typed)]


def _matches(run: Run, shaders: Sequence[Shader], typed: str) -> list[Shader]:
    """They are all of one program."""
    names = list(map(shader_name, shaders))
    rows: list[int] = next(
        (found for each in _spellings(run, typed) if (found := matching(names, each))), [])
    path, *stage = re.split(r" (?=\S+(?: SIMD\S+)?$)", typed, maxsplit=1)
    if not rows and stage:  # One driver's FS is another's PS, or fragment.
        rows = [row for row in matching([each[0] for each in shaders], path)
                if stage_matches(stage[0], shaders[row][1])]
    if len({shaders[row][0] for row in rows}) > 1:
        raise too_many(typed, [names[row] for row in rows])
    return [shaders[row] for row in rows]


def _refuse_failed(run: Run, typed: str) -> None:
    paths = list(run.failures)
    for row in matching(paths, typed) or matching(paths, typed.partition(" ")[0]):
        failure = run.failures[paths[row]]
        raise ReportError(f"'{run.name}' has no code for {paths[row]}: {failure.status}: "
                          + failure.message)


def _size(run: Run, shader: Shader) -> float:
    values = {measure_key(name): value for name, value in stored.measures_of(run, shader).items()}
    return next((values[name] for name in _SIZES if name in values), 0)


def find_shader(run: Run, typed: str) -> tuple[Shader, int, list[Shader]]:
    """The shader, the width that was asked for if the run lacks it, and the other matches. Of
    several, it is the costliest stage at its narrowest."""
    found, missing = _matches(run, run.shaders, typed), 0
    if not found and (width := _WIDTH.search(typed)):
        found, missing = _matches(run, run.shaders, _WIDTH.sub("", typed).strip()), int(width[1])
    if not found:
        _refuse_failed(run, typed)
        raise ReportError(f"no shader of the run '{run.name}' matches '{typed}'")
    by_stage = {split_stage(each[1])[0]: each for each in sorted(
        found, key=lambda each: abs(stored.width_of(each) - missing), reverse=True)}
    shader = max(by_stage.values(), key=lambda each: _size(run, each))
    return shader, missing, [each for each in found if each != shader and not missing]


def _partners(before: Run, after: Run) -> tuple[dict[Shader, Shader], list[Shader]]:
    """The earlier run's shaders by their later names, and all those names. Two runs of one program
    each are compared whatever the files are called."""
    pairing = pair(before, after)
    old = {after.shaders[new]: before.shaders[row]
           for row, new in zip(pairing.before_rows, pairing.after_rows)}
    paired = set(old.values())
    rest = [each for each in before.shaders if each not in paired]
    if len(before.programs()) == len(after.programs()) == 1:
        path, = after.programs()
        old.update(((path, *each[1:]), each) for each in rest)
    else:
        old.update((pairing.move.shader(each), each) for each in rest)
    return old, list(dict.fromkeys([*after.shaders, *old]))


def _subject(before: Run, after: Run, old: dict[Shader, Shader], shader: Shader) -> Subject | None:
    """None unless both runs have its stage."""
    later = stored.stage_shaders(after.shaders, shader)
    earlier = stored.stage_shaders(list(old), shader)
    if not earlier or not later:
        return None
    shared = [each for each in later if each in old]
    nearest = shader if shader in shared else shared[-1] if shared else None
    return Subject(before, after, old[nearest or earlier[-1]], nearest or later[-1],
                   shader_name(shader), stored.width_of(shader))


def _interest(subject: Subject) -> tuple[bool, bool, float, bool, int]:
    """A width that came or went, then the largest change; the narrowest of equals."""
    def code(run: Run, shader: Shader) -> str | None:
        return run.labels[CODE_HASH][run.shaders.index(shader)] if CODE_HASH in run.labels else None

    old, new = _size(subject.before, subject.old), _size(subject.after, subject.new)
    widths = stored.width_of(subject.old), stored.width_of(subject.new)
    is_shared = widths == (subject.width, subject.width)
    changed = stored.changed_measures(stored.measures_of(subject.before, subject.old),
                                      stored.measures_of(subject.after, subject.new))
    return (not is_shared, bool(changed), is_shared * abs(new - old) / max(old, 1),
            code(subject.before, subject.old) != code(subject.after, subject.new), -subject.width)


def find_change(before: Run, after: Run, typed: str) -> tuple[Subject, list[Shader]]:
    """With the other matches."""
    old, shaders = _partners(before, after)
    found = _matches(after, shaders, typed)
    if not found:
        renamed = {shader: name for name, shader in old.items()}
        found = [renamed[each] for each in _matches(before, before.shaders, typed)]
    subjects = [subject for each in found if (subject := _subject(before, after, old, each))]
    if not subjects:
        for run in after, before:
            _refuse_failed(run, found[0][0] if found else typed)
        if not found:
            raise ReportError(f"no shader of '{before.name}' or '{after.name}' matches '{typed}'")
        run = before if found[0] in old else after
        raise ReportError(f"only '{run.name}' has {shader_name(found[0])}; give that run alone")
    subject = max(subjects, key=_interest)
    return subject, [each for each in found if shader_name(each) != subject.name]
