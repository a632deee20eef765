"""The patterns by which budgets and the project file choose shaders.

A pattern matches a file or any folder above it, at any depth unless it begins with `/` or `./`.
`*`, `?` and `[...]` stay within one name, and `**` stands for any number of folders. After a colon
come parts of a program's name, in any order: `lit.frag:SHADOWS=1` is every permutation with that.
"""
from __future__ import annotations

import fnmatch
import functools
import re
from typing import Sequence


def _begins_with(names: Sequence[str], wanted: Sequence[str]) -> bool:
    if not wanted:
        return True
    if wanted[0] == "**":
        return any(_begins_with(names[at:], wanted[1:]) for at in range(len(names) + 1))
    return (bool(names) and fnmatch.fnmatchcase(names[0], wanted[0])
            and _begins_with(names[1:], wanted[1:]))


def _split(name: str) -> tuple[list[str], list[str]]:
    """The folders and the file, and what follows the file after colons."""
    *folders, last = name.split("/")
    file, *parts = last.split(":")
    return [each for each in (*folders, file) if each not in ("", ".")], parts


@functools.cache
def _parse(pattern: str) -> tuple[list[str], list[str]]:
    # No shader has a backslash in its name, and Windows users type them between folders.
    pattern = pattern.replace("\\", "/")
    anywhere = "" if pattern.startswith(("/", "./")) else "**/"
    # `a/**.frag` means `a/**/*.frag`, and a repeated `**` would only cost time.
    pattern = re.sub(r"(?<![^/])\*\*+(?=[^/*])", "**/*", anywhere + pattern)
    return _split(re.sub(r"(?<![^/])(\*\*/)+", "**/", pattern))


def glob_matches(pattern: str, program: str) -> bool:
    wanted, wanted_parts = _parse(pattern)
    names, parts = _split(program)
    if not all(any(fnmatch.fnmatchcase(part, each) for part in parts) for each in wanted_parts):
        return False
    # A `*` may also run on into the parts, as in `*SHADOWS=1*`.
    return _begins_with(names, wanted) or (
        bool(parts) and _begins_with([*names[:-1], ":".join([*names[-1:], *parts])], wanted))
