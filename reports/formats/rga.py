"""What is particular to the statistics CSV of AMD's Radeon GPU Analyzer (`rga -a FILE`).

A row names only its device. The shader is told by the file's name, which RGA makes as
DEVICE_NAME_STAGE.csv, or as DEVICE_KERNEL_NAME.csv for OpenCL.
"""
from __future__ import annotations

import os
import re

from reports.formats.builder import Unreadable, excerpt

KEYS = ("device",)
COLUMNS = ("SCRATCH_MEM", "THREADS_PER_WORKGROUP", "WAVEFRONT_SIZE", "AVAILABLE_LDS_BYTES",
           "USED_LDS_BYTES", "AVAILABLE_SGPRs", "USED_SGPRs", "SGPR_SPILLS", "AVAILABLE_VGPRs",
           "USED_VGPRs", "VGPR_SPILLS", "CL_WORKGROUP_X_DIMENSION", "CL_WORKGROUP_Y_DIMENSION",
           "CL_WORKGROUP_Z_DIMENSION", "ISA_SIZE")

_STAGES = {"vert": "VS", "tesc": "TCS", "tese": "TES", "geom": "GS", "frag": "FS", "comp": "CS",
           "vertex": "VS", "hull": "TCS", "domain": "TES", "pixel": "FS", "mesh": "MESH",
           "task": "TASK"}
# Where newer versions write N/A, older ones write an unsigned -1 or -2, which spreadsheets round.
_NO_VALUE = re.compile(r"1844674407370955161[45]|429496729[45]|1[.,]8[0-9]*[Ee]\+19")
_SUMMARY = re.compile(r"(grand )?total|sum|average|mean", re.IGNORECASE)


def without_placeholders(row: list[str]) -> list[str]:
    return ["" if _NO_VALUE.fullmatch(cell.strip()) else cell for cell in row]


def path_and_stage(file: str, device: str, only_file: bool) -> tuple[str, str]:
    """The path is NAME/DEVICE, so that two names pair as two folders do. A lone file that the user
    has named, such as `before.csv`, adds nothing to its devices."""
    if not device or _SUMMARY.match(device):
        raise Unreadable(f"{excerpt(device)} is not a device")
    folder, name = os.path.split(os.path.splitext(file)[0])
    named_by_rga = name.lower().startswith(f"{device.lower()}_")
    name = name[len(device) + 1:] if named_by_rga else name
    rest, _, ending = name.rpartition("_")
    stage = _STAGES.get(ending, "")
    if only_file and not named_by_rga:
        return device, stage
    return os.path.join(folder, rest if stage else name, device), stage
