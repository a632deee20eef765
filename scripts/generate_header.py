#!/usr/bin/env python3
"""usage: generate_header.py log_line|suffixes|reports

Prints a C header with facts that reports/ owns, so that the C code does not repeat them."""
import argparse
import json
import pathlib
import sys
from typing import Iterable, Iterator

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent))

Macros = Iterator[tuple[str, str]]


def literals(*values: str | int | None) -> str:
    """JSON writes ASCII text and whole numbers as C does."""
    return ", ".join("NULL" if value is None else json.dumps(value) for value in values)


def table(rows: Iterable[str]) -> str:
    return "".join(f"\\\n    X({row}) " for row in rows).rstrip()


def log_line() -> Macros:
    """genc needs this header, so it depends on nothing else in reports/."""
    from reports.formats import log_line as words
    for name, text in vars(words).items():
        if name.isupper():
            yield f"LOG_{name}", literals(text)


def suffixes() -> Macros:
    """genc needs this one too."""
    from reports import suffixes as names
    for name in "SHADER_TEST", "SPIRV", "ARCHIVE", "GLSL":
        yield f"SUFFIXES_{name}", literals(getattr(names, name))
    yield "SUFFIXES_ANY_STAGE", literals(*names.ANY_STAGE)
    yield "SUFFIXES_STAGE_WORDS(X)", table(literals(*row) for row in names.WORDS.items())
    yield "SUFFIXES_DESCRIPTION", literals(names.DESCRIPTION)


def option_row(action: argparse.Action) -> str:
    """Its name, letter, argument and help."""
    *short, long = action.option_strings
    argument = (None if action.nargs == 0 else "{" + ",".join(action.choices) + "}"
                if action.choices else str(action.metavar or action.dest.upper()))
    return ", ".join((literals(long.removeprefix("--")), f"'{short[0][1]}'" if short else "0",
                      literals(argument, action.help)))


def reports() -> Macros:
    from reports import command_line, database, database_file, sources
    from reports.explain import builds
    parser = argparse.ArgumentParser(add_help=False)
    command_line.add_report_options(parser)
    yield "REPORTS_OPTIONS(X)", table(map(option_row, parser._actions))
    yield "REPORTS_COMMANDS(X)", table(literals(name, row[0].removesuffix("."))
                                       for name, row in command_line.COMMANDS.items())
    yield "REPORTS_DEFAULT_DATABASE", literals(str(sources.DEFAULT_DATABASE))
    yield from zip(("REPORTS_APPLICATION_ID", "REPORTS_DATABASE_FORMAT"),
                   map(literals, database_file.current_stamp()))
    yield "REPORTS_UPDATE_MEASURES_SQL", literals(database_file.update_measures_sql())
    yield "REPORTS_ADDED_TABLES_SQL", literals(*database_file.added_tables_sql())
    yield "REPORTS_KEPT_BUILDS", literals(builds.KEPT_BUILDS)
    yield "REPORTS_COMMIT_BUILDS", literals(builds.COMMIT_BUILDS)
    for name in "RUN_LOCKS", "NO_SUCH_RUN_SQL", "RUN_IS_BUSY_SQL", "NAME_IS_TAKEN_SQL":
        yield f"REPORTS_{name}", literals(getattr(database, name))


if __name__ == "__main__":
    print("/* Made by scripts/generate_header.py from reports/. Do not edit. */\n#pragma once")
    headers = {"log_line": log_line, "suffixes": suffixes, "reports": reports}
    for macro, value in headers[sys.argv[1]]():
        print(f"#define {macro} {value}")
