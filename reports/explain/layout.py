"""Fits what `explain` says on a screen. Only source text is cut: names must stay whole."""
from __future__ import annotations

import textwrap
from typing import Callable, Sequence

COLUMNS = 100
_LINES = 23
MOST_ROWS, _LEAST_ROWS = 10, 3
_LEAST_TEXT = 48


def plain(text: str, columns: int) -> str:
    """One line, with nothing in it that a terminal would obey."""
    shown = "".join(each if each.isprintable() else "?" for each in " ".join(text.split()))
    return shown if len(shown) <= columns else shown[:columns - 3] + "..."


def with_text(start: str, text: str) -> str:
    return (start + plain(text, max(COLUMNS - len(start), _LEAST_TEXT))).rstrip()


def sentence(text: str) -> list[str]:
    return textwrap.wrap(text, COLUMNS, subsequent_indent="  ", break_long_words=False,
                         break_on_hyphens=False)


def listed(title: str, items: Sequence[str]) -> str:
    """As many of the items as fit on a line."""
    def line(count: int) -> str:
        more = f", and {len(items) - count} more" if items[count:] else ""
        return f"{title}: {', '.join(items[:count])}{more}"

    counts = range(min(len(items), COLUMNS // 4), 1, -1)
    return line(next((count for count in counts if len(line(count)) <= COLUMNS), 1))


def fitted(lines_with: Callable[[int], list[str]], rows: int | None) -> list[str]:
    """The text with that many rows in its table, or else with as many as a screen has room for."""
    if rows is not None:
        return lines_with(rows)
    for count in range(MOST_ROWS, _LEAST_ROWS, -1):
        if len(text := lines_with(count)) <= _LINES:
            return text
    return lines_with(_LEAST_ROWS)


def table(rows: Sequence[Sequence[str]], numbers: int) -> list[str]:
    """Each row has that many numbers, then names, and last some source text."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [with_text("  " + "".join(
        (cell.rjust(width) if at < numbers else cell.ljust(width)) + "  "
        for at, (cell, width) in enumerate(zip(row[:-1], widths)) if width), row[-1])
        for row in rows]
