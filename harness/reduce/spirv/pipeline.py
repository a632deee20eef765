"""Reduces one pipeline: its stages, then each module, then the state that no module needs.

State that Vulkan requires stays as it was recorded, so that any driver can replay the result.
"""
from __future__ import annotations

import copy
from typing import Any, Callable, Iterator, Sequence

from harness.reduce.oracle.search import Candidate, Shrinker
from harness.reduce.spirv.archive import Pipeline, objects_in
from harness.reduce.spirv.module import decode
from harness.reduce.spirv.reducer import SpirvReducer

FRAGMENT, GEOMETRY, TESSELLATION = 16, 8, 2 | 4  # As VkShaderStageFlagBits.
PATCH_LIST, TRIANGLE_LIST = 10, 3
BINDING = 33  # The decoration.

Removal = tuple[int, str, int]  # An object by its number, a list in it, and an index into that.


def candidate_of(pipeline: Pipeline) -> Candidate[Pipeline]:
    pipeline = pipeline.pruned()
    data = pipeline.encode()
    return Candidate(pipeline, data, (len(data),))


def objects_of(pipeline: Pipeline) -> list[dict[str, Any]]:
    return list(objects_in(list(pipeline.documents.values())))


def without_stages(pipeline: Pipeline, bits: int) -> Pipeline:
    changed = copy.deepcopy(pipeline)
    for node in objects_of(changed):
        if isinstance(node.get("stages"), list):
            node["stages"] = [stage for stage in node["stages"] if not stage.get("stage", 0) & bits]
        if bits & TESSELLATION:
            node.pop("tessellationState", None)
            if node.get("topology") == PATCH_LIST:
                node["topology"] = TRIANGLE_LIST
    return changed


def optional_state(pipeline: Pipeline) -> Iterator[Removal]:
    """Specialisation constants, and descriptors that no module declares."""
    modules = [module for code in pipeline.modules.values() if (module := decode(code))]
    declared = {each.words[1:3] for module in modules for each in module.named("Decorate")}
    for number, node in enumerate(objects_of(pipeline)):
        for index in range(len(node.get("mapEntries", []))):
            yield number, "mapEntries", index
        for index, binding in enumerate(node.get("bindings", [])):
            if "descriptorType" in binding and (BINDING, binding.get("binding")) not in declared:
                yield number, "bindings", index


def without_state(pipeline: Pipeline, removals: Sequence[Removal]) -> Pipeline:
    changed = copy.deepcopy(pipeline)
    nodes = objects_of(changed)
    for number, member, index in reversed(removals):
        del nodes[number][member][index]
        # An extension may have a flag for each binding.
        for extension in nodes[number].get("pNext", []) if member == "bindings" else []:
            del extension.get("bindingFlags", [])[index:index + 1]
    for node in nodes:
        if not node.get("specializationInfo", {}).get("mapEntries", True):
            del node["specializationInfo"]
    return changed


class PipelineReducer(Shrinker[Pipeline]):
    def with_module(self, name: int) -> Callable[[bytes], Pipeline]:
        pipeline = self.best.state
        return lambda code: Pipeline(pipeline.key, pipeline.documents,
                                     {**pipeline.modules, name: code})

    def shrink_module(self, name: int) -> None:
        module, with_code = decode(self.best.state.modules[name]), self.with_module(name)
        if module:
            reducer = SpirvReducer(self.search, module, lambda code: with_code(code).encode())
            reducer.run()
            if reducer.best.state is not module:
                self.adopt(candidate_of(with_code(reducer.best.state.encode())))

    def shrink(self) -> None:
        self.scan("stages", lambda _: ((0, candidate_of(without_stages(self.best.state, bits)))
                                       for bits in (GEOMETRY | TESSELLATION, FRAGMENT, GEOMETRY,
                                                    TESSELLATION)))
        # A stage can stop writing what the next one has stopped reading, so the last goes first.
        stages = sorted((node["stage"], int(node["module"], 16))
                        for node in objects_of(self.best.state)
                        if node.keys() >= {"stage", "module"})
        for name in dict.fromkeys(name for _, name in reversed(stages)):
            if name in self.best.state.modules:
                self.shrink_module(name)
        self.bisect("state", lambda: list(optional_state(self.best.state)),
                    lambda removals: candidate_of(without_state(self.best.state, removals)))

    def run(self) -> None:
        self.settle(self.shrink)
