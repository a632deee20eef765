"""Reduces one input: finds its fault, picks the form to start from, searches, and reports."""
from __future__ import annotations

import dataclasses
import io
import itertools
import pathlib
import re
import shlex
import signal
import sys
import tempfile
from typing import Sequence

from harness.reduce.finding import Finder, Finding
from harness.reduce.forms import Form
from harness.reduce.job import Job, read_job
from harness.reduce.oracle.compiler import THE_FILE
from harness.reduce.oracle.judge import (CANNOT_READ, MAY_BE_UNSET, NOT_SHOWN_RIGHT, NOT_STANDARD,
                                         STILL_FAILS, Question, suspects)
from harness.reduce.oracle.panel import Interrupted, Panel
from harness.reduce.oracle.progress import Progress
from harness.reduce.oracle.search import Search, describe_size
from reports.model import ReportError
from reports.suffixes import ARCHIVE

EXIT_NOT_CONFIRMED, EXIT_CANNOT = 1, 2
# A time-out is looked for with this limit at first, since each try that shows it takes as long.
FIRST_TIME_LIMIT = 1.0
# Otherwise, a try that takes this much longer than the input did has gone astray.
SLOWEST_TRY_FACTOR, SLOWEST_TRY_SECONDS = 20, 10.0
TRIAL_INPUTS = re.compile(r"\n(inputs|uniforms|textures and buffers): .*")


