"""The two lines that open each shader's assembly under `INTEL_DEBUG=vs,fs,cs` and the like.

    Native code for unnamed fragment shader GLSL3 (src_hash 0x591cf41a) (sha1 92bc...)
    SIMD16 shader: 13 instructions. 0 loops. ... Compacted 208 to 112 bytes (46%)
"""
from __future__ import annotations

import re
from typing import NamedTuple

from reports.formats.builder import Unreadable
from reports.measures import CODE_HASH, SOURCE_HASH

TITLE = "Native code for "
STATISTICS = re.compile(r"(?:(\w+) )?(SIMD[0-9]+|vec4) shader: ([0-9]+ instructions\..*)")

_STAGES = {"vertex": "VS", "tessellation control": "TCS", "tessellation evaluation": "TES",
           "geometry": "GS", "fragment": "FS", "compute": "CS", "task": "TASK", "mesh": "MESH",
           "kernel": "CL", "raygen": "RGEN", "any hit": "RAHIT", "closest hit": "RCHIT",
           "miss": "RMISS", "intersection": "RINT", "callable": "RCALL"}
_STAGE = "|".join(_STAGES).replace(" ", "[ _]")
_TITLE = re.compile(
    rf"{TITLE}(?P<label>.*) (?:MESA_SHADER_)?(?P<stage>(?i:{_STAGE}))"
    r"(?: resume\([0-9]+\))? shader ?(?P<name>.*?)(?: \(src_hash 0x(?P<source>\w+)\))?"
    r"(?: \((?:sha1|blake3) (?P<code>\w+)\))?:?")
_UNNAMED = "unnamed"


class Title(NamedTuple):
    path: str = _UNNAMED
    stage: str = ""
    hashes: tuple[tuple[str, str], ...] = ()


def read_title(line: str) -> Title | None:
    match = _TITLE.fullmatch(line)
    if not match:
        return None
    source = match["source"] if (match["source"] or "").strip("0") else None
    names = [name for name in (match["label"], match["name"])
             if name not in ("", _UNNAMED, "(null)")]
    # Vulkan's shaders have no names, and threads compile them in any order.
    path = names[0] if names else f"{_UNNAMED}:{source}" if source else _UNNAMED
    hashes = ((SOURCE_HASH, source), (CODE_HASH, match["code"]))
    return Title(path, _STAGES[match["stage"].lower().replace("_", " ")],
                 tuple((name, value) for name, value in hashes if value))


def as_log_message(statistics: str) -> str:
    """The same items, as the driver words them for shader-db."""
    whole = re.fullmatch(r"(.*)Compacted ([0-9]+ to [0-9]+ bytes) \(\S+%\)", statistics)
    if not whole:
        raise Unreadable("the line is cut off, or ran into another")
    items = [re.sub(r"^(.+): ([0-9]+)$", r"\2 \1", item) for item in whole[1].split(". ") if item]
    return ", ".join([*items, f"compacted {whole[2]}"])
