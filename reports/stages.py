"""Drivers have their own names for the stages. This says which names mean the same."""
from __future__ import annotations

import functools
import re
from typing import NamedTuple

_OTHER_NAMES = {
    "vertex": ("vs", "vert", "mesa_shader_vertex"),
    "tessellation control": ("tcs", "tctrl", "mesa_shader_tess_ctrl"),
    "tessellation evaluation": ("tes", "teval", "mesa_shader_tess_eval"),
    "geometry": ("gs", "geom", "mesa_shader_geometry"),
    "fragment": ("fs", "ps", "frag", "mesa_shader_fragment"),
    "compute": ("cs", "cl", "mesa_shader_compute"),
}
_VULKAN_NAME = {other: name for name, others in _OTHER_NAMES.items() for other in others}
_WIDTH = re.compile(r"(?<!\S)(?:simd|vec4)\S*")


class _Meaning(NamedTuple):
    stages: frozenset[str]  # Several if the driver merged them, as in "vertex + geometry".
    widths: frozenset[str]


@functools.cache
def plain_spelling(name: str) -> str:
    """RADV's "Vertex + Geometry Shader" is "vertex + geometry" in its later versions."""
    return re.sub(r" shaders?$", "", " ".join(name.lower().split()))


@functools.cache
def _meaning(name: str) -> _Meaning:
    name = plain_spelling(name)
    parts = filter(None, map(str.strip, _WIDTH.sub("", name).split("+")))
    return _Meaning(frozenset(_VULKAN_NAME.get(part, part) for part in parts),
                    frozenset(_WIDTH.findall(name)))


def stage_matches(typed: str, name: str) -> bool:
    """`FS` is every fragment shader, whatever its driver calls it, and `FS SIMD16` one width."""
    wanted, actual = _meaning(typed), _meaning(name)
    return any(wanted) and wanted.stages <= actual.stages and wanted.widths <= actual.widths
