"""The options of every Python command, and the exit status: 0 done, 1 failed, 2 not possible."""
from __future__ import annotations

import argparse
import gc
import pathlib
import re
import signal
import sqlite3
import sys
from contextlib import closing
from typing import Callable, Sequence

from reports.commands import inspection, reporting, transfer
from reports.gates import Gate
from reports.model import ReportError
from reports.sources import DEFAULT_DATABASE, Sources

Parser = argparse.ArgumentParser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _derivation(text: str) -> tuple[str, str]:
    name, _, expression = map(str.strip, text.partition("="))
    if not re.fullmatch(r"[^\W\d][\w -]*", name) or not expression:
        raise argparse.ArgumentTypeError(f"'{text}' is not like cost=instructions+2*sends")
    return name, expression


def _gate(text: str) -> Gate:
    match = re.fullmatch(r"(.+)=\s*\+?([0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})\s*%?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not like instructions=2.5")
    return Gate(match[1].strip(), match[2])


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of lines")
    return int(text)


def _run_count(text: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of runs")
    return int(text)


def _output_option(parser: Parser) -> None:
    parser.add_argument("-o", "--output", type=pathlib.Path, metavar="FILE",
                        help="write to FILE, not to standard output")


def add_budget_options(parser: Parser) -> None:
    """The options that need no second run."""
    add = parser.add_argument
    add("-S", "--stage", help="report only this stage, such as FS or 'FS SIMD16'")
    add("--derive", type=_derivation, action="append", default=[], metavar="NAME=EXPRESSION",
        help="add a measure made of others, numbers, + - * / and brackets")
    add("--higher-is-better", type=_names, action="extend", default=[], metavar="LIST",
        help="new or derived measures in which a rise is a gain")
    add("--budget", action="append", default=[], metavar="MEASURE=LIMIT",
        help="exit with 1 if any shader's own value is past the limit")
    add("--budgets", type=pathlib.Path, action="append", default=[], metavar="FILE",
        help="the same for a file of lines like *.frag cycles=500")


def add_report_options(parser: Parser) -> None:
    """`shaderstat run` takes these too: its table is generated from here."""
    add = parser.add_argument
    add("-m", "--measurements", type=_names, action="extend", default=[], metavar="LIST",
        help="report only these measures, separated by commas")
    add("-s", "--summary-only", action="store_true", help="report no single shaders")
    add("-c", "--changes-only", action="store_true", help="report only what changed")
    add("--ignore-loops", action="store_true", help="count shaders whose loops changed too")
    add("--format", choices=reporting.FORMS, default="text",
        help="the report's form; default: text")
    add("--by-app", action="store_true", help="report one row for each application")
    add("--split", action="store_true", help="with --format totals, show gains and losses apart")
    add_budget_options(parser)
    add("--fail-above", type=_gate, action="append", default=[], metavar="MEASURE=PERCENT",
        help="exit with 1 if any shader gets worse by more, is LOST or cannot be judged")
    add("--options-may-differ", action="store_true",
        help="do not warn if the runs were made with different options")
    _output_option(parser)


def _compare_options(parser: Parser) -> None:
    parser.add_argument("runs", nargs="*", metavar="BEFORE AFTER", help=(
        "runs, logs or CSV files; NAME also stands for every NAME@GPU; default: the last two"))
    add_report_options(parser)
    parser.add_argument("--labels", type=_names, metavar="LIST", help="a title for each pair")


def _series_options(parser: Parser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="runs or files, oldest first")
    add_report_options(parser)


def _budgets_options(parser: Parser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="or a file; default: the last run")
    add_budget_options(parser)


def _history_options(parser: Parser) -> None:
    add = parser.add_argument
    add("runs", nargs="*", metavar="RUN", help="names, or patterns with * and ?; default: all")
    add("--last", type=_run_count, metavar="N", help="only the last N; a list of GPUs is one")
    add("-m", "--measurements", type=_names, action="extend", default=[], metavar="LIST",
        help="only these measures, separated by commas")
    _output_option(parser)


def _import_options(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE",
                        help="the parts of one run; - is standard input")
    parser.add_argument("--name", help="default: the first file's, without its extension")
    parser.add_argument("--replace", action="store_true", help="replace a run of that name")


def _export_options(parser: Parser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the last run")
    parser.add_argument("--format", choices=("log", "csv"),
                        help="default: csv if the output file ends in .csv, otherwise log")
    _output_option(parser)


def _show_options(parser: Parser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the last run")
    parser.add_argument("shader", nargs="*", metavar="SHADER", help="any part of a shader's name")
    listing = parser.add_mutually_exclusive_group()
    listing.add_argument("--asm", action="store_true", help="print the assembly")
    listing.add_argument("--ir", action="store_true", help="print the optimised IR")


def _diff_options(parser: Parser) -> None:
    add = parser.add_argument
    add("before", metavar="BEFORE")
    add("after", metavar="AFTER")
    add("shader", nargs="+", metavar="SHADER", help="as a report names it, or a unique part")
    add("--ir", action="store_true", help="compare the optimised IR, not the assembly")
    add("-y", "--side-by-side", action="store_true", help="two columns, not a unified diff")
    add("-U", "--context", type=_count, default=3, metavar="LINES", help="default: 3")
    add("--raw", action="store_true", help="count renumbered registers and values as changes")


def _explain_options(parser: Parser) -> None:
    add = parser.add_argument
    add("names", nargs="+", metavar="[BEFORE] AFTER SHADER",
        help="one run or two, and a shader as a report names it, or a part of that")
    add("-m", "--measure", help="rank lines by this; default: cycles, or what changed most")
    add("-n", "--lines", type=_count, metavar="COUNT",
        help="list this many source lines; default: what fits on a screen")


def _rules_options(parser: Parser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN",
                        help="one run, by default the last; or two, for the counts that differ")
    parser.add_argument("--idle", action="store_true", help="list the rules that never fired")


Command = Callable[[argparse.Namespace, Sources], int]
# What it does, its options, its code, and examples of its arguments.
COMMANDS: dict[str, tuple[str, Callable[[Parser], None], Command, Sequence[str]]] = {
    "compare": ("Report what changed between two runs.", _compare_options, reporting.compare, (
        "", "-s -c before.log after.log", "--format html -o report.html before after",
        "--fail-above instructions=2 main.csv patched.csv")),
    "series": ("Report each step of a series of runs, and the whole.", _series_options,
               reporting.series, ("-s -c base first second",)),
    "budgets": ("Hold a run to limits on each shader's own values.", _budgets_options,
                reporting.budgets, ("--budget cycles=500 -S FS", "--budgets budgets.txt after")),
    "history": ("Write a web page of each measure over the stored runs.", _history_options,
                reporting.database_history, ("-o history.html", "--last 30 -o h.html 'nightly-*'")),
    "import": ("Store logs or CSV files as a run.", _import_options, transfer.import_files,
               ("--name before radeonsi.log",)),
    "export": ("Write a run as a log or as CSV.", _export_options, transfer.export,
               ("before > before.log", "-o after.csv after")),
    "show": ("Print a run's shaders, or one shader's code.", _show_options, inspection.show,
             ("after", "--asm after water FS SIMD16")),
    "diff": ("Show how one shader's code changed.", _diff_options, inspection.diff,
             ("before after 'water.shader_test FS SIMD16'", "--ir -y before after water VS")),
    "explain": ("Say where a shader's cost lies, or why it changed.", _explain_options,
                inspection.explain,
                ("after 'water.shader_test FS SIMD16'", "before after water FS")),
    "rules": ("List how often each algebraic rule fired.", _rules_options, inspection.rules,
              ("--idle", "before after")),
}


def _parse(name: str, words: Sequence[str]) -> argparse.Namespace:
    description, add_options, _, examples = COMMANDS[name]
    program = "compare.py" if sys.argv[0].endswith("compare.py") else f"shaderstat {name}"
    parser = Parser(prog=program, description=description,
                    formatter_class=argparse.RawDescriptionHelpFormatter,
                    epilog="examples:" + "".join(f"\n  {program} {each}" for each in examples))
    parser.add_argument("--db", type=pathlib.Path, metavar="FILE",
                        help=f"the database; default: ./{DEFAULT_DATABASE}")
    add_options(parser)
    # Parsing options between the names forgets a `--`, which is there to end the options.
    return parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)


def execute(words: Sequence[str]) -> int:
    if not words or words[0] not in COMMANDS:
        print(f"usage: python3 -m reports {{{','.join(COMMANDS)}}} ...", file=sys.stderr)
        return 2
    arguments = _parse(words[0], words[1:])
    with closing(Sources(arguments.db)) as sources:
        try:
            return COMMANDS[words[0]][2](arguments, sources)
        except ReportError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename or 'output'}: {error.strerror}"
        except sqlite3.Error as error:
            message = f"{sources.path}: {error}"
    print(f"error: {message}", file=sys.stderr)
    return 2


def main(words: Sequence[str]) -> int:
    # End quietly under `| head` and at Ctrl-C; SQLite undoes an unfinished import.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Runs are millions of objects without cycles, which the collector would walk again and again.
    gc.disable()
    return execute(words)
