"""Keeps a log, a report or an export from being written over a shader or a database.

A file is judged by its name, by the name that its links lead to, and by its contents, since a
hard link or an included file can be called anything. The harness runs this module for `--log`:

usage: overwrite OUTPUT DATABASE
"""
from __future__ import annotations

import json
import os
import re
import sys
from typing import Sequence

_STAGES = "vert|tesc|tese|geom|frag|comp|mesh|task|rgen|rint|rahit|rchit|rmiss|rcall"
# `run` would take an output of such a name for a shader, so it is refused even if it is new.
_COMPILED_NAME = re.compile(rf"\.(?:shader_test|spv|foz|(?:{_STAGES})(?:\.glsl)?)$", re.IGNORECASE)
# Included files, and shaders in other languages.
_SOURCE_NAME = re.compile(r"\.(?:glsl[a-z]?|hlsli?|slang|wgsl|metal|spvasm|[vfg]sh?|h|inc|inl)$",
                          re.IGNORECASE)
_JOURNALS = ("-journal", "-wal", "-shm")
_DATABASE_MAGIC = b"SQLite format 3\0"
# SPIR-V in either byte order, and Fossilize's archives.
_SHADER_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03", b"\x81FOSSILIZEDB")
_BYTES_READ = 1 << 18  # Enough to get past any licence at the top of a shader.

_SECTION = re.compile(r"^[ \t]*\[(?:require|[a-z ]+ (?:shader|program)[a-z ]*)\]", re.MULTILINE)
_COMMENTS = re.compile(r"(?:\s+|//.*|/\*(?s:.*?)\*/)*")
# Only the first statement counts, since a report may quote source further down.
_FIRST_STATEMENT = re.compile(
    r"#[ \t]*(?:version|include|define|undef|extension|pragma|line|if|ifdef|ifndef)\b"
    r"|layout\s*\("
    r"|(?:precision|uniform|buffer|shared|in|out|attribute|varying|const|struct|invariant|flat"
    r"|(?:low|medium|high)p|void|bool|u?int|float|double|[biud]?vec[234]|d?mat[234](?:x[234])?)"
    r"(?:\s+\w+)+\s*[;,=({\[](?![^;{\n]*(?: shader: | -> ))"  # Not a path in a log or a report.
    r"|\w+\s+\w+\s*\([^()]*\)\s*\{")


def _beginning(path: str) -> bytes:
    """Reading a pipe or a terminal would block, and they hold nothing to lose."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_BYTES_READ)


def _is_shader(data: bytes) -> bool:
    text = data.decode(json.detect_encoding(data), "replace").lstrip("\ufeff").replace("\r", "\n")
    comments = _COMMENTS.match(text)
    return data.startswith(_SHADER_MAGIC) or bool(
        _SECTION.search(text) or _FIRST_STATEMENT.match(text, comments.end() if comments else 0))


def _same_file(one: str, other: str) -> bool:
    """Also before either exists."""
    return os.path.realpath(one) == os.path.realpath(other) or (
        os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other))


def has_shader_name(path: str) -> bool:
    return any(_COMPILED_NAME.search(name) for name in (path, os.path.realpath(path)))


def _harm(path: str, database: str, inputs: Sequence[str]) -> str | None:
    target, data = os.path.realpath(path), _beginning(path)
    # SQLite needs a journal to undo a write that was cut short.
    owners = [target.removesuffix(suffix) for suffix in _JOURNALS if target.endswith(suffix)]
    if any(_same_file(each, database) for each in (path, *owners)):
        return "would overwrite the database"
    if any(each.startswith(_DATABASE_MAGIC) for each in (data, *map(_beginning, owners))):
        return "would overwrite a database"
    if any(os.path.isfile(each) and _same_file(path, each) for each in inputs):
        return "is an input"
    if has_shader_name(path):
        return "would overwrite a shader" if data else "has the name of a shader"
    if data and (_SOURCE_NAME.search(path) or _SOURCE_NAME.search(target) or _is_shader(data)):
        return "would overwrite a shader"
    return None


def objection(path: str, database: str, inputs: Sequence[str] = ()) -> str | None:
    """Why an output must not go to `path`, or None if it may."""
    try:
        harm = _harm(path, database, inputs)
    except OSError as error:
        return f"cannot tell what {path} holds: {error.strerror}"
    return harm and f"{path} {harm}; write to another file"


if __name__ == "__main__":
    sys.exit(objection(sys.argv[1], sys.argv[2]))
