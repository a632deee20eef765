"""Counts the opcodes of a listing, whichever compiler printed it.

An opcode is counted without what only modifies it, such as a condition, saturation or an encoding.
"""
from __future__ import annotations

import re
from collections import Counter
from typing import Iterable, Mapping, Sequence

# Ours and Mesa's for Intel: `(f0.0) math.inv.sat (8) ...`, `(+f0.0) math inv(8) ...`.
_INTEL = re.compile(r"\s*(?:\([^()]*\)\s*)?([a-z][\w.]*(?: [a-z][\w.]*)?)"
                    r" ?\([0-9]+(?:\|M[0-9]+)?\)")
# AMD's opcodes begin with their unit. Two that are issued together share a line, around `::`.
_AMD = re.compile(r"(?:^|::)\s*((?:[sv]|ds|buffer|tbuffer|image|global|flat|scratch|lds)_\w+?|exp)"
                  r"(?:_e32|_e64|_sdwa|_dpp)?(?=\s|$)")
# Any other: an address or encoding, flags or a predicate, perhaps results and `=`, then the opcode.
_OTHER = re.compile(r"\s*(?::[0-9:]+\[\w+\]|[0-9a-f]+: +[0-9a-f]+ |/\*\w+\*/)?\s*"
                    r"(?:\(\w+\)\s*|@!?\w+ +)*(?:[^=;:]+ = )?([A-Za-z][\w.]*)"
                    r"(?![\w.]|.*(?::\s|[:{]$))")
_COMMENT = re.compile(r"\s*(?://|;).*|\s+$")
_IR = re.compile(r"\s*(?:%\S+ = )?([a-z]\w*)")
_IR_HEADINGS = ("shader", "variable")


def intel_opcode(line: str) -> str | None:
    found = _INTEL.match(line)
    if not found:
        return None
    name, *modifiers = re.split("[. ]", found[1])
    functions = [each for each in modifiers if each != "sat"]
    return f"{name}.{functions[0]}" if name in ("math", "sync") and functions else name


def machine_opcodes(lines: Sequence[str]) -> Counter[str]:
    """Headings, labels, comments and the further lines of an instruction are passed over."""
    lines = [_COMMENT.sub("", line) for line in lines]
    intel = Counter(filter(None, map(intel_opcode, lines)))
    amd = Counter(name for line in lines for name in _AMD.findall(line))
    other = Counter(found[1].partition(".")[0].lower()
                    for found in map(_OTHER.match, lines) if found)
    # A line of one syntax may pass for another's, as `s_waitcnt vmcnt(0)` does for Intel's.
    known = max(amd, intel, key=Counter.total)
    return known if known.total() > other.total() // 4 else other


def ir_opcodes(lines: Iterable[str]) -> Counter[str]:
    """Of genc's IR."""
    return Counter(found[1] for found in map(_IR.match, lines)
                   if found and found[1] not in _IR_HEADINGS)


def changed_counts(before: Mapping[str, int], after: Mapping[str, int]) -> list[str]:
    """The names whose counts differ, largest difference first."""
    change = {name: after.get(name, 0) - before.get(name, 0) for name in {*before, *after}}
    return sorted(filter(change.get, change), key=lambda name: (-abs(change[name]), name))
