"""Keeps a log, a report or an export from being written over a shader or a database.

A file is judged by its name, by the name that its links lead to, and by its contents, since a
hard link or an included file can be called anything. The harness runs this module before a run,
with the file of its corpus that each output is, or an empty word:

usage: overwrite DATABASE [OUTPUT SHADER]...
"""
from __future__ import annotations

import errno
import json
import os
import re
import sys
from typing import Sequence

from reports.suffixes import is_shader_name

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
    """`run` would take an output of such a name for a shader, so even a new one is refused."""
    return is_shader_name(path) or is_shader_name(os.path.realpath(path))


def _conflict(path: str, database: str, inputs: Sequence[str]) -> str | None:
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


def _try_to_write(path: str) -> None:
    """Leaves the file as it is, or absent. Opening a pipe would end it for its reader."""
    if not os.path.exists(path):
        target = os.path.realpath(path)
        os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        os.remove(target)
    elif os.path.isfile(path) or os.path.isdir(path):
        os.close(os.open(path, os.O_WRONLY))
    elif not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def output_error(path: str, database: str, inputs: Sequence[str] = ()) -> str | None:
    """Why an output must not or cannot go to `path`, or None if it may."""
    try:
        if conflict := _conflict(path, database, inputs):
            return f"{path} {conflict}; write to another file"
    except OSError as error:
        return f"cannot tell what {path} holds: {error.strerror}"
    try:
        _try_to_write(path)
    except OSError as error:
        return f"cannot write {path}: {error.strerror}"
    return None


def main(database: str, *words: str) -> str | None:
    outputs = words[::2]
    for index, (path, shader) in enumerate(zip(outputs, words[1::2])):
        if shader:
            return f"{path} would overwrite the shader {shader}; write to another file"
        if error := output_error(path, database):
            return error
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if not is_device and any(_same_file(path, other) for other in outputs[:index]):
            return f"{path} is given for two outputs; write one of them to another file"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
