"""Decides which shader of one run is which of another, also when their folders differ."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Collection, Mapping, Sequence, TypeVar

from reports.model import Run, Shader, common_folder
from reports.renames import renamed_programs
from reports.stages import plain_spelling

_SAMPLE = 100
Value = TypeVar("Value")


@dataclass(frozen=True)
class Move:
    """The folder `old` of the earlier run is the folder `new` of the later one."""
    old: str = ""
    new: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict, compare=False)  # Single programs.
    # Those of them whose file is another.
    refiled: Mapping[str, str] = field(default_factory=dict, compare=False)

    def path(self, path: str) -> str:
        if path in self.renamed:
            return self.renamed[path]
        return self.new + path[len(self.old):] if path.startswith(self.old) else path

    def shader(self, shader: Shader) -> Shader:
        return (self.path(shader[0]), shader[1], shader[2])


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _move_between(old: str, new: str) -> Move:
    """The move from one path to the other: what precedes the ending that they share."""
    old_parts, new_parts = old.split("/"), new.split("/")
    while old_parts and new_parts and old_parts[-1] == new_parts[-1]:
        del old_parts[-1], new_parts[-1]
    return Move("".join(part + "/" for part in old_parts),
                "".join(part + "/" for part in new_parts))


def find_move(before: Collection[str], after: Collection[str]) -> Move:
    """No move if paths match as they are; otherwise the one that fits most of a sample."""
    if any(path and path in after for path in before):
        return Move()
    by_name: dict[str, list[str]] = {}
    for path in before:
        by_name.setdefault(_file_name(path), []).append(path)
    voters = sorted(path for path in after if path and _file_name(path) in by_name)
    votes: Counter[Move] = Counter()
    for new in voters[::len(voters) // _SAMPLE + 1]:
        moves = [_move_between(old, new) for old in by_name[_file_name(new)]]
        # Applications reuse file names; the match that agrees on most folders is the real one.
        least = min(len(move.new) for move in moves)
        votes.update(move for move in moves if len(move.new) == least)
    return min(votes, key=lambda move: (-votes[move], len(move.old), move.old, move.new),
               default=Move())


@dataclass
class Pairing:
    """Shaders go by the names that the later run gives them."""
    move: Move
    shaders: list[Shader]
    before_rows: list[int]
    after_rows: list[int]
    only_before: list[Shader]
    only_after: list[Shader]
    in_step: bool = False  # Both runs list the same shaders in the same order.

    def keep(self, wanted: Sequence[bool]) -> None:
        self.shaders, self.before_rows, self.after_rows = (
            _filter(self.shaders, wanted), _filter(self.before_rows, wanted),
            _filter(self.after_rows, wanted))


def _filter(values: list[Value], wanted: Sequence[bool]) -> list[Value]:
    return [value for value, keep in zip(values, wanted) if keep]


def pick(column: list[Value], rows: list[int]) -> list[Value]:
    return list(map(column.__getitem__, rows))


def _respelled(shaders: list[Shader], later: list[Shader]) -> list[Shader]:
    """The shaders, with each stage that the later run lacks under that run's spelling of it."""
    stages, later_stages = {each[1] for each in shaders}, {each[1] for each in later}
    new = {plain_spelling(stage): stage for stage in sorted(later_stages - stages)}
    renamed = {stage: new[plain_spelling(stage)] for stage in stages - later_stages
               if plain_spelling(stage) in new}
    if not renamed:
        return shaders
    return [(path, renamed.get(stage, stage), occurrence) for path, stage, occurrence in shaders]


def pair(before: Run, after: Run) -> Pairing:
    move = find_move(before.programs() | before.left_out, after.programs() | after.left_out)
    if before.shaders_of and after.shaders_of:
        in_place, elsewhere = renamed_programs(before, after, move.path)
        move = Move(move.old, move.new, {**in_place, **elsewhere}, elsewhere)
    moved = (list(map(move.shader, before.shaders)) if move != Move() or move.renamed
             else before.shaders)
    if moved == after.shaders:
        rows = list(range(len(moved)))
        return Pairing(move, moved, rows, rows, [], [], in_step=True)
    moved = _respelled(moved, after.shaders)
    remaining = dict(zip(after.shaders, range(len(after.shaders))))
    pairing = Pairing(move, [], [], [], [], [])
    for row, shader in enumerate(moved):
        partner = remaining.pop(shader, None)
        if partner is None:
            pairing.only_before.append(shader)
        else:
            pairing.shaders.append(shader)
            pairing.before_rows.append(row)
            pairing.after_rows.append(partner)
    pairing.only_after = list(remaining)
    return pairing


def applications(shaders: Sequence[Shader]) -> list[str]:
    """Each shader's application: the first folder in which the paths differ."""
    paths = {shader[0] for shader in shaders}
    root = common_folder(path for path in paths if path)

    def application(path: str) -> str:
        folder, slash, _ = path[len(root):].partition("/")
        if slash:
            return folder
        archive, colon, _ = folder.rpartition(":")
        return archive if colon and archive else _file_name(root[:-1]) or "."

    by_path = {path: application(path) for path in paths}
    return [by_path[shader[0]] for shader in shaders]
