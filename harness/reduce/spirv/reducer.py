"""The order in which a SPIR-V module is edited. Our own edits take out the bulk, many at a try and
on every core. spirv-reduce, which tries one thing at a time, then has what is left."""
from __future__ import annotations

import functools
from typing import Callable, Iterable

from harness.reduce.oracle.search import Candidate, Search, Shrinker
from harness.reduce.spirv import edits, tools
from harness.reduce.spirv.module import Module, decode, without_unused


class SpirvReducer(Shrinker[Module]):
    def __init__(self, search: Search, module: Module,
                 pack: Callable[[bytes], bytes] = bytes) -> None:
        """`pack` makes the whole file of a module's bytes."""
        self.pack = pack
        super().__init__(search, self.candidate_of(module))

    def candidate_of(self, module: Module) -> Candidate[Module]:
        data = module.encode()
        return Candidate(module, self.pack(data), (len(data), module.bound))

    def edit(self, step: str, lister: Callable[[Module], Iterable[edits.Edit]],
             largest: int = 0) -> None:
        listed = functools.lru_cache(1)(lambda module: list(lister(module)))
        self.bisect(step, lambda: listed(self.best.state),
                    lambda chosen: self.candidate_of(edits.applied(self.best.state, chosen)),
                    largest)

    def optimise(self, *choices: tuple[str, ...]) -> None:
        self.search.progress.step = "spirv-opt"
        for passes in choices:
            if module := decode(tools.optimised(self.best.state.encode(), passes)):
                self.take_smaller([(0, self.candidate_of(without_unused(module)))])

    def is_interesting(self, data: bytes) -> bool:
        """spirv-reduce may go by way of a larger module, so it is told of those too."""
        module = decode(data)
        candidate = self.candidate_of(module) if module else None
        if not candidate or not self.search.find([candidate]):
            return False
        self.take_smaller([(0, candidate)])
        return True

    def shrink_structure(self) -> None:
        self.edit("effects", edits.effects)
        for side in 0, 1:
            self.edit("branches", functools.partial(edits.branches, side=side))
        self.edit("values", edits.inputs)

    def shrink_values(self) -> None:
        self.optimise(*tools.OPTIMISATIONS)
        self.edit("values", edits.zeros)
        self.edit("operands", edits.operands, largest=1)
        self.edit("declarations", edits.declarations)

    def run_spirv_reduce(self) -> None:
        self.search.progress.step = "spirv-reduce"
        panel = self.search.panel
        tools.run_spirv_reduce(self.best.state.encode(), panel.scratch, self.is_interesting,
                               panel.poll)

    def run(self, suffix: str = "") -> None:
        self.edit("entry points", lambda module: edits.other_entry_points(module, suffix))
        self.edit("debug information", edits.debug_information)
        with self.search.tolerating():
            self.shrink_coarsely(self.shrink_structure)
        self.settle(lambda: self.settle(self.shrink_structure, self.shrink_values),
                    self.run_spirv_reduce)
        self.optimise(("--compact-ids",))
