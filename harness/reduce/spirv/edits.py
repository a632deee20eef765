"""Edits of a SPIR-V module. None makes an undefined value, as spirv-reduce's do."""
from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Iterator, Mapping, Sequence

from harness.reduce.spirv.control_flow import blocks_of, merge_of, successors, tidied
from harness.reduce.spirv.module import Instruction, Module, make, without_unused

DEBUG = frozenset("Source SourceContinued SourceExtension Name MemberName Line NoLine "
                  "ModuleProcessed".split())
EFFECTS = ("Store", "CopyMemory", "ImageWrite", "ControlBarrier", "MemoryBarrier", "Emit", "EndP",
           "EndStream", "Atomic", "FunctionCall", "Demote")
NUMERIC_TYPES = ("TypeBool", "TypeInt", "TypeFloat", "TypeVector", "TypeMatrix")
RELAXED_PRECISION, SPEC_ID = 0, 1
STAGES = ("VS", "TCS", "TES", "GS", "FS", "CS")  # By execution model.
MOST_OPERANDS = 4
FLOAT_FORMATS = {16: "<e2x", 32: "<f", 64: "<d"}


@dataclass
class Edit:
    instructions: Mapping[Instruction, Sequence[Instruction]] = field(default_factory=dict)
    values: Mapping[int, int] = field(default_factory=dict)  # Each use of one becomes the other's.
    zeros: Sequence[Instruction] = ()  # These give way to a null constant.


def applied(module: Module, edits: Sequence[Edit]) -> Module:
    changed = {old: new for edit in edits for old, new in edit.instructions.items()}
    values = {old: new for edit in edits for old, new in edit.values.items()}
    nulls = {each.type: each for each in module.named("ConstantNull")}
    added: list[Instruction] = []
    for each in (each for edit in edits for each in edit.zeros):
        if each.type not in nulls:
            added.append(make("ConstantNull", each.type, module.bound + len(added)))
            nulls[each.type] = added[-1]
        values[each.result] = nulls[each.type].result
    result = [new for old in module.instructions[:module.first_function]
              for new in changed.get(old, (old,))] + added
    for function in module.functions():
        body = [new.with_operands(values) for old in function for new in changed.get(old, (old,))]
        result += tidied(body) if any(old in changed for old in function) else body
    return without_unused(Module(module.version, result))


def removal(*instructions: Instruction) -> Edit:
    return Edit(dict.fromkeys(instructions, ()))


def debug_information(module: Module) -> Iterator[Edit]:
    sets = {each.result for each in module.named("ExtInstImport")
            if each.text(1).startswith("NonSemantic.")}
    yield removal(*(each for each in module.instructions
                    if each.name in DEBUG or each.name == "ExtInst" and each.words[2] in sets))


def other_entry_points(module: Module, suffix: str) -> Iterator[Edit]:
    """`suffix` names the one to keep, as in ":main:FS"."""
    entries = module.named("EntryPoint")
    others = [each for each in entries if each.words[0] >= len(STAGES)
              or f":{each.text(2)}:{STAGES[each.words[0]]}" != suffix]
    if len(others) == len(entries) - 1:
        yield removal(*others)


def branches(module: Module, side: int) -> Iterator[Edit]:
    """Takes one way for good. Side 0 of a loop skips it, and side 1 runs it once."""
    for function in module.functions():
        blocks = blocks_of(function)
        for label, block in blocks.items():
            merge, targets = merge_of(block), successors(block)
            if merge and merge.name == "LoopMerge":
                leave = [make("Branch", merge.words[0])]
                later = list(blocks.values())[list(blocks).index(label):]
                back_edges = [each[-1] for each in later if label in successors(each)]
                tests = [each for each in later if len(successors(each)) == 2
                         and merge.words[0] in successors(each)][:1]
                entered = {each[-1]: [make("Branch", target)] for each in tests
                           for target in successors(each) if target != merge.words[0]}
                yield Edit({merge: (), **({**entered, **dict.fromkeys(back_edges, leave)} if side
                                          else {block[-1]: leave})})
            elif len(targets) > 1 or merge and targets:
                edit = Edit({block[-1]: [make("Branch", targets[-side])]})
                yield Edit({**edit.instructions, merge: ()}) if merge else edit


