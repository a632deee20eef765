"""Tidies a function whose branches have been changed, by the rules of structured control flow."""
from __future__ import annotations

from harness.reduce.spirv.module import Instruction, make

Blocks = dict[int, list[Instruction]]  # By label, in order, and without the label itself.
MERGES = ("SelectionMerge", "LoopMerge")


def blocks_of(function: list[Instruction]) -> Blocks:
    blocks: Blocks = {}
    block: list[Instruction] = []
    for each in function[:-1]:
        if each.name == "Label":
            block = blocks[each.result] = []
        else:
            block.append(each)
    return {label: block for label, block in blocks.items() if block}


def successors(block: list[Instruction]) -> list[int]:
    last = block[-1]
    return (last.operands if last.name == "Branch" else
            last.operands[1:] if last.name in ("BranchConditional", "Switch") else [])


def merge_of(block: list[Instruction]) -> Instruction | None:
    return block[-2] if block[1:] and block[-2].name in MERGES else None


def reachable(blocks: Blocks) -> Blocks:
    """A merge block or a continue target must be there even if nothing leads to it."""
    reached: set[int] = set()
    waiting = list(blocks)[:1]
    while waiting:
        if (label := waiting.pop()) not in reached and label in blocks:
            reached.add(label)
            waiting += successors(blocks[label])
    stubs: Blocks = {}
    for label in reached:
        if merge := merge_of(blocks[label]):
            stubs.update(zip(merge.operands, ([make("Unreachable")], [make("Branch", label)])))
    return {label: block if label in reached else stubs[label] for label, block in blocks.items()
            if label in reached or label in stubs}


def with_sources(phi: Instruction, sources: list[int]) -> Instruction:
    """A new predecessor gives the value that the first one does."""
    values = dict(zip(phi.words[3::2], phi.words[2::2]))
    if values.keys() == set(sources):
        return phi
    first = next((values[source] for source in sources if source in values), phi.words[2])
    return make("Phi", *phi.words[:2],
                *(word for source in sources for word in (values.get(source, first), source)))


def tidied(function: list[Instruction]) -> list[Instruction]:
    """Drops the blocks that nothing reaches, and joins those that follow straight on."""
    blocks = reachable(blocks_of(function))
    sources: dict[int, list[int]] = {label: [] for label in blocks}
    for label, block in blocks.items():
        for successor in dict.fromkeys(successors(block)):
            sources.setdefault(successor, []).append(label)
    named = {label for block in blocks.values() if (merge := merge_of(block))
             for label in merge.operands}
    replaced: dict[int, int] = {}
    result = [each for each in function if each.name in ("Function", "FunctionParameter")]
    for label, block in blocks.items():
        blocks[label] = [with_sources(each, sources[label]) if each.name == "Phi" else each
                         for each in block]
    for label, block in blocks.items():
        if label in replaced:
            continue
        while (block[-1].name == "Branch" and not merge_of(block)
               and (following := block[-1].words[0]) in blocks and following not in named
               and len(sources[following]) == 1 and following != label):
            replaced[following] = label
            replaced.update((each.result, replaced.get(each.words[2], each.words[2]))
                            for each in blocks[following] if each.name == "Phi")
            block = block[:-1] + [each for each in blocks[following] if each.name != "Phi"]
        result += [make("Label", label), *block]
    return [each.with_operands(replaced) for each in result] + function[-1:]
