#!/usr/bin/env python3
"""usage: check_lines.py BUILD PATH...

Compiles a corpus with `shaderstat run`, and again with `genc --dump lines`. Says for how many
shaders the lines add up to the stored measures and the code hash is the stored one, and what share
of the instructions is on line 0. Exits with 1 if any shader fails, or if that share is too large.
"""
import collections
import contextlib
import dataclasses
import json
import os
import pathlib
import re
import sqlite3
import subprocess
import sys
import tempfile

MOST_ON_LINE_0 = 0.15
FILES_AT_ONCE = 500
LINE = re.compile(r".*:(\d+) - (\w+) (SIMD\d+): (\d+) inst, (\d+) cycles, (\d+) registers")
STORED = """
    SELECT runs.corpus || '/' || programs.path, stage, variant, code_hash,
           max(value) FILTER (WHERE measures.name = 'instructions'),
           max(value) FILTER (WHERE measures.name = 'cycles'),
           max(value) FILTER (WHERE measures.name = 'registers')
    FROM measurements JOIN results USING (run, shader) JOIN measures ON measures.id = measure
    JOIN shaders ON shaders.id = shader JOIN programs ON programs.id = program
    JOIN runs ON runs.id = run GROUP BY shader"""

Name = tuple[str, str, str]  # Program, stage, variant.


@dataclasses.dataclass
class Shader:
    code_hash: int = 0
    instructions: int = 0
    cycles: int = 0
    registers: int = 0
    on_line_0: int = dataclasses.field(default=0, compare=False)
    by_id: bool = dataclasses.field(default=False, compare=False)


def plain_run(build: pathlib.Path, paths: list[str]) -> dict[Name, Shader]:
    with tempfile.TemporaryDirectory() as folder:
        database = os.path.join(folder, "plain.db")
        subprocess.run([build / "shaderstat", "run", "--db", database, "--name", "plain", *paths],
                       stdout=subprocess.DEVNULL, check=True)
        with contextlib.closing(sqlite3.connect(database)) as connection:
            return {(os.path.normpath(program), stage, variant): Shader(code_hash % 2**64, *counts)
                    for program, stage, variant, code_hash, *counts in connection.execute(STORED)}


def file_of(program: str) -> str:
    while not os.path.exists(program):
        program = program.rpartition(":")[0]
    return program


def run_with_lines(build: pathlib.Path, files: list[str]) -> dict[Name, Shader]:
    """genc prints a program's lines, and then its explanation, which has its name."""
    shaders: dict[Name, Shader] = {}
    sums: dict[tuple[str, str], Shader] = collections.defaultdict(Shader)
    with subprocess.Popen([build / "genc", "--dump", "lines", "--dump", "explanation", *files],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8",
                          errors="surrogateescape") as genc:
        for text in genc.stdout or ():
            if text.startswith("{"):
                explanation = json.loads(text)
                for shader in explanation["shaders"]:
                    key = shader["stage"], f"SIMD{shader['width']}"
                    total = shaders[(explanation["program"], *key)] = sums.pop(key, Shader())
                    total.code_hash = int(shader["code_hash"], 16)
                    total.by_id = any("id" in line for line in shader["lines"])
            elif line := LINE.fullmatch(text.rstrip("\n")):
                total = sums[line[2], line[3]]
                total.instructions += int(line[4])
                total.on_line_0 += int(line[4]) if line[1] == "0" else 0
                total.cycles += int(line[5])
                total.registers = max(total.registers, int(line[6]))
    return shaders


def share_on_line_0(shaders: list[Shader]) -> float:
    return sum(each.on_line_0 for each in shaders) / max(
        sum(each.instructions for each in shaders), 1)


def main(build: pathlib.Path, paths: list[str]) -> int:
    plain = plain_run(build, paths)
    files = sorted({file_of(program) for program, _, _ in plain})
    explained: dict[Name, Shader] = {}
    for first in range(0, len(files), FILES_AT_ONCE):
        explained |= run_with_lines(build, files[first:first + FILES_AT_ONCE])
    names = sorted(plain.keys() | explained.keys())
    differing = [name for name in names if plain.get(name) != explained.get(name)]
    for name in differing:
        print(f"{' '.join(name)}: stored {plain.get(name)}, with lines {explained.get(name)}")
    print(f"{len(names) - len(differing)} of {len(names)} shaders have the same code hash, and "
          "lines that add up")
    by_id = [shader for shader in explained.values() if shader.by_id]
    share = share_on_line_0(list(explained.values()))
    print(f"{share:.2%} of the instructions are on line 0")
    print(f"{len(by_id)} shaders have no lines in their module, and go by SPIR-V id")
    return 1 if differing or not names or share >= MOST_ON_LINE_0 else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(pathlib.Path(sys.argv[1]).resolve(), sys.argv[2:]))
