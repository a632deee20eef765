"""Regressions of the kinds that people commit, for bench_explain.py to plant."""
from __future__ import annotations

import random
import re
from typing import Callable, Iterator, NamedTuple


class CompilerPlant(NamedTuple):
    title: str
    file: str  # Within compiler/.
    pattern: str
    replacement: str
    truth: str  # The pass or rule to blame.


def _constant(file: str, name: str, value: int, truth: str) -> CompilerPlant:
    return CompilerPlant(f"{name} of {truth} becomes {value}", file, rf"\b{name} = [^,}}]+",
                         f"{name} = {value}", truth)


def _without_rule(file: str, rule: str) -> CompilerPlant:
    return CompilerPlant(f"the rule {rule} is deleted", f"rules/{file}.rules",
                         rf"(?ms)^~?{rule}:.*?->.*?\n", "", rule)


def _row(name: str) -> str:
    return rf'    PASS\("{name}",[^;]*?"\),\n'


COMPILER_PLANTS = (
    _without_rule("clamps", "fsat_spelled"),
    _constant("passes/flatten.c", "MOST_WORK", 2, "flatten"),
    _constant("intel/schedule/latency.c", "WINDOW", 8, "schedule"),
    CompilerPlant("a rule's guard gets too narrow", "rules/arithmetic.rules",
                  r"(~fmul_constants:.*when safe\(B \* C\))", r"\1 && C > 100.0", "fmul_constants"),
    CompilerPlant("fuse_mad stops looking through negations", "passes/fuse_mad.c",
                  "depth < 3", "depth < 1", "fuse_mad"),
    _constant("intel/regalloc/coalesce.c", "MOST_GROUP_REGISTERS", 4, "coalesce"),
    CompilerPlant("a pass is taken out of the table", "passes/table.c", _row("reassociate"), "",
                  "reassociate"),
    CompilerPlant("a new rule expands lrp", "rules/late.rules", r"\[late\]\n",
                  "[late]\n~open_lrp: flrp(a, b, t) -> fadd(fmul(a, fadd(1.0, fneg(t))), "
                  "fmul(b, t))\n", "open_lrp"),
    CompilerPlant("selection stops folding saturation", "intel/select/patterns.c",
                  r"FLOAT_ALU = ALU \| SATURATES", "FLOAT_ALU = ALU", "select"),
    CompilerPlant("the allocator keeps only its last strategy", "intel/regalloc/allocate.c",
                  r"    AVOID_STALLS,(?s:.*?)STRATEGY_COUNT,",
                  "TIGHTEST, STRATEGY_COUNT, AVOID_STALLS, GROUPS_FIRST,", "allocate"),
    _constant("passes/unroll.c", "MOST_TRIPS", 3, "unroll"),
    CompilerPlant("reduce_pressure gives up on long shaders", "intel/schedule/pressure.c",
                  r"if \(before.peak <= budget\)",
                  "if (before.peak <= budget || machine->insts.count > 50)", "reduce_pressure"),
    _without_rule("interpolation", "lrp_stepped"),
    CompilerPlant("fuse_mad runs before reassociate", "passes/table.c",
                  f"({_row('reassociate')}(?s:.*?))({_row('fuse_mad')})", r"\2\1", "fuse_mad"),
    _constant("intel/late/pair_moves.c", "MOST_TRIALS", 0, "pair_moves"),
    _constant("passes/reassociate.c", "MOST_LEAVES", 3, "reassociate"),
    _without_rule("late", "fneg_product"),
    CompilerPlant("selection stops predicating", "intel/select/patterns.c",
                  r"    ALU = RUNS_ONCE \| PREDICATED", "    ALU = RUNS_ONCE", "select"),
    CompilerPlant("a pass is replaced by a weaker one", "passes/table.c",
                  '"late_rules", opt_rules_once', '"cleanup", opt_dead_code', "cleanup|late_rules"),
    _constant("intel/schedule/latency.c", "MESSAGE_SHARE", 1, "schedule"),
    CompilerPlant("link_outputs is taken out", "passes/table.c", _row("link_outputs"), "",
                  "link_outputs"),
    CompilerPlant("a rule's result gets dearer", "rules/functions.rules",
                  r"(~fract_spelled:.*-> )ffract\(a\)", r"\1fabs(fsat(ffract(fadd(a, 1.0))))",
                  "fract_spelled"),
    _constant("passes/lower_indexing.c", "LONGEST_LOWERED", 1, "lower_indexing"),
    _constant("intel/regalloc/allocate.c", "ROOM_FOR_STALLS", 128, "allocate"),
    CompilerPlant("hoisting of common code is taken out", "passes/table.c", _row("share"), "",
                  "share"),
    _constant("intel/late/halts.c", "WORTH_HALTING", 0, "halts"),
)


