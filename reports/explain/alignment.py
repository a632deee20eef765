"""Tells which line of an edited file was which before, so that an inserted line shifts no blame.

Lines are compared without comments and spacing: changing those is no edit.
"""
from __future__ import annotations

import difflib
import itertools
import re
from collections import Counter
from dataclasses import dataclass
from typing import Iterable, Iterator, Mapping, Sequence

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(r"[\w.]+|\S")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_DECLARED = re.compile(r"#\s*define\s+(\w+)|\b(?!return\b|else\b)\w+[ \t]+(\w+)\s*[(=;,)\[]")
# Two lines that share this part of their tokens may be one line, edited.
_SIMILAR = 0.5
# Past this many pairs of lines, exact matching takes seconds.
_MOST_PAIRS = 4_000_000
_MOST_SIMILARITIES = 10_000

Code = tuple[str, ...]


@dataclass(frozen=True)
class Edit:
    """One line that was edited, or a run of lines that were added or removed. They count from 1."""
    old: tuple[int, ...]
    new: tuple[int, ...]
    follows: int  # The line of the later text after which the old lines would go back.

    @property
    def kind(self) -> str:
        return "edited" if self.old and self.new else "added" if self.new else "removed"

    def undone(self, before: Sequence[str], after: Sequence[str]) -> list[str]:
        """The later text without this edit."""
        rest = self.new[-1] if self.new else self.follows
        return [*after[:self.follows], *(before[number - 1] for number in self.old), *after[rest:]]


@dataclass(frozen=True)
class Alignment:
    matches: dict[int, int]  # From before to after, with edited lines but not blank ones.
    edits: list[Edit]


def _code_lines(lines: Sequence[str]) -> dict[int, Code]:
    text = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), "\n".join(lines))
    numbered = enumerate(map(_TOKEN.findall, text.split("\n")), 1)
    return {number: tuple(tokens) for number, tokens in numbered if tokens}


def _same_lines(old: Sequence[Code], new: Sequence[Code]) -> list[tuple[int, int]]:
    def common(first: Sequence[Code], second: Sequence[Code]) -> int:
        return sum(1 for _ in itertools.takewhile(lambda both: both[0] == both[1],
                                                  zip(first, second)))

    head = common(old, new)
    tail = common(old[head:][::-1], new[head:][::-1])
    left, right = old[head:len(old) - tail], new[head:len(new) - tail]
    matcher = difflib.SequenceMatcher(None, left, right, len(left) * len(right) > _MOST_PAIRS)
    blocks = [(0, 0, head), *((head + first, head + second, size)
                              for first, second, size in matcher.get_matching_blocks()),
              (len(old) - tail, len(new) - tail, tail)]
    return [(first + at, second + at) for first, second, size in blocks for at in range(size)]


def _similarity(old: Code, new: Code) -> float:
    """A line that was added to is still the same line, so the shorter one sets the scale."""
    shared = sum((Counter(old) & Counter(new)).values())
    return (shared / min(len(old), len(new)) + 2 * shared / (len(old) + len(new))) / 2


def _similar_lines(old: Sequence[Code], new: Sequence[Code]) -> list[tuple[int, int]]:
    """Of two stretches with no line in common: the pairs, in order, that are most alike."""
    if len(old) == len(new) == 1:
        return [(0, 0)]
    if len(old) * len(new) > _MOST_SIMILARITIES:
        return [(at, at) for at, both in enumerate(zip(old, new)) if _similarity(*both) >= _SIMILAR]
    best: list[tuple[float, list[tuple[int, int]]]] = [(0, [])] * (len(new) + 1)
    for row, line in enumerate(old):
        above, best = best, best[:1]
        for column, other in enumerate(new):
            choices = [above[column + 1], best[column]]
            if (score := _similarity(line, other)) >= _SIMILAR:
                choices.append((above[column][0] + score, [*above[column][1], (row, column)]))
            best.append(max(choices, key=lambda choice: choice[0]))
    return best[-1][1]


def _gaps(pairs: Sequence[tuple[int, int]], ends: tuple[int, int]) -> Iterator[tuple[range, range]]:
    for (first, second), (next_first, next_second) in zip([(-1, -1), *pairs], [*pairs, ends]):
        if next_first > first + 1 or next_second > second + 1:
            yield range(first + 1, next_first), range(second + 1, next_second)


