"""Finds the programs that go on under another name in a later version of the shaders, because their
file was renamed or other macros vary. Without this, such a change would hide any slowdown."""
from __future__ import annotations

import os
from typing import Callable, Iterator, Mapping

from reports.model import Permutation, Run

# Short shaders are alike in their declarations alone, so being alike says little of them.
_LEAST_SHARED_LINES = 20
_LEAST_LIKENESS = 0.8
_LEAST_LIKENESS_IF_MOVED = 0.5

Programs = dict[str, Permutation]


def _by_file(run: Run, programs: set[str]) -> dict[str, Programs]:
    files: dict[str, Programs] = {}
    for name in sorted(programs):
        permutation = run.permutations.get(name) or Permutation(name)
        files.setdefault(permutation.file, {})[name] = permutation
    return files


def _lines(sources: Mapping[str, bytes]) -> dict[str, set[bytes]]:
    return {file: lines for file, text in sources.items()
            if (lines := set(map(bytes.strip, text.splitlines())) - {b""})}


def _candidates(earlier: Mapping[str, set[bytes]], later: Mapping[str, set[bytes]],
                ) -> Iterator[tuple[float, bool, str, str]]:
    """Pairs of files that may be one, in a form that sorts the likeliest first."""
    names = {file: os.path.basename(file) for file in (*earlier, *later)}
    for old, old_lines in earlier.items():
        for new, new_lines in later.items():
            shared = len(old_lines & new_lines)
            likeness = shared / max(len(old_lines), len(new_lines))
            moved = names[old] == names[new]
            if likeness >= (_LEAST_LIKENESS_IF_MOVED if moved
                            else _LEAST_LIKENESS if shared >= _LEAST_SHARED_LINES else 1):
                yield -likeness, not moved, old, new


def _renamed_files(before: Run, after: Run, gone: set[str], come: set[str]) -> dict[str, str]:
    if not (gone and come and before.read_sources and after.read_sources):
        return {}
    earlier, later = _lines(before.read_sources(gone)), _lines(after.read_sources(come))
    renamed = {}
    for _, _, old, new in sorted(_candidates(earlier, later)):
        if old in earlier and new in later:
            renamed[old] = new
            del earlier[old], later[new]
    return renamed


def _matching_permutations(gone: Programs, come: Programs) -> dict[str, str]:
    """Each goes on as the one in which the macros that either version varies have the same values.
    Failing that, a macro that one version never sets counts as 0, as it does in `#if`."""
    varied = sorted({macro for each in (*gone.values(), *come.values()) for macro in each.varied})
    was_set, is_set = ({macro for each in side.values() for macro in each.values}
                       for side in (gone, come))
    for defaults in dict[str, str](), dict.fromkeys(was_set ^ is_set, "0"):
        old, new = ({tuple(map((defaults | each.values).get, varied)): name
                     for name, each in side.items()} for side in (gone, come))
        if shared := old.keys() & new.keys():
            return {old[values]: new[values] for values in shared}
    return {}


def renamed_programs(before: Run, after: Run, moved: Callable[[str], str],
                     ) -> tuple[dict[str, str], dict[str, str]]:
    """The later names of programs whose file kept its name, and of those whose file did not.
    `moved` gives a path's later spelling if the whole corpus has moved."""
    earlier, later = before.programs(), after.programs()
    shared = {name for name in earlier if moved(name) in later}
    gone = _by_file(before, earlier - shared)
    come = _by_file(after, later.difference(map(moved, shared)))
    kept = set(map(moved, _by_file(before, shared))) if gone and come else set()
    stayed = {file: moved(file) for file in gone if moved(file) in come}
    renamed = _renamed_files(
        before, after, {file for file in gone.keys() - stayed.keys() if moved(file) not in kept},
        come.keys() - kept - set(stayed.values()))
    in_place, elsewhere = (
        {was: now for old, new in files.items()
         for was, now in _matching_permutations(gone[old], come[new]).items()}
        for files in (stayed, renamed))
    return in_place, elsewhere
