"""Spells numbers as shader-db's report.py does, except where that would hide a change."""
from __future__ import annotations

import math

from reports.change import Totals, relative_change
from reports.model import Number


def format_number(value: Number, digits: int = 2) -> str:
    return str(int(value)) if value == int(value) else f"{value:.{digits}f}"


def format_percent(fraction: float, sign: str = "%") -> str:
    if math.isinf(fraction):
        return "from zero"
    if 0 < abs(fraction) < 0.0001:
        return f"{'-' if fraction < 0 else ''}<.01{sign}"
    return f"{fraction * 100 + 0.0:.2f}{sign}"


def format_pair(before: Number, after: Number) -> str:
    """With as many decimals as it takes to tell the two apart."""
    if isinstance(before, int) and isinstance(after, int):
        return f"{before} -> {after}"
    digits = 2
    while before != after and digits < 12 and round(before, digits) == round(after, digits):
        digits += 1
    return f"{format_number(before, digits)} -> {format_number(after, digits)}"


def format_change(before: Number, after: Number) -> str:
    """report.py's form, which has no percentage when either end is zero."""
    if before and after:
        return f"{format_pair(before, after)} ({format_percent(relative_change(before, after))})"
    return format_pair(before, after)


def format_shader_change(before: Number, after: Number) -> str:
    return format_change(before, after) + ("" if before else " (from zero)")


def format_shader_changes(before: list[Number], after: list[Number]) -> list[str]:
    """The same for a whole list. For speed, ordinary changes are formatted inline."""
    texts = {(was, now): "%d -> %d (%.2f%%)" % (was, now, (now / was - 1) * 100)
             if type(was) is type(now) is int and was > 0 < now and abs(now - was) * 5000 > was
             else format_shader_change(was, now) for was, now in set(zip(before, after))}
    return list(map(texts.__getitem__, zip(before, after)))


def format_share(totals: Totals, sign: str = "%") -> str:
    return format_percent(relative_change(totals.before, totals.after), sign)


def format_totals(totals: Totals) -> str:
    return f"{format_pair(totals.before, totals.after)} ({format_share(totals)})"
