"""`explain RUN SHADER`: where a shader's cost lies."""
from __future__ import annotations

from collections import Counter
from typing import Iterator

from reports import opcodes
from reports.explain import stored
from reports.explain.layout import fitted, listed, sentence, table
from reports.explain.model import Annotated, Instruction, Line, Peak, cost_field
from reports.explain.recompile import Recompiler
from reports.model import ReportError, Run, Shader, shader_name

_WAITS_SHOWN = 3
_VALUES_SHOWN = 4
_WAITS_FOR = {"result": "", "payload": "the sending of ", "unit": "the unit that is busy with "}
# Missing widths, with their reasons, that are the rule and say nothing about the shader.
_UNREMARKABLE = ((8, "wider_chosen"), (32, "narrower_missing"), (32, "workgroup"))


def _costliest_lines(shader: Annotated, measure: str, count: int) -> list[str]:
    field, costs = cost_field(measure), shader.costs
    lines = sorted(sorted(costs), key=lambda line: (-costs[line].of(field), -costs[line].cycles))
    columns = list(dict.fromkeys([field, "cycles", "instructions", "registers"]))
    titles = {"instructions": "inst", "registers": "regs", "weighted_cycles": "weighted"}
    rows = [[*(titles.get(each, each) for each in columns), "line", ""]]
    rows += [[*(str(costs[line].of(each)) for each in columns), str(line), shader.text(line)]
             for line in lines[:count]]
    if rest := [costs[line] for line in lines[count:]]:
        rows.append([*("" if each == "registers" else str(sum(cost.of(each) for cost in rest))
                       for each in columns), f"{len(rest)} more", ""])
    return ["Costliest lines:", *table(rows, len(columns))]


def _busiest_unit(shader: Annotated) -> str:
    (unit, busy), *others = Counter(shader.units).most_common()
    bound = ", longer than the thread runs" * (busy > shader.total.cycles)
    return listed(f"Busiest unit: {unit}, for {busy} cycles{bound}; then",
                  [f"{name} {cycles}" for name, cycles in others if cycles] or ["none"])


def _called(instruction: Instruction) -> str:
    if instruction.opcode.startswith("send"):
        return f"a {instruction.unit} message"
    return f"`{opcodes.intel_opcode(instruction.text) or instruction.opcode}`"


def _longest_waits(shader: Annotated) -> list[str]:
    """Those of one line for another are added up: unrolled loops repeat them."""
    waits: Counter[tuple[Line, str, str, Line]] = Counter()
    for wait in shader.waits:
        waits[wait.waiter.line, wait.kind, _called(wait.cause), wait.cause.line] += wait.cycles
    rows = [[f"{cycles} cycles", f"{waiter} waits for {_WAITS_FOR[kind]}{opcode} "
             + ("on the same line" if cause == waiter else
                f"on line {cause.number}" if cause.path == waiter.path else f"at {cause}"), ""]
            for (waiter, kind, opcode, cause), cycles in waits.most_common(_WAITS_SHOWN)]
    return ["Longest waits:", *table(rows, 1)] if rows else ["Longest waits: none"]


def _peak_lines(shader: Annotated, peak: Peak, title: str) -> list[str]:
    values = list(peak.values.items())
    rows = [[str(registers), value.name, str(value.line) if value.line.number else "",
             shader.text(value.line) if value.line.number else ""]
            for value, registers in values[:_VALUES_SHOWN]]
    if rest := values[_VALUES_SHOWN:]:
        rows.append([str(sum(registers for _, registers in rest)), f"{len(rest)} more", "", ""])
    return [f"{title} at {peak.registers} of {shader.budget}, at {peak.line}, with:",
            *table(rows, 1)]


def spill_sentence(shader: Annotated) -> list[str]:
    total = shader.total
    start = ("It computes values again, so as not to spill" if not total.spills + total.fills
             else f"It spills ({total.spills} spills, {total.fills} fills)")
    return sentence(f"{start}: {shader.spill.text}") if shader.spill else []


def _missing_widths(shader: Annotated, wanted: int) -> Iterator[str]:
    widths: dict[str, list[str]] = {}
    for width, missing in sorted(shader.missing.items()):
        if width == wanted or (width, missing.reason) not in _UNREMARKABLE:
            where = f"; demand peaks at {missing.peak.line}" if missing.peak else ""
            widths.setdefault(missing.text + where, []).append(f"SIMD{width}")
    for text, names in widths.items():
        yield from sentence(f"{' and '.join(names)} {'are' if names[1:] else 'is'} missing: {text}")


def _annotated_lines(shader: Annotated, wanted: int, measure: str, count: int) -> Iterator[str]:
    missing = shader.missing.get(wanted)
    yield from spill_sentence(shader)
    yield from _missing_widths(shader, wanted)
    yield ""
    yield from _costliest_lines(shader, measure, count)
    yield _busiest_unit(shader)
    yield from _longest_waits(shader)
    if missing and missing.peak:
        yield from _peak_lines(shader, missing.peak, f"SIMD{wanted}'s register demand peaks")
    else:
        yield from _peak_lines(shader, shader.demand, "Register demand peaks")
    counts = opcodes.machine_opcodes([each.text for each in shader.code])
    yield listed("Opcodes", [f"{number} {name}" for name, number in counts.most_common()])


def _stored_lines(recompiler: Recompiler | None, run: Run, shader: Shader) -> Iterator[str]:
    if stored.width_of(shader):
        yield f"Widths: {stored.widths_text(run, shader)}"
    try:
        yield from stored.describe_listing(
            stored.listing(recompiler.database if recompiler else None, run, shader))
    except ReportError as error:
        if run.corpus:
            yield from sentence(f"No opcodes: {error}.")


def explain_shader(recompiler: Recompiler | None, run: Run, shader: Shader, wanted_width: int,
                   measure: str, count: int | None) -> list[str]:
    """`wanted_width` is one that the user asked for and the run lacks, or 0."""
    lines = [f"{shader_name(shader)} in '{run.name}'", *stored.measures_line(run, shader)]
    if shader in run.wrong:
        lines += [f"WRONG: {run.wrong[shader]}"]
    try:
        if not recompiler:
            raise ReportError(f"'{run.name}' is a log, which has no source or code")
        recompiled = recompiler.recompiled(run, shader)
    except ReportError as error:
        return [*lines, *[f"It has no SIMD{wanted_width}."] * bool(wanted_width),
                *_stored_lines(recompiler, run, shader), *sentence(f"No source lines: {error}.")]
    annotated = recompiled.shader(shader)
    if wanted_width and wanted_width not in annotated.missing:
        lines.append(f"A {annotated.stage} is not compiled at SIMD{wanted_width}.")
    caveat = [] if recompiled.inputs.files or not annotated.sources else [
        "The run did not keep the source. The file as it is now gives the same code."]
    return fitted(lambda rows: [*lines, *_annotated_lines(annotated, wanted_width, measure, rows),
                                *caveat], count)