class ShaderPlant(NamedTuple):
    """`lines` take the place of the line `at`, from 0. Those that `guilty` lists cost something.
    `helper` goes at the top of the shader, and is there before the plant too."""
    at: int
    lines: list[str]
    guilty: list[int]
    helper: str = ""


Planter = Callable[[list[str], range], Iterator[ShaderPlant]]
_DECLARATION = re.compile(r"\s+(?:(?:high|medium|low)p )?(float|vec[234]) (\w+) = ([^;]+);\s*$")
_FETCH = re.compile(r"\b(texture(?:2D)?)\((\w+), *([\w.]+)\)")


def _after_declarations(*added: str, helper: str = "") -> Planter:
    def plant(lines: list[str], section: range) -> Iterator[ShaderPlant]:
        for at in section:
            if found := _DECLARATION.match(lines[at]):
                new = [each.replace("TYPE", found[1]).replace("NAME", found[2]) for each in added]
                yield ShaderPlant(at, [lines[at], *new], list(range(1, len(new) + 1)),
                                  helper.replace("TYPE", found[1]))

    return plant


def _edits(pattern: str | re.Pattern[str], replace: str | Callable[[re.Match[str]], str],
           helper: str = "") -> Planter:
    def plant(lines: list[str], section: range) -> Iterator[ShaderPlant]:
        for at in section:
            if (edited := re.sub(pattern, replace, lines[at], count=1)) != lines[at]:
                yield ShaderPlant(at, [edited], [0], helper)

    return plant


SHADER_PLANTS: dict[str, Planter] = {
    "a gamma curve is added": _after_declarations("NAME = pow(abs(NAME), TYPE(2.2));"),
    "an expression grows": _edits(_DECLARATION, r"    \1 \2 = atan(\3, \1(0.7));"),
    "a loop runs longer": _edits(r"(for *\([^;]*;[^;<]*<=? *)([0-9]+)\b",
                                 lambda found: f"{found[1]}{int(found[2]) * 3}"),
    "a constant is raised": _edits(r"^(\s*(?:#define \w+|const int \w+ =) +)([0-9]+)\b(?!\.)",
                                   lambda found: f"{found[1]}{int(found[2]) * 2 + 1}"),
    "a second texture fetch": _edits(_FETCH, r"(0.5 * (\1(\2, \3) + \1(\2, \3 + 0.01)))"),
    "a helper is called": _after_declarations(
        "NAME = planted_noise(NAME);",
        helper="highp TYPE planted_noise(highp TYPE p) {\n    p = fract(p * 0.1031);\n"
               "    p *= p + 33.33;\n    return fract(sin(p * (p + p)) * 437.5);\n}"),
    "a literal becomes a uniform": _edits(r"(?<=[*(,] )[01]\.0\b(?![0-9])", "planted_scale",
                                          helper="uniform highp float planted_scale;"),
    "a loop is added": _after_declarations(
        "for (int planted = 0; planted < 50; planted++) {",
        "    NAME = NAME * 0.5 + cos(NAME);", "}"),
    "many values are kept live": _after_declarations(
        "highp TYPE kept[30]; kept[0] = NAME;",
        "for (int k = 1; k < 30; k++) kept[k] = sin(kept[k - 1]);",
        "for (int k = 29; k >= 0; k--) NAME = cos(NAME + kept[29]) * kept[k];"),
    "a product becomes a quotient": _edits(r"(= [^;]*\w) \* ([a-zA-Z])", r"\1 / \2"),
}


def with_noise(lines: list[str], section: range, keep: range,
               chance: random.Random) -> list[list[str]]:
    """What a commit does besides: comments that move every line, new spacing, and two tuned
    numbers. Gives what takes the place of each line, leaving those of `keep` alone."""
    result = [[line] for line in lines]
    free = [at for at in section if at not in keep and lines[at].rstrip().endswith(";")]
    for at in chance.sample(free, min(len(free), 3)):
        result[at] = ["", "// Reviewed.", "  " + lines[at]]
    number = re.compile(r"\b([0-9]+\.[0-9]*[1-46-9])(?![\w.])")
    tunable = [at for at in free if number.search(lines[at])]
    for at in chance.sample(tunable, min(len(tunable), 2)):
        result[at][-1] = number.sub(r"\g<1>3", result[at][-1], count=1)
    return result
