"""The ways in which a program can fail, and what makes two failures the same."""
from __future__ import annotations

import re
from dataclasses import dataclass

from harness.reduce.oracle.compiler import THE_FILE, Outcome, Shader
from reports.measures import SYNONYMS, describe, measure_key
from reports.model import ReportError

CULPRIT = re.compile(r"^first wrong after: the (rule|pass) (\S+)", re.MULTILINE)
# What a compiler prints as it dies. Other lines of its last words depend on the input.
ASSERTION = re.compile(r"\S+:\d+: .*Assertion .*|(?<=SUMMARY: ).*|\S+:\d+:\d+: runtime error:")
# Positions in the input, ids, addresses and sizes all change as the input shrinks.
POSITION = re.compile(rf"^.*?({THE_FILE}|\.\w+)(:[\w=]+)*:\s*|^(ERROR: )?\d+:\d+(\(\d+\))?: ")
NUMBER = re.compile(r"\b(0x[0-9a-fA-F]+|[0-9a-f]{16}|\d+)\b(\[%\w+\])?|%\w+")


@dataclass(frozen=True)
class Fault:
    """Two programs fail in the same way if their faults are equal."""
    kind: str  # "wrong", "crashed", "timed out", "refused", "hurt" or "lost".
    shader: str = ""  # The stage of a wrong result; with its variant, of one that is hurt or lost.
    signature: str = ""  # What is left of the message without its particulars; or the measure.
    culprit: tuple[str, ...] = ()  # "rule" or "pass", and its name.

    @property
    def is_regression(self) -> bool:
        return self.kind in ("hurt", "lost")

    @property
    def is_in_back_end(self) -> bool:
        return self.signature.startswith("the back end")


def generalised(message: str) -> str:
    lines = [NUMBER.sub("N", POSITION.sub("", line)) for line in message.splitlines()]
    return next((line for line in lines if "error" in line.lower()), lines[0] if lines else "")


def crash_signature(message: str) -> str:
    """The signal or the status, then the failed assertion or else the last thing said."""
    ending, _, words = message.partition(": ")
    assertion = ASSERTION.search(words)
    if assertion:
        return f"{ending}: {assertion[0]}"
    return f"{ending}: {generalised(words.splitlines()[-1])}" if words else ending


def wrong_result(shader: Shader) -> Fault:
    heading, *rest = shader.detail.splitlines() or [""]
    signature = NUMBER.sub("N", re.sub(r" in trial \d+.*", "", heading))
    if rest and heading.endswith("illegal code"):
        # The rule that is broken stands between the instruction's number and its text.
        rule = re.sub(r"^instruction \d+: ", "", rest[0]).partition(": ")[0]
        signature += ": " + NUMBER.sub("N", rule)
    culprit = CULPRIT.search(shader.detail)
    return Fault("wrong", shader.stage, signature, culprit.groups() if culprit else ())


def value_of(shader: Shader, measure: str) -> float | None:
    key = measure_key(measure)
    return next((value for name, value in shader.measures.items()
                 if measure_key(name) in (key, SYNONYMS.get(key))), None)


def regressions(before: Outcome, after: Outcome, measure: str) -> list[tuple[Fault, str]]:
    later = {shader.name: shader for shader in after.shaders}
    hurt, lost = [], []
    for old in before.shaders:
        new = later.get(old.name)
        if not new:
            lost.append((Fault("lost", old.name), f"{old.name} is LOST"))
            continue
        was, now = value_of(old, measure), value_of(new, measure)
        direction = describe(measure, set(map(measure_key, new.measures))).direction
        if was is not None and now is not None and (
                now < was if direction == "higher" else now > was):
            hurt.append((Fault("hurt", old.name, measure),
                         f"{old.name} is HURT: {measure} {was:g} -> {now:g}"))
    return hurt + lost


def check_measure(outcome: Outcome, measure: str) -> None:
    if outcome.shaders and all(value_of(shader, measure) is None for shader in outcome.shaders):
        raise ReportError(f"there is no measure '{measure}'; there are "
                          + ", ".join(outcome.shaders[0].measures))


def faults_of(outcome: Outcome, baseline: Outcome | None, measure: str) -> list[tuple[Fault, str]]:
    """All that is the matter with a program, the gravest first, each with words for the user."""
    if outcome.status == "timed out":
        return [(Fault("timed out"), "it times out")]
    if outcome.status == "crashed":
        return [(Fault("crashed", signature=crash_signature(outcome.message)),
                 f"it crashes: {outcome.message}")]
    if outcome.status == "refused":
        return [(Fault("refused", signature=generalised(outcome.message)),
                 f"it is refused: {outcome.message}")]
    found = [(wrong_result(shader), f"{shader.name} is WRONG: {shader.detail}")
             for shader in outcome.shaders if shader.verdict == "wrong"]
    return found + (regressions(baseline, outcome, measure) if baseline else [])
