"""Finds the builds of genc that may have made a run.

A database may come from anyone, so what it says of a build is only ever used as a name within the
user's own cache, which holds nothing but the compilers that the harness has run here.
"""
from __future__ import annotations

import os
import pathlib
import re
from contextlib import suppress
from typing import Iterator

from reports.listings import find_genc

# Folders of the user's cache, which the harness fills.
KEPT_BUILDS = "shaderstat-compilers"
COMMIT_BUILDS = "shaderstat-builds"


def _cache() -> pathlib.Path:
    named = os.environ.get("XDG_CACHE_HOME", "")
    return pathlib.Path(named if named.startswith("/") else os.path.expanduser("~/.cache"))


def own_builds(compiler_hash: str, commit: str) -> Iterator[str]:
    """The very build, and those that were made of its commit for a baseline."""
    paths = []
    if re.fullmatch("[0-9a-f]{16}", compiler_hash):
        paths.append(_cache() / KEPT_BUILDS / compiler_hash)
    if re.fullmatch("[0-9a-f]{40,64}", commit):
        with suppress(OSError):  # The cache may be another user's.
            paths += sorted((_cache() / COMMIT_BUILDS).glob(f"*/genc/{commit}*"))
    return (str(path) for path in paths if path.is_absolute() and os.access(path, os.X_OK))


def candidates(compiler_hash: str, commit: str) -> list[tuple[str, bool]]:
    """Likeliest first, each with whether it is the run's own. The last is the present genc."""
    return [*((path, True) for path in own_builds(compiler_hash, commit)),
            (os.path.abspath(find_genc()), False)]
