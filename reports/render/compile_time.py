"""The words for what `run --time` found, which every form of report shares."""
from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any, Sequence

from reports.compile_time import CompileTime, Estimate, stored_compile_time
from reports.comparison import Comparison
from reports.notes import counted
from reports.render.report import Section, Table, aligned

_MOST_PASSES = 8


def compile_time_of(comparison: Comparison) -> CompileTime | None:
    return stored_compile_time(comparison.before, comparison.after)


def _percent(fraction: float, sign: str = "+") -> str:
    return f"{fraction:{sign}.{1 if abs(fraction) < 1 else 0}%}"


def _bounds(estimate: Estimate) -> tuple[float, float]:
    """Rounded outwards, so that the text claims no more than was found."""
    low, high = (round(estimate.relative(bound) * 1000, 6)
                 for bound in (estimate.low, estimate.high))
    return math.floor(low) / 1000, math.copysign(math.ceil(high), high) / 1000


def _interval(estimate: Estimate) -> str:
    return " to ".join(map(_percent, _bounds(estimate)))


def _duration(seconds: float) -> str:
    if not seconds:
        return "0"
    value, unit = ((seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms") if seconds >= 1e-4
                   else (seconds * 1e6, "us"))
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def verdict_line(time: CompileTime) -> str:
    change = time.total.relative(time.total.change)
    finding = (f"{_percent(change)} is within noise" if time.verdict == "noise"
               else f"{_percent(abs(change), '')} {time.verdict}")
    return f"Compile time: {finding} (95% interval {_interval(time.total)})"


def basis_line(time: CompileTime) -> str:
    programs = counted(time.programs, "program")
    if time.programs_timed < time.programs:
        programs = f"{time.programs_timed} of {programs}"
    text = (f"{_duration(time.total.before)} -> {_duration(time.total.after)} for {programs}, "
            f"in {counted(time.rounds, 'round')}.")
    if time.verdict == "noise":
        most = max(abs(bound) for bound in _bounds(time.total))
        text += (f" A change of more than {_percent(most, '')} is ruled out"
                 + (" in these." if time.programs_timed < time.programs else "."))
    return text


def _row(name: str, estimate: Estimate) -> list[str]:
    change = ([_percent(estimate.relative(estimate.change)), _interval(estimate)]
              if estimate.before else ["new", ""])
    return [name, _duration(estimate.before), _duration(estimate.after), *change]


def slower_table(time: CompileTime) -> Table:
    table = [["Slower", "Before", "After", "Change", "95% interval"]]
    table += [_row(f"pass {each.name}", each) for each in time.passes[:_MOST_PASSES]]
    if rest := len(time.passes[_MOST_PASSES:]):
        table.append([f"and {rest} more pass{'es' * (rest > 1)}", "", "", "", ""])
    return table + [_row(each.name, each) for each in time.shaders]


def timed_sections(sections: Sequence[Section]) -> list[tuple[CompileTime, list[str]]]:
    """Each result with its sentences. GPUs that share a block still have a time each."""
    return [(time, [verdict_line(time) + f" for {section.short_title}" * (len(sections) > 1),
                    basis_line(time), *time.remarks])
            for section in sections if (time := compile_time_of(section.comparison))]


def compile_time_lines(sections: Sequence[Section]) -> list[str]:
    lines = []
    for time, sentences in timed_sections(sections):
        table = slower_table(time)
        lines += ["", *sentences, *(["", *aligned(table)] if table[1:] else [])]
    return lines


def _estimate_object(estimate: Estimate) -> dict[str, Any]:
    relative = {"relative": estimate.relative(estimate.change), "relative_interval": {
        "low": estimate.relative(estimate.low), "high": estimate.relative(estimate.high)}}
    return {"before": estimate.before, "after": estimate.after,
            "interval": {"low": estimate.low, "high": estimate.high},
            **(relative if estimate.before else dict.fromkeys(relative))}


def compile_time_object(comparison: Comparison) -> dict[str, Any] | None:
    time = compile_time_of(comparison)
    if not time:
        return None
    return {**asdict(time), "verdict": time.verdict, "total": _estimate_object(time.total),
            **{key: [{"name": each.name, **_estimate_object(each)} for each in estimates]
               for key, estimates in (("passes", time.passes), ("shaders", time.shaders))}}
