"""Finds the program of the input that fails, and how."""
from __future__ import annotations

import functools
import os
import time
from dataclasses import dataclass
from typing import Callable, Iterable, Iterator

from harness.reduce.forms import Form, file_forms, pipeline_forms
from harness.reduce.job import Entry, Job
from harness.reduce.oracle.compiler import Outcome
from harness.reduce.oracle.fault import Fault, check_measure, faults_of
from harness.reduce.oracle.judge import Judge
from harness.reduce.oracle.panel import Panel
from harness.reduce.spirv.archive import Archive, Key
from reports.model import ReportError
from reports.suffixes import ARCHIVE


@dataclass(frozen=True)
class Finding:
    name: str
    suffix: str
    fault: Fault
    description: str
    seconds: float  # That it took to show.
    forms: Callable[[], Iterable[Form]]


class Finder:
    def __init__(self, job: Job, panel: Panel) -> None:
        self.job, self.panel = job, panel
        self.outcomes: list[Outcome] = []  # Of the programs that do not fail.
        self.archive = Archive(job.path) if job.path.suffix.lower() == ARCHIVE else None

    def is_wanted(self, fault: Fault, description: str) -> bool:
        """The description of one shader's fault begins with that shader."""
        wanted = self.job.shader
        return not wanted or not fault.shader or description.startswith(f"{wanted} ")

    def examine(self, judge: Judge, subject: tuple[Entry, Key | None]) -> Finding | None:
        (entry, key), job, setup = subject, self.job, judge.setup
        path, wanted = os.fspath(job.path), job.suffix
        if self.archive and key:
            pipeline, wanted = self.archive.extract(key), f":{key[1]:016x}"
            path = judge.write("pipeline.foz", pipeline.encode())
        started = time.monotonic()
        outcomes = judge.compiler(setup.tested).compile_all(path, entry.settings, setup.seconds)
        seconds = time.monotonic() - started
        baselines = {each.suffix: each for each in judge.compiler(setup.baseline).compile_all(
            path, entry.settings, setup.seconds)} if setup.baseline and any(
            each.shaders for each in outcomes) else {}
        for outcome in outcomes:
            if wanted and outcome.suffix != wanted and (outcome.suffix or outcome.shaders
                                                        and not key):
                continue
            if setup.baseline:
                check_measure(outcome, setup.measure)
            self.outcomes.append(outcome)
            suffix = outcome.suffix or wanted
            for fault, words in faults_of(outcome, baselines.get(outcome.suffix), setup.measure):
                if self.is_wanted(fault, words):
                    forms = (functools.partial(pipeline_forms, pipeline, entry.settings) if key else
                             functools.partial(file_forms, job.path, entry.settings, suffix,
                                               job.genc))
                    return Finding(entry.name + suffix, suffix, fault, words, seconds, forms)
        return None

    def subjects(self) -> Iterator[tuple[Entry, Key | None]]:
        keys: list[Key | None] = [None]
        if self.archive:
            keys = [key for key in self.archive.pipelines
                    if self.job.suffix.lower() in ("", f":{key[1]:016x}")]
        return ((entry, key) for entry in self.job.entries for key in keys)

    def find(self) -> Finding | None:
        found = self.panel.first(self.subjects(), self.examine)
        return found[1] if found else None

    def explain_no_fault(self) -> ReportError:
        job, setup = self.job, self.panel.setup
        name = (job.entries[0].name if len(job.entries) == 1 else job.name) + job.suffix
        shaders = [shader for outcome in self.outcomes for shader in outcome.shaders]
        if not self.outcomes:
            return ReportError(f"there is no program {name}" if job.suffix else
                               f"{name} holds no program that can be read")
        if job.shader and not any(f"{each.name} ".startswith(f"{job.shader} ") for each in shaders):
            return ReportError(f"{name} has no shader {job.shader}; it has "
                               + ", ".join(dict.fromkeys(each.name for each in shaders)))
        facts = ["it compiles"]
        if job.is_checked:
            unchecked = sum(each.verdict != "right" for each in shaders)
            doubt = f" (it could not judge {unchecked} of {len(shaders)} shaders)"
            facts.append("--check finds nothing wrong" + (doubt if unchecked else ""))
        if setup.baseline:
            facts.append(f"it is no worse in {setup.measure} than {job.baseline_name}")
        advice = ("; add --check to look for a wrong result"
                  if setup.is_genc and not job.is_checked else "")
        return ReportError(f"{f'{name} {job.shader}'.strip()} does not fail, so there is nothing "
                           f"to reduce: {', and '.join(facts)}{advice}")
