"""Separates the source's part in a change from the compiler's, and finds the pass behind that."""
from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator, Mapping

from reports import opcodes
from reports.database import Database
from reports.explain.layout import listed, sentence
from reports.explain.passes import Divergence, Trace, first_divergence, lasting_divergence
from reports.explain.recompile import Recompiled, Recompiler, Widths
from reports.model import Run
from reports.program_inputs import OPTIONS_WITH_PATHS


def same_code(first: Widths, second: Widths) -> bool:
    old, new = ({width: (each.code_hash, each.total) for width, each in widths.items()}
                for widths in (first, second))
    return old == new


def macros_and_constants(recompiled: Recompiled) -> list[str]:
    return [word for word in recompiled.inputs.settings()
            if not word.startswith(OPTIONS_WITH_PATHS)]


def _same_input(before: Recompiled, after: Recompiled) -> bool:
    def contents(side: Recompiled) -> object:
        inputs = side.inputs
        if inputs.is_binary:
            return inputs.files.get(inputs.program.path, inputs.program.path)
        return sorted(next(iter(side.widths.values())).sources.values())

    return (contents(before) == contents(after)
            and macros_and_constants(before) == macros_and_constants(after))


@dataclass(frozen=True)
class Split:
    """The source's part is from the earlier run to `middle`, and the compiler's from there on."""
    middle: Widths | None  # The later source under the earlier compiler; None if that refuses it.
    by_source: bool
    by_compiler: bool


def split_change(recompiler: Recompiler, before: Recompiled, after: Recompiled,
                 stage: str) -> Split:
    if _same_input(before, after):
        middle = before.widths
    elif before.compiler == after.compiler:
        middle = after.widths
    elif not (middle := recompiler.try_stage(before.compiler, after.inputs, stage)):
        return Split(None, True, True)
    return Split(middle, not same_code(before.widths, middle), not same_code(middle, after.widths))


def _back_ends(widths: Widths) -> dict[int, Trace]:
    any_width = next(iter(widths.values()))
    # A width that was given up did not reach the later passes, though its compiler has them.
    return {**{width: each.back_end._replace(passes=any_width.back_end.passes)
               for width, each in any_width.missing.items() if each.back_end.steps},
            **{width: each.back_end for width, each in widths.items()}}


def _traces(before: Widths, after: Widths, width: int) -> Iterator[tuple[str, Trace, Trace]]:
    """Where to look, in order, each with the words for it."""
    old, new = next(iter(before.values())), next(iter(after.values()))
    others = [(f"in the optimiser, on the {stage}", old.optimiser[stage], trace)
              for stage, trace in new.optimiser.items()
              if stage != new.stage and stage in old.optimiser]
    own = old.optimiser[old.stage], new.optimiser[new.stage]
    # These passes only hand on what another stage does.
    if (found := first_divergence(*own)) and found.name.startswith("link_"):
        yield from (each for each in others if (other := first_divergence(*each[1:]))
                    and not other.name.startswith("link_"))
    yield "in the optimiser", *own
    first, second = _back_ends(before), _back_ends(after)
    # Whether a width is tried at all depends on the narrower ones. What changed in a width that
    # both have is no other's doing.
    widths = first.keys() & second.keys()
    if width in before and width in after and before[width].total != after[width].total:
        widths = {width}
    for each in sorted(widths, key=lambda each: (each != width, each)):
        yield f"in the back end, at SIMD{each}", first[each], second[each]


def _rules_within(found: Divergence) -> list[str]:
    """A rule that only one side fired comes first: the other counts may merely follow from it."""
    old, new = (step.rules if step else {} for step in found.steps)
    names = sorted(opcodes.changed_counts(old, new), key=lambda name: name in old and name in new)
    return [listed("  rules that fired differently in it",
                   [f"{name} {old.get(name, 0)} -> {new.get(name, 0)}" for name in names])
            ] if names else []


def _described(title: str, found: Divergence, where: str, fates: Mapping[str, str]) -> list[str]:
    remark = f"it {fates[found.name]}" if found.name in fates else found.remark
    return [*sentence(f"{title}: {found.name}, {where}" + f"; {remark}" * bool(remark)),
            *_rules_within(found)]


def _rule_causes(found: Divergence, fates: Mapping[str, str]) -> list[str]:
    old, new = (step.rules if step else {} for step in found.steps)
    causes = [f"the rule {name} {fates[name]}" for name in opcodes.changed_counts(old, new)
              if name in fates]
    return [listed("Cause", causes)] if causes else []


def find_fates(database: Database, before: Run, after: Run) -> dict[str, str]:
    """The rules and passes that only one of the runs could apply, each with the words for that."""
    skipped = [set(re.findall(r"(?m)^--skip (.*)", run.options)) for run in (before, after)]
    old, new = (set(database.rule_firings(run.name)) - names
                for run, names in zip((before, after), skipped))
    return {**dict.fromkeys(skipped[1] - skipped[0], "is skipped"),
            **dict.fromkeys(skipped[0] - skipped[1], "is no longer skipped"),
            **dict.fromkeys(old - new, "is gone"), **dict.fromkeys(new - old, "is new")}


def first_pass(before: Widths, after: Widths, width: int, fates: Mapping[str, str]) -> list[str]:
    """Of two compilations of the same source."""
    lines: list[str] = []
    first = ""
    for where, old, new in _traces(before, after, width):
        if not first and (found := first_divergence(old, new)):
            first = found.name
            lines = _rule_causes(found, fates) + _described("First pass that differs", found, where,
                                                            fates)
        if lasting := lasting_divergence(old, new):
            return lines if lasting.name == first else lines + _described(
                "Later passes undo that. The code differs for good from", lasting, where, fates)
    return lines or ["No pass differs: the change is in how the code is encoded or measured, or "
                     "in the choice of widths."]