def effects(module: Module) -> Iterator[Edit]:
    """The last come first, since nothing depends on them."""
    used = {word for each in module.instructions[module.first_function:] for word in each.operands}
    for each in reversed(module.instructions[module.first_function:]):
        if each.name.startswith(EFFECTS) and each.result not in used:
            yield removal(each)


def is_numeric(module: Module, value: Instruction) -> bool:
    kind = module.definitions.get(value.type)
    return (kind is not None and kind.name in NUMERIC_TYPES
            and value.name not in ("Function", "FunctionParameter"))


def zeros(module: Module) -> Iterator[Edit]:
    return (Edit(zeros=[each]) for each in reversed(module.instructions[module.first_function:])
            if is_numeric(module, each))


def inputs(module: Module) -> Iterator[Edit]:
    """Uses the first value of the same type in its block, or in the function's first. Unlike a
    constant, that does not fold away what follows."""
    for function in module.functions():
        at_entry: dict[int, int] | None = None
        edits = []
        for block in blocks_of(function).values():
            first = dict(at_entry or {})
            for each in block:
                if is_numeric(module, each) and first.setdefault(each.type,
                                                                 each.result) != each.result:
                    edits.append(Edit(values={each.result: first[each.type]}))
            at_entry = first if at_entry is None else at_entry
        yield from reversed(edits)


def operands(module: Module) -> Iterator[Edit]:
    """Uses what a value was computed from. For a load, that is what was last stored there."""
    edits = []
    for function in module.functions():
        sources: dict[int, list[int]] = {}
        stored: dict[int, int] = {}
        for each in function:
            if each.name == "Store":
                stored[each.words[0]] = each.words[1]
            direct = [stored.get(word, word) for word in each.operands]
            nearest = dict.fromkeys(direct + [far for near in direct
                                              for far in sources.get(near, ())])
            sources[each.result] = list(nearest)[:8 * MOST_OPERANDS]
            alike = [word for word in nearest if word in module.definitions
                     and module.definitions[word].type == each.type
                     and module.definitions[word].name != "Function"]
            if is_numeric(module, each):
                edits += [Edit(values={each.result: word}) for word in alike[:MOST_OPERANDS]]
    return reversed(edits)


def declarations(module: Module) -> Iterator[Edit]:
    """The validator knows which capabilities and extensions are needed."""
    for each in module.instructions[:module.first_function]:
        if each.name in ("Capability", "Extension") or (
                each.name == "Decorate" and each.words[1:] == (RELAXED_PRECISION,)):
            yield removal(each)


def with_constants(module: Module, values: Mapping[int, str]) -> Module:
    """Makes the values of --constant the defaults. genc has already checked that they fit."""
    texts = {each.words[0]: values[each.words[2]].lower() for each in module.named("Decorate")
             if each.words[1] == SPEC_ID and each.words[2] in values}

    def specialised(constant: Instruction) -> Instruction:
        text, kind = texts[constant.result], module.definitions[constant.type]
        if kind.name == "TypeBool":
            return make("SpecConstantFalse" if text in ("0", "false") else "SpecConstantTrue",
                        *constant.words)
        count = len(constant.words) - 2
        data = (struct.pack(FLOAT_FORMATS[kind.words[1]], float(text.rstrip("f")))
                if kind.name == "TypeFloat"
                else (int(text.rstrip("u"), 0) % (1 << 32 * count)).to_bytes(4 * count, "little"))
        return make("SpecConstant", *constant.words[:2], *struct.unpack(f"<{count}I", data))
    return Module(module.version, (specialised(each) if each.result in texts else each
                                   for each in module.instructions))
