"""Finds the shaders that a typed name, or a part of one, stands for."""
from __future__ import annotations

from typing import Sequence

from reports.model import ReportError


def matching(names: Sequence[str], typed: str) -> list[int]:
    """The closest kind of match decides: the whole name, whole folders and words, any part, and
    any part in another letter case. A log puts a dash before the stage, and a report does not."""
    if " - " in typed:
        path, _, stage = typed.rstrip(":").removesuffix(" shader").rpartition(" - ")
        if not any(typed in name for name in names) and (
                rows := matching(names, f"{path} {stage}")):
            return rows
    return ([row for row, name in enumerate(names) if name == typed]
            or [row for row, name in enumerate(names) if f"/{name}".endswith(f"/{typed}")]
            or [row for row, name in enumerate(names) if f"/{typed} " in f"/{name} "]
            or [row for row, name in enumerate(names)
                if all(word in name for word in typed.split())]
            or [row for row, name in enumerate(names)
                if all(word in name.lower() for word in typed.lower().split())])


def too_many(typed: str, names: Sequence[str]) -> ReportError:
    return ReportError(f"'{typed}' matches {len(names)} shaders, such as:\n    "
                       + "\n    ".join(names[:10]))