class Reduction:
    def __init__(self, job: Job, scratch: str) -> None:
        self.job, self.progress = job, Progress()
        self.panel = Panel(job.setups[0], job.jobs, scratch, self.progress.draw)
        self.search: Search | None = None
        self.first_size, self.first_flaws = "", frozenset[str]()

    def find(self) -> Finding:
        """On the first GPU where there is a fault."""
        for gpu, setup in itertools.zip_longest(self.job.gpus, self.job.setups):
            self.panel.restart()
            self.panel.setup = setup
            finder = Finder(self.job, self.panel)
            if found := finder.find():
                self.say_fault(found.name + (f" on {gpu}" if gpu else ""), self.job.name,
                               TRIAL_INPUTS.sub("", found.description))
                return found
        raise finder.explain_no_fault()

    def say_fault(self, name: str, file: str, description: str) -> None:
        self.progress.say(f"{name}: "
                          + description.replace(THE_FILE, file).replace(self.job.copy, ""))

    def controls(self, question: Question, data: bytes) -> tuple[str, ...]:
        """What the fault goes without: the checker's culprit, else the other side, else passes."""
        fault, panel = question.fault, self.panel
        if fault.is_regression:
            return ()
        culprit = fault.culprit[1:]
        if culprit and panel.setup.is_genc and panel.ask(lambda judge: judge.can_skip(*culprit)):
            return culprit
        self.progress.step = "looking for the faulty pass"
        for names in [""] * bool(panel.setup.baseline), suspects(panel.setup, fault):
            if cures := panel.select(names, lambda judge, name: judge.cures(name, question, data)):
                return tuple(cures)
        return ()

    def claim_path(self, stem: str, ending: str) -> pathlib.Path:
        """A name that no file has, so that neither the input nor an earlier result is lost."""
        self.job.folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = self.job.folder / f"{stem}{f'-{number}' if number > 1 else ''}{ending}"
            try:
                path.touch(exist_ok=False)
                return path
            except FileExistsError:
                pass
        raise AssertionError

    def begin(self, finding: Finding) -> tuple[Search, Form]:
        limit, stem = self.panel.setup.seconds, self.job.path.name.partition(".")[0] + "-reduced"
        seconds = min(limit, FIRST_TIME_LIMIT if finding.fault.kind == "timed out" else
                      max(SLOWEST_TRY_SECONDS, SLOWEST_TRY_FACTOR * finding.seconds))
        for form in finding.forms():
            question = Question(stem + form.ending, finding.suffix, form.settings, seconds,
                                finding.fault)
            if not self.panel.ask(lambda judge: judge.judge(question, form.data)):
                continue
            question = dataclasses.replace(question, controls=self.controls(question, form.data))
            if judgement := self.panel.ask(lambda judge: judge.judge(question, form.data)):
                path = self.claim_path(stem, form.ending)
                return Search(self.panel, self.progress, question, form.data, judgement, path), form
        raise ReportError(f"a copy of {finding.name} does not fail in the same way, so it cannot "
                          "be reduced: the fault comes and goes, or depends on the file's place")

    def is_confirmed(self, search: Search) -> bool:
        """By workers that have compiled nothing else, and with the user's own time limit."""
        self.progress.step = "confirming"
        self.panel.restart()
        question = dataclasses.replace(search.question, seconds=self.panel.setup.seconds)
        return bool(self.panel.ask(lambda judge: judge.judge(question, search.data)))

    def run(self) -> bool:
        finding = self.find()
        search, form = self.begin(finding)
        self.search, first_judgement = search, search.judgement
        self.first_flaws = search.flaws
        self.first_size = describe_size(form.data if form.ending == ARCHIVE
                                        else self.job.path.read_bytes())
        self.progress.step = "reducing"
        self.progress.draw(at_once=True)
        while True:
            form.reduce(search)
            if self.is_confirmed(search):
                return True
            # What was taken for a time-out was merely slow. Begin again, with more patience.
            search.keep(form.data, first_judgement)
            seconds = min(4 * search.question.seconds, self.panel.setup.seconds)
            if finding.fault.kind != "timed out" or seconds == search.question.seconds:
                return False
            search.question = dataclasses.replace(search.question, seconds=seconds)

    def report(self, search: Search, opening: str) -> None:
        say, judgement, question = self.progress.say, search.judgement, search.question
        say(f"\n{opening} from {self.first_size} to {describe_size(search.data)}, in "
            f"{self.progress.tries:,} tries and {self.progress.seconds:.0f} s")
        self.say_fault(search.path.name, search.path.name, judgement.description)
        if judgement.cure is not None:
            kind = question.fault.culprit[0] if question.fault.culprit else "pass"
            where = (f"without the {kind} {judgement.cure}" if judgement.cure
                     else self.job.baseline_name)
            say(f"it {'is right' if self.job.is_checked else 'compiles'} {where}")
        implied = {NOT_SHOWN_RIGHT} if STILL_FAILS in search.flaws else set()
        for flaw in sorted(search.flaws - implied - {MAY_BE_UNSET}):
            if question.fault.kind == "refused" and flaw.startswith((CANNOT_READ, NOT_STANDARD)):
                continue
            say(f"note: {'as with the input, ' * (flaw in self.first_flaws)}{flaw}")
        if question.settings:
            needed = shlex.join(word.replace(self.job.copy, "") for word in question.settings)
            say(f"note: it needs {needed}")
        if self.panel.signal and question.fault.kind == "timed out":
            say(f"note: it has only been seen to take over {question.seconds:g} s")
        say(str(search.path))


def reduce(job: Job, scratch: str) -> int:
    """Returns the exit status, or minus the signal that ended it."""
    reduction = Reduction(job, scratch)
    panel = reduction.panel
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: setattr(panel, "signal", caught))
    try:
        if not reduction.run() and reduction.search:
            reduction.report(reduction.search, "the fault comes and goes, so it is not reduced:")
            return EXIT_NOT_CONFIRMED
        assert reduction.search
        reduction.report(reduction.search, "reduced")
        return 0
    except Interrupted:
        if reduction.search:
            reduction.report(reduction.search, "interrupted; so far reduced")
        return -panel.signal
    finally:
        panel.signal = panel.signal or signal.SIGTERM
        panel.restart()


def main(arguments: Sequence[str]) -> int:
    try:
        with tempfile.TemporaryDirectory(prefix="shaderstat-reduce-") as scratch:
            status = reduce(read_job(arguments), scratch)
    except (ReportError, OSError) as error:
        cause = (f"{error.filename}: {error.strerror}"
                 if isinstance(error, OSError) and error.filename else error)
        print(f"shaderstat: {cause}", file=sys.stderr)
        return EXIT_CANNOT
    if status < 0:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    sys.exit(main(sys.argv[1:]))
