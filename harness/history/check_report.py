"""Checks a report's options before the runs are made, by comparing a made-up run with itself.

usage: check_report [--word=WORD]... [OTHER OPTION]... -- REPORT_OPTION...

With no --word, only the form of the options is checked. The first line of output then has
`exclusive` if nothing else may share standard output with the report, and `common` or `uncommon`
if the options name measures or a stage. Common names are those that schema.sql lists. The rest of
the output is the file that the report goes to, if any. --one-run allows only budgets.

The words are a command that prints the log lines of the files that follow it. Names are then
checked against what it prints for each --sample, or else for a trivial shader of each stage. Those
are compiled for each --gpu, and with --vulkan for both APIs.
"""
from __future__ import annotations

import argparse
import dataclasses
import os
import pathlib
import subprocess
import sys
import tempfile
from typing import Collection, NoReturn, Sequence

from reports.budgets.judge import budget_measures
from reports.budgets.read import read_budgets
from reports.command_line import add_budget_options, add_report_options
from reports.commands.reporting import EXCLUSIVE_FORMS, selection_of
from reports.comparison import Comparison, measures_of
from reports.formats.read import read_contents
from reports.gates import failed_gates
from reports.measures import known_measures, measure_key
from reports.model import ReportError, Run, split_stage

# What a shader with an empty `main` must declare.
LAYOUTS = {
    "vert": "", "tesc": "layout(vertices = 1) out;", "tese": "layout(triangles) in;",
    "geom": "layout(points) in; layout(points, max_vertices = 1) out;", "frag": "",
    "comp": "layout(local_size_x = 1) in;",
}
ONLY_IN_VULKAN = "layout(push_constant) uniform Constants { float unused; };"
# A real fragment or compute shader may get a width that a trivial one does not.
WIDTHS = ("SIMD8", "SIMD16", "SIMD32")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sys.exit(message)


def report_error(options: argparse.Namespace, measures: Collection[str],
                 stages: Collection[str] = ()) -> str | None:
    """What a report on such runs would refuse. With no `stages`, any will do."""
    shaders = [("made up", stage, 1) for stage in sorted(stages) or [""]]
    run = Run("made up", shaders, {name: [1] * len(shaders) for name in measures})
    selection = dataclasses.replace(selection_of(options), stage=options.stage if stages else None)
    try:
        known = measures_of([run], selection)
        failed_gates(Comparison(run, run, selection, known), options.fail_above)
        for budget in options.limits:
            # A project's may be for a GPU that the command line has left out.
            for typed, _ in () if budget.is_of_project else budget.limits:
                budget_measures(budget, typed, known)
    except ReportError as error:
        return str(error)
    return None


def describe(options: argparse.Namespace) -> str:
    facts = ["exclusive"] if options.format in EXCLUSIVE_FORMS and not options.output else []
    if options.stage or report_error(options, known_measures()):
        facts.append("uncommon")
    elif (options.measurements or options.derive or options.higher_is_better or options.fail_above
          or options.limits):
        facts.append("common")
    return " ".join(facts) + (f"\n{options.output}" if options.output else "")


def compile_files(compiler: argparse.Namespace, files: Sequence[str]) -> Run | None:
    """None if the compiler tells nothing. The real run will say why."""
    environment = {**os.environ, **dict(each.partition("=")[::2] for each in compiler.env)}
    try:
        result = subprocess.run([*compiler.word, *files], cwd=compiler.folder, env=environment,
                                stdin=subprocess.DEVNULL, capture_output=True, check=False,
                                timeout=min(compiler.timeout, 3600))
        run = read_contents("", [("", result.stdout + b"\n" + result.stderr + b"\n")])
    except (OSError, ReportError, subprocess.TimeoutExpired):
        return None
    return run if run.shaders else None


def compile_trivial(compiler: argparse.Namespace, words: Sequence[str] = (),
                    declaration: str = "") -> Run | None:
    with tempfile.TemporaryDirectory() as folder:
        files = [pathlib.Path(folder, f"trivial.{suffix}") for suffix in LAYOUTS]
        for file, layout in zip(files, LAYOUTS.values()):
            file.write_text(f"#version 450\n{layout}{declaration}\nvoid main() {{}}\n")
        return compile_files(compiler, [*words, *map(str, files)])


def check_with_several_drivers(compiler: argparse.Namespace,
                               options: argparse.Namespace) -> str | None:
    """A measure need only be some driver's. Vulkan has more stages than are tried, so any does."""
    measures: dict[str, None] = {}
    for words in [["--option", f"gpu={gpu}"] for gpu in compiler.gpu] or [[]]:
        runs = [compile_trivial(compiler, words)]
        if compiler.vulkan:
            runs.append(compile_trivial(compiler, words, ONLY_IN_VULKAN))
        if not runs[-1]:
            return None
        measures.update((name, None) for run in runs if run for name in run.measures)
    return report_error(options, measures)


def check_with_trivial_shaders(compiler: argparse.Namespace,
                               options: argparse.Namespace) -> str | None:
    """Our own workers give every shader of a stage the same measures."""
    run = compile_trivial(compiler)
    if not run:
        return None
    stages = {shader[1] for shader in run.shaders}
    kinds = {split_stage(stage)[0] for stage in stages}
    stages |= {f"{kind} {width}" for kind in kinds & {"FS", "CS"} for width in WIDTHS}
    all_compiled = len({shader[0] for shader in run.shaders}) == len(LAYOUTS)
    return report_error(options, run.measures, stages if all_compiled else ())


def check_with_sample(compiler: argparse.Namespace, options: argparse.Namespace) -> str | None:
    """The rest of the corpus may have other stages, and any common measure. If the sample's shaders
    differ in their measures, it may have any measure at all."""
    run = compile_files(compiler, compiler.sample)
    if not run or any(None in column for column in run.measures.values()):
        return None
    possible = {*known_measures(), *map(measure_key, run.measures)}
    possible -= {measure_key(name) for name, _ in options.derive}
    return report_error(options, possible) and report_error(options, run.measures)


def needs_two_runs(words: Sequence[str]) -> str | None:
    parser = Parser(allow_abbrev=False)
    add_budget_options(parser)
    options, others = parser.parse_known_args(words)
    for word in others if options.budget or options.budgets else words:
        return (f"{word} is for a report: add --without, --try-rule, --against or "
                "--shaders-against, or give it to compare")
    return None


def main(words: Sequence[str]) -> str | None:
    end = words.index("--")
    own, report = Parser(), Parser()
    for name in "--word", "--env", "--sample", "--gpu":
        own.add_argument(name, action="append", default=[])
    own.add_argument("--vulkan", action="store_true")
    own.add_argument("--one-run", action="store_true")
    own.add_argument("--folder")
    own.add_argument("--timeout", type=float)
    add_report_options(report)
    compiler, options = own.parse_args(words[:end]), report.parse_args(words[end + 1:])
    if compiler.one_run and (refusal := needs_two_runs(words[end + 1:])):
        return refusal
    try:
        options.limits = read_budgets(options.budget, options.budgets)
    except ReportError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename}: {error.strerror}"
    if compiler.gpu or compiler.vulkan:
        return check_with_several_drivers(compiler, options)
    if compiler.word:
        check = check_with_sample if compiler.sample else check_with_trivial_shaders
        return check(compiler, options)
    sys.stdout.buffer.write(os.fsencode(describe(options)) + b"\n")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
