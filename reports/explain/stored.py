"""What can be said of a shader without compiling it: from its measures and its stored listing."""
from __future__ import annotations

import re
from collections import Counter
from typing import Iterator, Mapping, Sequence

from reports import listings, opcodes
from reports.database import Database
from reports.explain.layout import listed, sentence
from reports.measures import describe, measure_key
from reports.model import Number, ReportError, Run, Shader, split_stage
from reports.render.numbers import format_change, format_number

# Mesa's listings for Intel give each basic block's cycles, and the unit of each message.
_BLOCK = re.compile(r"\s*START (B[0-9]+)\b.*\(([0-9]+) cycles\)")
_MESSAGE = re.compile(r"\s+([a-z][a-z0-9 /]*?) MsgDesc:")


def measures_of(run: Run, shader: Shader) -> dict[str, Number]:
    row = run.shaders.index(shader)
    return {name: value for name, column in run.measures.items()
            if (value := column[row]) is not None}


def _repeats(name: str, *sides: Mapping[str, Number]) -> bool:
    """`weighted cycles` and `peak registers` mostly say what `cycles` and `registers` do."""
    plain = name.removeprefix("weighted ").removeprefix("peak ")
    return plain != name and all(side.get(plain) == side.get(name) for side in sides)


def measures_line(run: Run, shader: Shader) -> list[str]:
    values = measures_of(run, shader)
    return sentence(", ".join(f"{format_number(value)} {name}" for name, value in values.items()
                              if value and not _repeats(name, values)))


def changed_measures(before: Mapping[str, Number], after: Mapping[str, Number]) -> list[str]:
    old = {measure_key(name): value for name, value in before.items()}
    return [f"{name} {format_change(old[measure_key(name)], value)}"
            for name, value in after.items() if old.get(measure_key(name), value) != value
            and describe(name, old).direction != "none" and not _repeats(name, before, after)]


def stage_shaders(shaders: Sequence[Shader], shader: Shader) -> list[Shader]:
    """Every width of the shader's stage, narrowest first."""
    stage = split_stage(shader[1])[0]
    return sorted((each for each in shaders if each[0] == shader[0]
                   and each[2] == shader[2] and split_stage(each[1])[0] == stage), key=width_of)


def width_of(shader: Shader) -> int:
    found = re.search("SIMD([0-9]{1,3})", shader[1])
    return int(found[1]) if found else 0


def widths_text(run: Run, shader: Shader) -> str:
    return ", ".join(f"SIMD{width_of(each)}" for each in stage_shaders(run.shaders, shader))


def listing(database: Database | None, run: Run, shader: Shader) -> list[str]:
    """The error says how to get one."""
    if not database or not run.corpus:
        raise ReportError("a log has no code")
    if database.listing(run.name, shader, ir=False) is None:
        can_ask = run.compiler.startswith("Mesa") and "assembly=1" not in run.options
        raise ReportError(f"'{run.name}' has no code stored"
                          + "; `--option assembly=1` stores it" * can_ask)
    return listings.stored_lines(database, run.name, shader, ir=False)


def _messages(lines: list[str]) -> Counter[str]:
    return Counter(found[1] for found in map(_MESSAGE.match, lines) if found)


def describe_listing(lines: list[str]) -> Iterator[str]:
    for title, counts in (("Opcodes", opcodes.machine_opcodes(lines)),
                          ("Messages", _messages(lines))):
        if counts:
            yield listed(title, [f"{count} {name}" for name, count in counts.most_common()])
    blocks = Counter({found[1]: int(found[2]) for found in map(_BLOCK.match, lines) if found})
    if len(blocks) > 1:
        yield listed("Costliest blocks", [f"{name} {cycles} cycles"
                                          for name, cycles in blocks.most_common()])


def count_changes(title: str, before: Mapping[str, int], after: Mapping[str, int]) -> list[str]:
    names = opcodes.changed_counts(before, after)
    return [listed(title, [f"{name} {after.get(name, 0) - before.get(name, 0):+}"
                           for name in names])] if names else []


def compare_listings(before: list[str], after: list[str]) -> list[str]:
    lines = count_changes("Opcodes", *map(opcodes.machine_opcodes, (before, after)))
    return lines + count_changes("Messages", _messages(before), _messages(after)) or [
        "The code is the same." if before == after else
        "Opcodes: the same; their order, registers or operands differ"]


def compare_ir(before: list[str], after: list[str]) -> list[str]:
    """Of genc. It tells the optimiser's changes from the back end's."""
    return count_changes("IR opcodes", *map(opcodes.ir_opcodes, (before, after))) or [
        "The optimised IR is the same, so any change is the back end's." if before == after else
        "IR opcodes: the same; their order or operands differ"]
