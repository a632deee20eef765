"""Makes one file of a program that has includes, macros, constants and linked files."""
from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass
from typing import Mapping, Sequence

from harness.reduce.glsl.declarations import REQUIRE
from harness.reduce.glsl.tokens import Edit, Tokens, apply, split
from reports.suffixes import GLSL, SHADER_TEST


@dataclass(frozen=True)
class Section:
    name: str
    text: str
    is_glsl: bool
    preprocessed: str | None = None


@dataclass(frozen=True)
class Source:
    sections: list[Section]
    is_vulkan: bool
    is_shader_test: bool

    @property
    def suffix(self) -> str:
        return (SHADER_TEST if self.is_shader_test else
                GLSL if self.sections[1:] else f".{self.sections[0].name}")

    def header(self, section: Section) -> list[str]:
        return ([f"[{section.name}]\n"] if self.is_shader_test else
                [f"#pragma stage {section.name}\n"] if self.sections[1:] else [])

    def text(self) -> bytes:
        return os.fsencode("".join(part for section in self.sections
                                   for part in (*self.header(section), section.text)))

    def tokens(self, preprocessed: bool) -> list[str]:
        """Without what only `genc --test` reads."""
        found: list[str] = []
        for section in self.sections:
            if section.name not in ("test", "vertex data"):
                found += self.header(section)
            if section.is_glsl:
                found += split(preprocessed and section.preprocessed or section.text)
            elif self.header(section) == [REQUIRE]:
                found += [line.strip() + "\n" for line in section.text.splitlines() if line.strip()]
        return [token for token in found if not token.startswith("#line")]


def read_source(genc: str, path: str, settings: Sequence[str]) -> Source | None:
    """None if genc cannot even divide it into stages."""
    done = subprocess.run([genc, "--sources", *settings, "--", path], capture_output=True,
                          start_new_session=True)
    if done.returncode:
        return None
    described = json.loads(os.fsdecode(done.stdout))
    return Source([Section(**section) for section in described["sections"]], described["vulkan"],
                  path.lower().endswith(SHADER_TEST))


def with_constants(tokens: Tokens, values: Mapping[int, str]) -> list[str]:
    """Makes the values of --constant the defaults."""
    edits: list[Edit] = []
    for at, token in enumerate(tokens[:-2]):
        value = values.get(int(tokens[at + 2])) if tokens[at + 2].isdecimal() else None
        if value is not None and token == "constant_id" and "=" in tokens[at + 2:]:
            start = tokens.index("=", at + 2) + 1
            edits.append([(start, tokens.index(";", start), (tokens[start - 3], "(", *split(value),
                                                             ")"))])
        elif value is not None and token.startswith("local_size_") and token.endswith("_id"):
            edits.append([(at, at, (token[:-3], "=", value, ","))])
    return apply(tokens, edits)
