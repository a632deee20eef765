#!/usr/bin/env python3
"""usage: check_layers.py [ROOT]

Keeps the folders of compiler/ and harness/ in layers, and facts in their tables. It names each
include that goes the wrong way, each folder that LAYERS lacks, each use of an IR opcode's place in
its enum, and each GPU that compiler/ names outside intel/. Exits with 1 if there is any."""
import pathlib
import re
import sys
from typing import Iterator

# A row may use the rows above it in its group. Those that share a row may not use each other.
# A name that ends in a slash is a folder without its sub-folders; one that ends in a dot is a
# source file with its header.
LAYERS = {
    "compiler/": (
        "support/",
        "ir/",
        "input/ input/glsl/ input/text/",
        "spirv/module/",
        "spirv/interface/",
        "spirv/memory/",
        "spirv/arithmetic/",
        "spirv/control_flow/",
        "spirv/",
        "rules/",
        "passes/",
        "intel/device.",
        "intel/isa/",
        "intel/mir/",
        "intel/lower/",
        "intel/select/ intel/schedule/ intel/regalloc/ intel/late/ intel/vec4/",
        "intel/",
        "intel/simulator/",
        "check/interpreter/",
        "check/differential/trial/",
        "check/differential/steer/",
        "check/differential/",
        "check/prove/ check/piglit/",
        "check/reduce/ check/suggest/",
        "genc/",
    ),
    "harness/": (
        "system/",
        "workers/",
        "workers/mesa/gpus. workers/mesa/library. workers/mesa/dump.",
        "workers/mesa/build_folder.",
        "workers/mesa/target.",
        "workers/mesa/device/ workers/mesa/opengl/ workers/mesa/vulkan/",
        "workers/mesa/",
        "corpus/",
        "store/",
        "pool/",
        "timing/",
        "history/build_key.",
        "history/shaders/",
        "history/",
        "reduce/oracle/",
        "reduce/glsl/ reduce/spirv/",
        "reduce/",
        "commands/",
    ),
}
# All that may be used against the order of LAYERS, or from the other group: each user, and how the
# paths that it may include begin.
CROSSINGS = {
    # The GLSL front end is called by the readers of files, and fills in their structures.
    "compiler/input/": ("compiler/input/",),
    # The checker gives its verdicts in the form that a worker reports them.
    "compiler/check/differential/check.h": ("harness/workers/worker.h",),
    "compiler/genc/": ("harness/workers/worker.h", "harness/system/strings.h"),
    "harness/": ("compiler/support/", "compiler/input/settings.h", "compiler/input/permutations.h"),
    "harness/corpus/": ("compiler/input/",),
    "harness/workers/mesa/": ("compiler/input/",),
}
OPCODE_TABLE = "compiler/ir/opcodes.h"
BACK_END = "compiler/intel/"

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
IMPORT = re.compile(r"^[ \t]*(?:from|import) (harness[\w.]*)(?: import \(?(\w+))?", re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*(?s:.*?)\*/|//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
GPU_NAME = re.compile(
    r"(?<![a-z0-9])(?:(?:gen|gfx)[0-9]+|ivb|hsw|bdw|skl|kbl|icl|tgl|dg2|mtl|lnl|bmg|ptl|haswell"
    r"|broadwell|ivy[ _]?bridge|(?:sky|kaby|ice|tiger)[ _]?lake)(?![a-z0-9])", re.IGNORECASE)

Finding = tuple[int, str]  # An offset in the file, and what is wrong there.

RANKS = {group + name: (group, rank) for group, rows in LAYERS.items()
         for rank, row in enumerate(rows) for name in row.split()}


def layer_of(path: str) -> str | None:
    names = path.rpartition(".")[0] + ".", path.rpartition("/")[0] + "/"
    return next((name for name in names if name in RANKS), None)


def blanked(text: str, literals: bool) -> str:
    """Comments, and literals if asked, turn into spaces, so that everything keeps its offset."""
    return COMMENT_OR_LITERAL.sub(
        lambda match: " " * len(match[0]) if literals or match[0][0] == "/" else match[0], text)


def used_files(root: pathlib.Path, path: str, text: str) -> Iterator[tuple[int, str]]:
    """The files of the project that one includes or imports, found as the compiler finds them."""
    if path.endswith(".py"):
        wanted = [(match.start(1), [match[1].replace(".", "/") + ending
                                    for ending in (".py", f"/{match[2]}.py")])
                  for match in IMPORT.finditer(text)]
    else:
        folders = path.rpartition("/")[0], "compiler", "."
        wanted = [(match.start(1), [f"{folder}/{match[1]}" for folder in folders])
                  for match in INCLUDE.finditer(blanked(text, literals=False))]
    for offset, candidates in wanted:
        found = next((root / each for each in candidates if (root / each).is_file()), None)
        if found and found.resolve().is_relative_to(root):
            yield offset, found.resolve().relative_to(root).as_posix()


def check_includes(root: pathlib.Path, path: str, text: str) -> Iterator[Finding]:
    layer = layer_of(path)
    if not layer:
        yield 0, f"the folder {path.rpartition('/')[0]}/ is not in LAYERS"
        return
    group, rank = RANKS[layer]
    for offset, used in used_files(root, path, text):
        used_layer = layer_of(used)
        if used_layer == layer or any(path.startswith(user) and used.startswith(allowed)
                                      for user, allowed in CROSSINGS.items()):
            continue
        if not used.startswith(group):
            yield offset, f"{layer} may not use {used}, which is outside {group}"
        elif used_layer and RANKS[used_layer][1] >= rank:
            place = "beside" if RANKS[used_layer][1] == rank else "below"
            yield offset, f"{layer} may not use {used}, which is {place} it in LAYERS"


def opcode_order_pattern(root: pathlib.Path) -> re.Pattern[str]:
    """IR_NOP is left out: the table promises that it is first."""
    names = set(re.findall(r"\bX\((\w+),", (root / OPCODE_TABLE).read_text())) - {"NOP"}
    if not names:
        sys.exit(f"{OPCODE_TABLE}: no rows of the form X(NAME, ...)")
    opcode = rf"\bIR_(?:{'|'.join(names)})\b"
    operator = r"(?<![-<>+])(?:[<>]=?|[-+]=?|\.\.\.)(?![-<>+])"
    cast = r"(?:\([\w ]+\)\s*)?"
    return re.compile(rf"{operator}\s*{cast}{opcode}|{opcode}\s*{operator}")


def check_opcodes(pattern: re.Pattern[str], text: str) -> Iterator[Finding]:
    for match in pattern.finditer(blanked(text, literals=True)):
        yield match.start(), (f"`{' '.join(match[0].split())}` depends on the order of opcodes; "
                              f"ask for a column of {OPCODE_TABLE}")


def check_gpu_names(path: str, text: str) -> Iterator[Finding]:
    code = (re.sub("#.*", lambda match: " " * len(match[0]), text) if path.endswith(".rules")
            else blanked(text, literals=False))
    for match in GPU_NAME.finditer(code):
        yield match.start(), f"`{match[0]}` names a GPU outside {BACK_END}"


def complaints(root: pathlib.Path) -> Iterator[str]:
    opcode_order = opcode_order_pattern(root)
    for file in sorted(file for top in (*LAYERS, "tests") for file in (root / top).rglob("*")):
        if file.suffix not in (".c", ".h", ".py", ".rules") or file.name == "__init__.py":
            continue
        path, text = file.relative_to(root).as_posix(), file.read_text(errors="replace")
        findings: list[Finding] = []
        if path.startswith(tuple(LAYERS)):
            findings += check_includes(root, path, text)
        if file.suffix in (".c", ".h"):
            findings += check_opcodes(opcode_order, text)
        if path.startswith("compiler/") and not path.startswith(BACK_END):
            findings += check_gpu_names(path, text)
        for offset, message in sorted(findings):
            line = text.count("\n", 0, offset) + 1
            yield f"{path}:{line}: {message}"


if __name__ == "__main__":
    top = pathlib.Path(sys.argv[1]) if sys.argv[1:] else pathlib.Path(__file__).parent.parent
    lines = list(complaints(top.resolve()))
    print(*lines, sep="\n", end="\n" * bool(lines))
    sys.exit(bool(lines))
