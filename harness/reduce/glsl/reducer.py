"""The order in which GLSL is edited: what can remove most for a try comes first."""
from __future__ import annotations

import itertools
from typing import Callable, Iterable, Iterator, Sequence

from harness.reduce.glsl import declarations, expressions, inlining, preparation, statements
from harness.reduce.glsl.expressions import Uniforms
from harness.reduce.glsl.parser import parse
from harness.reduce.glsl.tokens import Edit, Tokens, apply, lay_out
from harness.reduce.glsl.tree import Program
from harness.reduce.oracle.judge import MAY_PASS_BOUNDS
from harness.reduce.oracle.search import Candidate, Search, Shrinker

Lister = Callable[[Program], Iterable[Edit]]


def candidate_of(tokens: Tokens, must_be_standard: bool = False) -> Candidate[Tokens]:
    data = lay_out(tokens).encode(errors="surrogateescape")
    return Candidate(tokens, data, (len(tokens), len(data)), must_be_standard)


def without_unused(tokens: Tokens) -> Tokens:
    return apply(tokens, declarations.unused(parse(tokens)))


class GlslReducer(Shrinker[Tokens]):
    def __init__(self, search: Search, best: Candidate[Tokens], is_vulkan: bool) -> None:
        super().__init__(search, best)
        self.is_vulkan = is_vulkan
        self.program = parse(best.state)
        # Whether each candidate loses what its edit left unused, and is measured without that.
        # It is not so while the fault needs something that is unused.
        self.sweeps = False

    def adopt(self, candidate: Candidate[Tokens]) -> None:
        super().adopt(candidate)
        self.program = parse(candidate.state)

    def edited(self, edits: Sequence[Edit], must_be_standard: bool = False) -> Candidate[Tokens]:
        tokens = apply(self.program.tokens, edits)
        return candidate_of(without_unused(tokens) if self.sweeps else tokens, must_be_standard)

    def together(self, step: str, lister: Lister, must_be_standard: bool = False) -> None:
        """For edits that do not get in each other's way."""
        self.bisect(step, lambda: list(lister(self.program)),
                    lambda edits: self.edited(edits, must_be_standard))

    def each(self, step: str, lister: Lister) -> None:
        self.bisect(step, lambda: list(lister(self.program)), self.edited, largest=1)

    def with_uniforms(self, lister: Callable[[Program, Uniforms], Iterable[Edit]]) -> Lister:
        return lambda program: lister(program, Uniforms(program, self.is_vulkan))

    def remove_unused(self) -> None:
        self.sweeps, size = False, None
        while size != self.best.size:
            size = self.best.size
            self.together("unused declarations", declarations.unused)
        self.sweeps = not any(declarations.unused(self.program))

    def remove_statements(self) -> None:
        depth = 1
        while any(node.depth >= depth for node in self.program.statements):
            self.together("statements", lambda program: statements.at_depth(program, depth))
            depth += 1

    def simpler_expressions(self, first: int) -> Iterator[tuple[int, Candidate[Tokens]]]:
        uniforms = Uniforms(self.program, self.is_vulkan)
        return ((number, self.edited([edit]))
                for number, edit in expressions.simpler(self.program, uniforms, first))

    def token_runs(self, program: Program) -> Iterator[Edit]:
        """For what the parser does not understand, such as a syntax error."""
        for node in program.statements:
            if node.kind == "other" and program.tokens[node.start] != "precision":
                yield from ([(at, at + 1, ())] for at in range(node.start, node.end))

    def repair(self) -> bool:
        """Takes an edit that rids it of a flaw, even if that makes it longer."""
        self.search.progress.step = "undefined behaviour"
        edits = list(preparation.initialisers(self.program))
        return bool(self.search.flaws) and self.take(itertools.chain(
            map(self.edited, [edits, *([edit] for edit in edits)]),
            (candidate for _, candidate in self.simpler_expressions(0)),
            (self.edited([edit]) for edit in preparation.safe_indices(self.program))), repairs=True)

    def shrink_structure(self) -> None:
        self.scan("stages", lambda _: ((0, self.edited([edit]))
                                       for edit in declarations.stages(self.program)))
        self.remove_unused()
        self.each("calls", self.with_uniforms(statements.direct_calls))
        self.together("functions", self.with_uniforms(statements.bodies))
        self.remove_statements()
        self.each("results", statements.early_results)
        self.together("values", self.with_uniforms(expressions.whole_values))
        self.each("branches and loops", statements.unwrapped)
        self.remove_unused()

    def shrink_details(self) -> None:
        self.each("inlining", inlining.functions)
        self.each("inlining", inlining.variables)
        self.scan("expressions", self.simpler_expressions)
        self.each("parameters", inlining.parameters)
        self.each("variables", declarations.merged_variables)
        self.each("declarations", declarations.whole_declarations)
        self.together("qualifiers",
                      lambda program: declarations.qualifiers(program, self.is_vulkan))
        self.together("directives", declarations.lines, must_be_standard=True)
        self.together("tokens", self.token_runs)

    def prepare(self, lister: Lister) -> None:
        self.search.progress.step, self.sweeps = "preparing", False
        self.take([self.edited(list(lister(self.program)))])

    def shrink(self) -> None:
        self.settle(lambda: self.settle(self.shrink_structure), self.shrink_details)

    def run(self) -> None:
        self.prepare(preparation.plain_forms)
        self.prepare(preparation.initialisers)
        # An index is easily made a constant afterwards.
        with self.search.tolerating(MAY_PASS_BOUNDS):
            self.shrink_coarsely(self.shrink_structure)
            self.prepare(self.with_uniforms(preparation.unknown_bounds))
            self.shrink()
        while self.repair():
            self.shrink()
        self.together("names", declarations.short_names)
