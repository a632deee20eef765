"""A SPIR-V module as a list of instructions that know which of their words are ids.

That comes from Khronos's grammar, which the build puts beside genc. An instruction that is newer
than the grammar, or too short for it, is never changed, and any of its words counts as a use.
"""
from __future__ import annotations

import functools
import json
import os
import pathlib
import struct
from typing import Any, Iterable, Mapping, Sequence

MAGIC = 0x07230203
HEADER_WORDS = 5
BUILT_IN, WORKGROUP_SIZE = 11, 25
# These say something of their first id, and go when it does.
ANNOTATIONS = frozenset(
    "Name MemberName Decorate MemberDecorate DecorateId DecorateString DecorateStringGOOGLE "
    "MemberDecorateString MemberDecorateStringGOOGLE TypeForwardPointer ExecutionMode "
    "ExecutionModeId".split())


class Grammar:
    def __init__(self, path: pathlib.Path) -> None:
        described = json.loads(path.read_bytes())
        rows = described["instructions"]
        self.opcodes: dict[str, int] = {row["opname"][2:]: row["opcode"] for row in rows}
        self.rows: dict[int, Any] = {row["opcode"]: row for row in reversed(rows)}
        self.kinds: dict[str, Any] = {kind["kind"]: kind for kind in described["operand_kinds"]}

    def parameters(self, kind: str, word: int) -> list[str]:
        """The kinds of the operands that follow this value of an enumeration."""
        is_mask = self.kinds[kind]["category"] == "BitEnum"
        values = {int(str(row["value"]), 0): row.get("parameters", [])
                  for row in self.kinds[kind].get("enumerants", [])}
        return [parameter["kind"] for value, parameters in values.items()
                if (value & word if is_mask else value == word) for parameter in parameters]

    def word_kinds(self, opcode: int, words: Sequence[int]) -> list[str]:
        found: list[str] = []

        def read(kind: str) -> None:
            if len(found) == len(words):
                return
            if parts := self.kinds[kind].get("bases"):
                for part in parts:
                    read(part)
                return
            found.append(kind)
            if kind == "LiteralString" and words[len(found) - 1] >> 24:
                read(kind)
            elif self.kinds[kind]["category"].endswith("Enum"):
                for parameter in parameters_of(kind, words[len(found) - 1]):
                    read(parameter)

        for operand in self.rows[opcode].get("operands", []):
            read(operand["kind"])
            while operand.get("quantifier") == "*" and len(found) < len(words):
                read(operand["kind"])
        is_open = "LiteralSpecConstantOpInteger" in found
        return found + ["Unknown" if is_open else "Literal"] * (len(words) - len(found))


@functools.cache
def grammar() -> Grammar:
    return Grammar(pathlib.Path(os.environ["SHADERSTAT_GENC"]).with_name("spirv.core.grammar.json"))


@functools.cache
def parameters_of(kind: str, word: int) -> list[str]:
    return grammar().parameters(kind, word)


class Instruction:
    """It is never changed once it is made."""

    def __init__(self, opcode: int, words: Sequence[int]) -> None:
        self.opcode, self.words = opcode, tuple(words)
        row = grammar().rows.get(opcode)
        if row and len(words) < sum("quantifier" not in each for each in row.get("operands", [])):
            row = None
        self.name: str = row["opname"][2:] if row else ""
        is_text = self.name in ("String", "Source", "SourceContinued", "ModuleProcessed")
        kinds = (grammar().word_kinds(opcode, words[:1 if self.name == "String" else 0]) if is_text
                 else grammar().word_kinds(opcode, words) if row else ["Unknown"] * len(words))
        self.type = words[0] if kinds[:1] == ["IdResultType"] else 0
        self.result = words[kinds.index("IdResult")] if "IdResult" in kinds else 0
        self.places = [at for at, kind in enumerate(kinds)
                       if kind[:2] == "Id" and kind not in ("IdResult", "IdResultType")]
        self.places += [2] if self.name == "Source" and len(words) > 2 else []
        self.operands = [words[at] for at in self.places]
        self.uses = [self.type, *self.operands,
                     *(word for word, kind in zip(words, kinds) if kind == "Unknown")]
        self.bytes = struct.pack(f"<{len(words) + 1}I", len(words) + 1 << 16 | opcode, *words)

    def with_operands(self, replaced: Mapping[int, int]) -> Instruction:
        if replaced.keys().isdisjoint(self.operands):
            return self
        return Instruction(self.opcode, [replaced.get(word, word) if at in self.places else word
                                         for at, word in enumerate(self.words)])

    def text(self, first: int) -> str:
        return os.fsdecode(self.bytes[4 + 4 * first:].partition(b"\0")[0])

    @property
    def has_effect(self) -> bool:
        """Within a function: it matters even if its result is not used."""
        return not self.result or self.name.startswith(("Function", "Label", "Atomic"))


