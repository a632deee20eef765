#!/usr/bin/env python3
"""Fuzzes the log and CSV readers, and all that is done with what they read.

Debian has no libFuzzer for Python, so this traces the readers itself and keeps each input that
takes a new step from one line to another. Only a ReportError may stop an input, and what was read
must survive export. A finding is written to ./logs-finding.
"""
import argparse
import contextlib
import itertools
import pathlib
import random
import re
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from reports.comparison import Comparison, Selection, measures_of  # noqa: E402
from reports.formats.export import to_csv, to_log  # noqa: E402
from reports.formats.read import read_contents  # noqa: E402
from reports.model import ReportError  # noqa: E402
from reports.notes import warnings  # noqa: E402
from reports.render import json_form, lines, markdown, text, totals  # noqa: E402
from reports.render.pages import report as page  # noqa: E402
from reports.render.report import Report, Section, View  # noqa: E402

SLOWEST_SECONDS = 2
LONGEST_INPUT = 20_000
WORDS = [b",", b";", b"\t", b'"', b"'", b"\n", b"\r", b"\0", b" - ", b" shader: ", b":", b".", b"0",
         b"-", b"9" * 18, b"1E+9", b"1,234", b"0.5", b"nan", b"\xff", b"\xef\xbb\xbf", b"\x1b[1m",
         b"12:00:00 ", b"ERROR: a.b: ", b"WRONG: a.shader_test FS: ", b" hash", b"=", b"/", b"{}",
         b"\n=> CRASHED <= while processing\n", b"SHADER-DB: ", b"wrong", b"crashed", b"a" * 500]


def mutate(data, corpus, chance):
    for _ in range(chance.choice((1, 1, 2, 4, 8))):
        start = chance.randint(0, len(data))
        end = start + chance.choice((0, 0, 1, 1, 3, 10, 100, LONGEST_INPUT))
        other = chance.choice(corpus)
        at = chance.randint(0, len(other))
        data = data[:start] + chance.choice((
            b"", chance.randbytes(1), chance.choice(WORDS), b"%d" % chance.randrange(100),
            other[at:at + chance.choice((5, 30, 400))], data[start:end] * 3)) + data[end:]
    return data[:LONGEST_INPUT]


def read(data):
    return read_contents("run", [("file", data)])


def traced_read(data, steps):
    def enter(frame, event, argument):
        if "formats" not in frame.f_code.co_filename:
            return None
        last = 0

        def step(frame, event, argument):
            nonlocal last
            steps.add((frame.f_code, last, frame.f_lineno))
            last = frame.f_lineno
            return step
        return step

    sys.settrace(enter)
    try:
        return read(data)
    finally:
        sys.settrace(None)


def exercise(data, parent, steps, chance):
    try:
        run = traced_read(data, steps)
    except ReportError:
        return False
    assert len(set(run.shaders)) == len(run.shaders)
    comparison = Comparison(parent, run, Selection(), measures_of([parent, run], Selection()))
    notes = warnings(comparison, options_may_differ=False)
    report = Report([Section("title", comparison, notes, [])],
                    View(*(chance.random() < 0.3 for _ in range(4))))
    for form in (json_form, lines, markdown, page, text, totals):
        "".join(form.render(report)).encode()
    with contextlib.suppress(ReportError):
        to_log(run)  # This reads its own output back.
    try:
        exported = to_csv(run)
    except ReportError:
        return True
    again = read(exported.encode())
    assert len(again.shaders) == len(run.shaders) and len(again.unread) == len(run.unread)
    assert list(again.measures.values()) == list(run.measures.values())
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=600)
    parser.add_argument("--inputs", type=int, help="stop after this many")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    corpus = re.split(rb"(?m)^== .*\n", (ROOT / "tests/reports/samples.txt").read_bytes())[1:]
    corpus += [to_csv(read(seed)).encode() for seed in corpus[::4]]
    steps = set()
    deadline = time.monotonic() + arguments.seconds
    for count in itertools.count(1):
        parent, known, started = chance.choice(corpus), len(steps), time.process_time()
        data = mutate(parent, corpus, chance)
        try:
            if exercise(data, read(parent), steps, chance) and len(steps) > known:
                corpus.append(data)
            assert time.process_time() - started < SLOWEST_SECONDS, "too slow"
        except Exception:
            pathlib.Path("logs-finding").write_bytes(data)
            raise
        if count == arguments.inputs or time.monotonic() > deadline:
            break
    print(f"logs: {count} inputs, {len(steps)} steps covered, {len(corpus)} kept, no finding")


main()
