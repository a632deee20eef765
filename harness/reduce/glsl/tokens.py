"""GLSL as a list of tokens, which is what the reducer edits, and its layout as text.

A token that ends in a newline is a whole line that is not GLSL proper: a directive, a section's
header, or a line of [require]. So one list holds all the stages of a program.
"""
from __future__ import annotations

import re
from typing import Iterable, Sequence

Tokens = Sequence[str]
Splice = tuple[int, int, Tokens]  # The tokens from `start` up to `end` give way to others.
Edit = Sequence[Splice]

COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
TOKEN = re.compile(rf"""{COMMENT}|(
    \#(?:{COMMENT}|[^\n])* | "[^"\n]*" | 0[xX]\w+ | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w* | \w+ |
    <<=? | >>=? | \+\+ | -- | && | \|\| | \^\^ | [-+*/%&|^=!<>]= | \S)""", re.VERBOSE)
SPACED_KEYWORDS = {"if", "for", "while", "switch", "return", "case", "else"}
SIGNS = {"+", "-", "!", "~", "++", "--"}
INDENT = "    "


def is_line(token: str) -> bool:
    return token[-1:] == "\n"


def is_header(token: str) -> bool:
    return is_line(token) and token.startswith(("[", "#pragma stage "))


def is_name(token: str) -> bool:
    return token.isidentifier()


def split(text: str) -> list[str]:
    """Comments are dropped."""
    return [" ".join(re.sub(COMMENT, " ", token).split()) + "\n" if token[0] == "#" else token
            for token in TOKEN.findall(text.replace("\\\n", "")) if token]


def apply(tokens: Tokens, edits: Iterable[Edit]) -> list[str]:
    """A splice that starts inside another is left out. One that is given twice is made once."""
    splices = dict.fromkeys((start, end, tuple(new)) for edit in edits for start, end, new in edit)
    result: list[str] = []
    done = 0
    for start, end, new in sorted(splices, key=lambda at: (at[0], at[0] < at[1], -at[1])):
        if start >= done:
            result += tokens[done:start]
            result += new
            done = end
    result += tokens[done:]
    return result


def ends_operand(token: str) -> bool:
    return token in (")", "]") or (token[-1].isalnum() or token[-1] in "_.") \
        and token not in SPACED_KEYWORDS


def join_line(tokens: Tokens) -> str:
    text, before, after_operand, is_glued = [], "", False, True
    for token in tokens:
        is_suffix = after_operand and token in ("(", "[", "++", "--")
        is_label_end = token == ":" and tokens[0] in ("case", "default")
        if is_glued and before in SIGNS and token[0] == before[0] or not (
                is_glued or is_suffix or is_label_end or token in (")", "]", ",", ";", ".")):
            text.append(" ")
        text.append(token)
        is_glued = token in ("(", "[", ".") or token in SIGNS and not after_operand
        after_operand = ends_operand(token) or is_suffix and token in SIGNS
        before = token
    return "".join(text)


def lay_out(tokens: Tokens) -> str:
    """One statement or declaration to a line, indented by its depth."""
    lines: list[str] = []
    line: list[str] = []
    braces: list[str] = []  # What each open brace began: "block", "do", "members" or "list".
    depth = parentheses = 0

    def end_line() -> None:
        if line:
            lines.append(INDENT * depth + join_line(line) + "\n")
            line.clear()

    for at, token in enumerate(tokens):
        if token[-1] == "\n":
            end_line()
            lines.append(token)
        elif token == "{":
            before = line[-1] if line else ")"
            braces.append("list" if before == "=" or braces[-1:] == ["list"] else
                          "do" if before == "do" else
                          "members" if is_name(before) and before != "else" else "block")
            line.append(token)
            if braces[-1] != "list":
                end_line()
                depth += 1
        elif token == "}" and braces and (kind := braces.pop()) != "list":
            end_line()
            depth -= 1
            line.append(token)
            if kind == "block" and "else" not in tokens[at + 1:at + 2]:
                end_line()
        else:
            line.append(token)
            parentheses += (token == "(") - (token == ")")
            if token == ";" and parentheses <= 0 or token == ":" and line[0] in ("case", "default"):
                end_line()
    end_line()
    return "".join(lines)
