"""Says whether a candidate shows the fault, and what flaws it has that a result should not.

A flaw is undefined behaviour or invalid code, as `genc --audit` finds them, or a failure that
remains without the culprit. The search lets flaws vanish and never lets one appear.
"""
from __future__ import annotations

import dataclasses
import os
import pathlib
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Callable, Sequence

from harness.reduce.oracle.compiler import Compiler, Outcome
from harness.reduce.oracle.fault import Fault, faults_of, generalised
from harness.workers.client import Command
from reports.model import ReportError

# As compiler/check/reduce/audit.c words them.
NOT_STANDARD = "it is not standard GLSL"
MAY_PASS_BOUNDS = "some inputs take an index out of range"
MAY_BE_UNSET = "a value is unset on some path"  # Perhaps on none that can be taken.

CANNOT_READ = "genc cannot read it"
STILL_FAILS = "it also fails without the culprit"
NOT_SHOWN_RIGHT = "without the culprit, it is not shown to be right"
SEEN_BY_CHANCE = frozenset({"it uses a value that nothing wrote", "an index is out of range",
                            "some inputs make a loop endless", MAY_PASS_BOUNDS, NOT_SHOWN_RIGHT})
FIRST_BACK_END_PASS = "select"


@dataclass(frozen=True)
class Setup:
    tested: Command
    baseline: Command | None  # The other side of --without, --try-rule or --against.
    auditor: Command
    is_genc: bool
    measure: str
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Question:
    """What is asked of each candidate."""
    file_name: str
    suffix: str  # Of the program, within the file.
    settings: tuple[str, ...]
    seconds: float
    fault: Fault
    controls: tuple[str, ...] = ()  # Without one of these the fault must go. "" is the baseline.


@dataclass(frozen=True)
class Judgement:
    description: str  # Of the fault.
    flaws: frozenset[str]
    cure: str | None  # The control under which it is right.


class Judge:
    """A folder for candidates, and a worker of each compiler that has been needed."""

    def __init__(self, setup: Setup, scratch: str, poll: Callable[[], None]) -> None:
        self.setup, self.poll = setup, poll
        self.folder = pathlib.Path(tempfile.mkdtemp(dir=scratch))
        self.compilers: dict[tuple[str | None, ...], Compiler] = {}

    def compiler(self, command: Command) -> Compiler:
        return self.compilers.setdefault((command.folder, *command.words),
                                         Compiler(command, self.setup.megabytes, self.poll))

    def close(self) -> None:
        for compiler in self.compilers.values():
            compiler.close()

    def write(self, file_name: str, data: bytes) -> str:
        (self.folder / file_name).write_bytes(data)
        return os.fspath(self.folder / file_name)

    def compile(self, command: Command, question: Question) -> Outcome:
        return self.compiler(command).compile(os.fspath(self.folder / question.file_name),
                                              question.settings, question.suffix, question.seconds)

    def faults(self, question: Question) -> list[tuple[Fault, str]]:
        setup = self.setup
        outcome = self.compile(setup.tested, question)
        compares = outcome.shaders and question.fault.is_regression
        baseline = self.compile(setup.baseline, question) if setup.baseline and compares else None
        return faults_of(outcome, baseline, setup.measure)

    def control_command(self, name: str) -> Command:
        tested = self.setup.tested
        if not name and self.setup.baseline:
            return self.setup.baseline
        return dataclasses.replace(tested, words=[*tested.words, "--skip", name])

    def flaws_without(self, control: str, question: Question) -> frozenset[str]:
        outcome = self.compile(self.control_command(control), question)
        verdicts = {shader.verdict for shader in outcome.shaders}
        if outcome.status != "compiled" or "wrong" in verdicts:
            return frozenset((STILL_FAILS, NOT_SHOWN_RIGHT))
        return frozenset((NOT_SHOWN_RIGHT,) if "unchecked" in verdicts else ())

    def audit(self, question: Question) -> frozenset[str]:
        if question.file_name.endswith(".ir"):
            return frozenset()
        outcome = self.compile(self.setup.auditor, question)
        flaws = {flaw for shader in outcome.shaders for flaw in shader.labels}
        if outcome.status != "compiled":
            flaws.add(f"{CANNOT_READ} ({generalised(outcome.message) or outcome.status})")
        return frozenset(flaws)

    def judge(self, question: Question, data: bytes) -> Judgement | None:
        """None unless it shows the fault."""
        self.write(question.file_name, data)
        description = next((words for fault, words in self.faults(question)
                            if fault == question.fault), None)
        if description is None:
            return None
        cure, least = None, frozenset((STILL_FAILS, NOT_SHOWN_RIGHT) if question.controls else ())
        for control in question.controls:
            least &= self.flaws_without(control, question)
            if not least:
                cure = control
                break
        return Judgement(description, least | self.audit(question), cure)

    def cures(self, control: str, question: Question, data: bytes) -> bool:
        """False too for a pass that cannot be skipped."""
        self.write(question.file_name, data)
        try:
            return STILL_FAILS not in self.flaws_without(control, question)
        except ReportError:
            return False
        finally:
            self.compiler(self.control_command(control)).close()

    def can_skip(self, name: str) -> bool:
        compiler = self.compiler(self.control_command(name))
        try:
            compiler.start()
        except ReportError:
            compiler.close()
        return compiler.client is not None


def suspects(setup: Setup, fault: Fault) -> Sequence[str]:
    """The passes to leave out in turn, where neither the checker nor an assertion tells one fault
    from another. The last come first, as an earlier one may only set the scene."""
    is_silent_crash = fault.kind == "crashed" and ": " not in fault.signature
    if not setup.is_genc or not (fault.is_in_back_end or is_silent_crash):
        return []
    listing = subprocess.run([setup.tested.words[0], "--list"], capture_output=True, text=True)
    names = [line.split()[1][:-1] for line in listing.stdout.splitlines() if line[:5] == "pass "]
    if fault.is_in_back_end and FIRST_BACK_END_PASS in names:
        names = names[names.index(FIRST_BACK_END_PASS):]
    return list(dict.fromkeys(reversed(names)))
