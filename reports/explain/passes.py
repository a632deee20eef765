"""Finds the first pass at which two compilations of one shader differ.

Only the passes that changed the shader are steps, and steps are compared by their results, not by
their names. So a pass that one compiler lacks, skips or calls otherwise does not put the two out of
step.
"""
from __future__ import annotations

import difflib
import itertools
import re
from typing import Any, Mapping, NamedTuple, Sequence


class Step(NamedTuple):
    """A pass that changed a shader's IR or machine IR."""
    name: str
    text: list[str]  # What it left, or a hash of that.
    unchanged_by: list[str]  # The passes that ran since the last change, to no effect.
    rules: Mapping[str, int] = {}  # Those that fired in it, if that is known.


class Trace(NamedTuple):
    """How one compiler's optimiser or back end compiled one shader."""
    steps: list[Step]
    passes: list[str]  # All that it has, in the order in which each first ran.


class Divergence(NamedTuple):
    name: str
    steps: tuple[Step | None, Step | None]  # None for a compiler in which it changed nothing there.
    shared: list[str]  # The text of the last step that both had.
    remark: str  # Such as "it is new"; often nothing.


def trace_of_steps(steps: Sequence[Mapping[str, Any]]) -> Trace:
    """From the `steps` of `genc --dump explanation`. Some passes report a change and make none."""
    trace = Trace([], list(dict.fromkeys(step["pass"] for step in steps)))
    unchanged_by: list[str] = []
    for step in steps:
        if trace.steps and trace.steps[-1].text == [step["hash"]]:
            unchanged_by.append(step["pass"])
        else:
            trace.steps.append(Step(step["pass"], [step["hash"]], unchanged_by,
                                    step.get("rules", {})))
            unchanged_by = []
    return trace


def _renumbered(lines: Sequence[str]) -> str:
    """Two listings that differ only in the numbers of their values come out the same."""
    numbers: dict[str, str] = {}
    return re.sub(r"%[0-9]+", lambda value: numbers.setdefault(value[0], f"%{len(numbers)}"),
                  "\n".join(lines))


def _out_of_order(traces: Sequence[Trace]) -> set[str]:
    """The fewest passes whose moving would give both compilers one order."""
    before, after = (trace.passes for trace in traces)
    blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
    return {*before} & {*after} - {name for start, _, size in blocks
                                   for name in before[start:start + size]}


def _pass_to_blame(steps: Sequence[Step | None], traces: Sequence[Trace]) -> str:
    """The two compilers had the same code so far, and these are their next steps. A pass is to
    blame if the other compiler lacks it, runs it at another time, or ran it to no effect.
    Otherwise the earlier one is."""
    moved = _out_of_order(traces)

    def rank(step: Step, other_step: Step | None, other: Trace) -> tuple[bool, bool, int]:
        misplaced = step.name not in other.passes or step.name in moved
        idle = not other_step or step.name in other_step.unchanged_by
        return not misplaced, not idle, len(step.unchanged_by)

    return min((rank(step, other_step, other), step.name)
               for step, other_step, other in zip(steps, steps[::-1], traces[::-1]) if step)[1]


def _divergence(steps: Sequence[Step | None], traces: Sequence[Trace],
                shared: list[str]) -> Divergence:
    (old, new), (before, after) = steps, traces
    if old and new and old.name not in after.passes and new.name not in before.passes:
        return Divergence(new.name, (old, new), shared, f"it replaces {old.name}")
    name = _pass_to_blame(steps, traces)
    old, new = (step if step and step.name == name else None for step in steps)
    remark = ("it is new" if name not in before.passes else
              "it no longer runs" if name not in after.passes else
              "it has moved" if name in _out_of_order(traces) else
              "it was idle there" if not old else
              "it is now idle there" if not new else "")
    return Divergence(name, (old, new), shared, remark)


def first_divergence(before: Trace, after: Trace) -> Divergence | None:
    shared: list[str] = []
    for old, new in itertools.zip_longest(before.steps, after.steps):
        if not (old and new and _renumbered(old.text) == _renumbered(new.text)):
            return _divergence((old, new), (before, after), shared)
        shared = old.text
    return None


def lasting_divergence(before: Trace, after: Trace) -> Divergence | None:
    """The first after the last code that both had. A later pass may undo an earlier difference."""
    places = {tuple(step.text): at for at, step in enumerate(before.steps)}
    for at in reversed(range(len(after.steps))):
        if (place := places.get(tuple(after.steps[at].text))) is not None:
            return first_divergence(before._replace(steps=before.steps[place:]),
                                    after._replace(steps=after.steps[at:]))
    return first_divergence(before, after)
