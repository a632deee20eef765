"""Reduces text by its lines and words. It serves for genc's IR, and for a shader whose fault goes
when it is preprocessed or laid out anew."""
from __future__ import annotations

import re
from typing import Sequence

from harness.reduce.oracle.search import Candidate, Shrinker

Span = tuple[int, int]
LINE = re.compile(rb"^(?!\s*(#\s*version|\[require\]|GLSL )).*\n?", re.MULTILINE)
WORD = re.compile(rb"[ \t]*(\w+|[^\w\s])")
OPENING = rb"\{|^[ \t]*#[ \t]*if|/\*"
CLOSING = rb"\}|^[ \t]*#[ \t]*endif|\*/"
MOST_BYTES_BY_WORD = 4096


def candidate_of(data: bytes) -> Candidate[None]:
    return Candidate(None, data, (len(data),))


def groups(data: bytes) -> list[Span]:
    """The lines from each opening brace, #if or comment to its end, the longest first."""
    starts: list[int] = []
    found = []
    for match in re.finditer(b"(%s)|%s" % (OPENING, CLOSING), data, re.MULTILINE):
        if match[1]:
            starts.append(data.rfind(b"\n", 0, match.start()) + 1)
        elif starts:
            found.append((starts.pop(), data.find(b"\n", match.end()) + 1 or len(data)))
    return sorted(found, key=lambda span: span[0] - span[1])


class TextReducer(Shrinker[None]):
    def without(self, spans: Sequence[Span]) -> Candidate[None]:
        data, kept, done = self.best.data, [], 0
        for start, end in sorted(spans):
            kept.append(data[done:start])
            done = end
        return candidate_of(b"".join(kept) + data[done:])

    def matches(self, pattern: re.Pattern[bytes]) -> list[Span]:
        """The last first, as what is used comes before its uses."""
        return [match.span() for match in pattern.finditer(self.best.data) if match[0]][::-1]

    def shrink_lines(self) -> None:
        self.bisect("lines", lambda: self.matches(LINE), self.without)
        self.bisect("groups of lines", lambda: groups(self.best.data), self.without, largest=1)

    def shrink_words(self) -> None:
        if len(self.best.data) <= MOST_BYTES_BY_WORD:
            self.bisect("words", lambda: self.matches(WORD), self.without)

    def run(self) -> None:
        self.settle(lambda: self.settle(self.shrink_lines), self.shrink_words)