def make(name: str, *words: int) -> Instruction:
    return Instruction(grammar().opcodes[name], words)


class Module:
    def __init__(self, version: int, instructions: Iterable[Instruction]) -> None:
        self.version, self.instructions = version, list(instructions)

    @functools.cached_property
    def definitions(self) -> dict[int, Instruction]:
        return {each.result: each for each in self.instructions if each.result}

    @functools.cached_property
    def first_function(self) -> int:
        return next((at for at, each in enumerate(self.instructions) if each.name == "Function"),
                    len(self.instructions))

    @functools.cached_property
    def bound(self) -> int:
        newer = (each.words[1] for each in self.instructions if not each.name and each.words[1:])
        return max([0, *self.definitions, *(word for word in newer if word < 1 << 22)]) + 1

    def named(self, name: str) -> list[Instruction]:
        return [each for each in self.instructions if each.name == name]

    def functions(self) -> list[list[Instruction]]:
        found: list[list[Instruction]] = []
        for each in self.instructions[self.first_function:]:
            if each.name == "Function":
                found.append([])
            found[-1].append(each)
        return found

    def encode(self) -> bytes:
        header = struct.pack("<5I", MAGIC, self.version, 0, self.bound, 0)
        return header + b"".join(each.bytes for each in self.instructions)


def decode(data: bytes) -> Module | None:
    """None unless the bytes divide into instructions."""
    order = "<" if data[:4] == struct.pack("<I", MAGIC) else ">"
    words = struct.unpack_from(f"{order}{len(data) // 4}I", data)
    if len(words) < HEADER_WORDS or words[0] != MAGIC:
        return None
    instructions, at = [], HEADER_WORDS
    while at < len(words):
        count = words[at] >> 16
        if not count or at + count > len(words):
            return None
        instructions.append(Instruction(words[at] & 0xffff, words[at + 1:at + count]))
        at += count
    return Module(words[1], instructions)


def interface_start(entry_point: Instruction) -> int:
    return entry_point.places[1] if entry_point.places[1:] else len(entry_point.words)


def without_unused(module: Module) -> Module:
    """Marks what the entry points need, and drops the rest."""
    needs = {result: list(each.uses) for result, each in module.definitions.items()}
    for function in module.functions():
        needs[function[0].result] += [word for each in function[1:] if each.has_effect
                                      for word in (each.result, *each.uses)]
    waiting: list[int] = []
    for each in module.instructions[:module.first_function]:
        if each.name in ANNOTATIONS and each.words:
            needs.setdefault(each.words[0], []).extend(each.uses)
            waiting += each.words[:1] if each.words[1:] == (BUILT_IN, WORKGROUP_SIZE) else ()
        elif not each.result:
            waiting += each.operands[:1] if each.name == "EntryPoint" else each.uses
    live = {0}
    while waiting:
        if (word := waiting.pop()) not in live:
            live.add(word)
            waiting += needs.get(word, ())
    kept, is_dead = [], False
    for each in module.instructions:
        is_dead = each.result not in live if each.name == "Function" else is_dead
        if each.name == "EntryPoint" and not live.issuperset(each.operands):
            start = interface_start(each)
            interface = [word for word in each.words[start:] if word in live]
            each = Instruction(each.opcode, [*each.words[:start], *interface])
        subject = each.words[0] if each.name in ANNOTATIONS and each.words else each.result
        if not is_dead and subject in live:
            kept.append(each)
    return Module(module.version, kept)
