"""A shader with the source line of everything in it, as `genc --dump explanation` tells it."""
from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Callable, NamedTuple

from reports.explain.passes import Trace, trace_of_steps
from reports.measures import measure_key

Json = dict[str, Any]


class Line(NamedTuple):
    """Number 0 is what the driver adds. In a module without lines, the number is a SPIR-V id."""
    path: str
    number: int

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"


@dataclass(frozen=True)
class Cost:
    instructions: int = 0
    cycles: int = 0
    weighted_cycles: int = 0
    registers: int = 0  # The most that are live. Unlike the others, these do not add up.
    spills: int = 0
    fills: int = 0
    sends: int = 0

    def of(self, measure: str) -> int:
        return int(getattr(self, cost_field(measure)))


def cost_field(measure: str) -> str:
    """The field that accounts for a measure. Sizes, `loops` and the like follow instructions."""
    name = measure_key(measure).removeprefix("peak ").replace(" ", "_")
    return name if name in Cost.__dataclass_fields__ else "instructions"


@dataclass(frozen=True)
class Instruction:
    text: str
    opcode: str
    line: Line
    callers: tuple[Line, ...]  # Of inlined code, innermost first.
    cycles: int  # Its own issue time, and the stalls of those that wait for it.
    registers: int
    unit: str  # That executes it.


@dataclass(frozen=True)
class Wait:
    waiter: Instruction
    cause: Instruction
    kind: str  # "result", "payload" or "unit".
    cycles: int


class Value(NamedTuple):
    line: Line  # That computed it.
    name: str  # Its variable, or else what kind of thing it is.


@dataclass(frozen=True)
class Peak:
    """Where the most registers are live."""
    registers: int
    line: Line
    values: dict[Value, int]  # With their registers, largest first.


@dataclass(frozen=True)
class Shortfall:
    """Why a width is missing, or why a shader spills."""
    reason: str
    text: str
    peak: Peak | None  # Before any spilling.
    back_end: Trace


@dataclass(frozen=True)
class Annotated:
    stage: str
    width: int
    code_hash: int
    total: Cost
    budget: int  # The registers that it may use.
    code: list[Instruction]
    costs: dict[Line, Cost]
    units: dict[str, int]  # The cycles for which each is busy.
    waits: list[Wait]
    peak: Peak
    spill: Shortfall | None
    missing: dict[int, Shortfall]  # The other widths of its stage that were not kept.
    rules: dict[str, int]  # Their firings in its stage.
    optimiser: dict[str, Trace]  # For every stage of the program.
    back_end: Trace
    sources: dict[str, list[str]]  # By `Line.path`; the program's own file is first, if it is text.
    notes: dict[Line, str]  # What is known of lines that have no text.

    @property
    def name(self) -> str:
        return f"{self.stage} SIMD{self.width}"

    @property
    def demand(self) -> Peak:
        """Before any spilling."""
        return self.spill and self.spill.peak or self.peak

    def text(self, line: Line) -> str:
        if not line.number:
            return "(what the driver adds)"
        lines = self.sources.get(line.path, [])
        return lines[line.number - 1] if line.number <= len(lines) else self.notes.get(line, "")


def _cost(item: Json) -> Cost:
    return Cost(*(int(item.get(field.name, 0)) for field in fields(Cost)))


def _note(location: Json) -> str:
    parts = [f"SPIR-V %{location['id']}" if "id" in location else "", location.get("variable"),
             f"in {location['function']}" if location.get("function") else ""]
    return f"({' '.join(filter(None, parts))})" if any(parts) else ""


class _Reader:
    def __init__(self, program: Json, name_file: Callable[[str], str],
                 sources: dict[str, list[str]]) -> None:
        self.program, self.sources = program, sources
        self.paths = [name_file(file["path"]) for file in program["files"]]
        self.locations: list[Json] = program["locations"]
        self.lines = list(map(self.line, self.locations))
        self.notes = dict(zip(self.lines, map(_note, self.locations)))
        self.optimiser = {
            stage["stage"]: trace_of_steps([step for step in program["steps"]
                                            if step["stage"] == stage["stage"]])
            for stage in program["stages"]}

    def line(self, item: Json) -> Line:
        return Line(self.paths[item["file"]], item["line"])

    def callers(self, location: int) -> tuple[Line, ...]:
        callers = []
        while location := self.locations[location].get("caller", 0):
            callers.append(self.lines[location])
        return tuple(callers)

    def peak(self, item: Json) -> Peak:
        values: dict[Value, int] = {}
        for each in item["values"]:
            location = each.get("location", 0)
            variable = self.locations[location].get("variable")
            kind = each.get("opcode", "value") if each["kind"] == "value" else each["kind"]
            value = Value(self.lines[location], variable or kind)
            values[value] = values.get(value, 0) + each["registers"]
        return Peak(item["registers"], self.lines[item.get("location", 0)],
                    dict(sorted(values.items(), key=lambda pair: -pair[1])))

    def shortfall(self, item: Json) -> Shortfall:
        return Shortfall(item["reason"], item["text"],
                         self.peak(item["peak"]) if "peak" in item else None,
                         trace_of_steps(item.get("steps", [])))

    def shader(self, item: Json) -> Annotated:
        code = [Instruction(each["text"], each["opcode"], self.lines[each["location"]],
                            self.callers(each["location"]), each["cycles"], each["registers"],
                            each["unit"])
                for each in item["code"]]
        stage, = (each for each in self.program["stages"] if each["stage"] == item["stage"])
        return Annotated(
            item["stage"], item["width"], int(item["code_hash"], 16), _cost(item), item["budget"],
            code, {self.line(each): _cost(each) for each in item["lines"]}, item["units"],
            [Wait(code[each["at"]], code[each["for"]], each["kind"], each["cycles"])
             for each in item["waits"] if "for" in each],
            self.peak(item["peak"]), self.shortfall(item["spill"]) if "spill" in item else None,
            {each["width"]: self.shortfall(each) for each in self.program.get("missing", [])
             if each["stage"] == item["stage"]},
            stage.get("rules", {}), self.optimiser, trace_of_steps(item["steps"]), self.sources,
            self.notes)


def read_program(program: Json, name_file: Callable[[str], str],
                 sources: dict[str, list[str]]) -> list[Annotated]:
    """`name_file` turns a path as genc opened it into the name that the user knows."""
    return list(map(_Reader(program, name_file, sources).shader, program["shaders"]))