def align(before: Sequence[str], after: Sequence[str]) -> Alignment:
    if before == after:
        return Alignment({number: number for number in range(1, len(before) + 1)}, [])
    old_lines, new_lines = _code_lines(before), _code_lines(after)
    old, new = list(old_lines.values()), list(new_lines.values())
    old_numbers, new_numbers, ends = list(old_lines), list(new_lines), (len(old), len(new))
    same = _same_lines(old, new)
    edited = [(left[first], right[second]) for left, right in _gaps(same, ends) for first, second
              in _similar_lines(old[left.start:left.stop], new[right.start:right.stop])]
    pairs = sorted(same + edited)
    edits = [Edit((old_numbers[first],), (new_numbers[second],), new_numbers[second] - 1)
             for first, second in edited if old[first] != new[second]]
    for left, right in _gaps(pairs, ends):
        if left:
            edits.append(Edit(tuple(old_numbers[left.start:left.stop]), (),
                              new_numbers[right.start - 1] if right.start else 0))
        if right:
            edits.append(Edit((), tuple(new_numbers[right.start:right.stop]),
                              new_numbers[right.start] - 1))
    matches = {old_numbers[first]: new_numbers[second] for first, second in pairs}
    # A line that moved, say into a loop, is one line whose cost changed.
    removed = {old_lines[number]: number for edit in edits if not edit.new for number in edit.old}
    for number in (number for edit in edits if not edit.old for number in edit.new):
        if len(new_lines[number]) > 2 and new_lines[number] in removed:
            matches[removed.pop(new_lines[number])] = number
    return Alignment(matches, sorted(edits, key=lambda edit: (edit.follows, edit.new)))


def renamings(edits: Sequence[tuple[Sequence[str], Sequence[str], Edit]]) -> dict[str, str]:
    """The declared names that have given way to new ones. Each edit comes with its two texts."""
    def text(side: int) -> str:
        files = {tuple(each[1] if side else each[0]) for each in edits}
        return _COMMENT.sub(" ", "\n".join(itertools.chain.from_iterable(files)))

    def declared_only(own: str, other: str) -> set[str]:
        return {"".join(found) for found in _DECLARED.findall(own)} - {*_WORD.findall(other)}

    old, new = text(0), text(1)
    gone, come = declared_only(old, new), declared_only(new, old)
    names: dict[str, str] = {}
    for before, after, edit in edits:
        if edit.kind == "edited":
            first = [word for word in _WORD.findall(before[edit.old[0] - 1]) if word in gone]
            second = [word for word in _WORD.findall(after[edit.new[0] - 1]) if word in come]
            if len(first) == len(second):
                names.update(zip(first, second))
    return names


def renamed(lines: Iterable[str], names: Mapping[str, str]) -> list[str]:
    return [_WORD.sub(lambda word: names.get(word[0], word[0]), line) if names else line
            for line in lines]


def pair_texts(before: Mapping[str, list[str]], after: Mapping[str, list[str]]) -> dict[str, str]:
    """As `pair_files`, and a file that was renamed pairs with the one that has most of its text."""
    def words(lines: list[str]) -> Code:
        return tuple(map(" ".join, _code_lines(lines).values()))

    pairs = pair_files(list(before), list(after))
    left = {path: words(lines) for path, lines in before.items() if path not in pairs}
    right = {path: words(lines) for path, lines in after.items() if path not in pairs.values()}
    for score, old, new in sorted(((_similarity(left[old], right[new]), old, new) for old in left
                                   for new in right if left[old] and right[new]), reverse=True):
        if score >= _SIMILAR and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def pair_files(before: Sequence[str], after: Sequence[str]) -> dict[str, str]:
    """From the paths of one run to those of another, whose folders may differ. The first of each
    is the program's own file. The others pair by the longest ending that they share."""
    def shared_ending(pair: tuple[str, str]) -> int:
        old, new = (path.split("/")[::-1] for path in pair)
        return sum(1 for _ in itertools.takewhile(lambda both: both[0] == both[1], zip(old, new)))

    pairs = dict(zip(before[:1], after[:1]))
    for old, new in sorted(filter(shared_ending, itertools.product(before, after)),
                           key=shared_ending, reverse=True):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs
