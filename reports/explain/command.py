"""The two forms of `shaderstat explain`, from what was typed to lines of text."""
from __future__ import annotations

import argparse
import os
from typing import Sequence

from reports.explain.layout import listed
from reports.explain.model import Cost, cost_field
from reports.explain.one_run import explain_shader
from reports.explain.recompile import Recompiler
from reports.explain.subjects import find_change, find_shader
from reports.explain.two_runs import explain_change
from reports.gpus import Pair, files_by_gpu
from reports.model import ReportError, Run, Shader, storable
from reports.names import matching
from reports.notes import run_warnings
from reports.overwrite import has_shader_name
from reports.sources import Sources, warn


def split_names(sources: Sources, words: Sequence[str]) -> tuple[list[str], str]:
    """One run or two, and the shader, whose name may be several words."""
    def is_run(name: str) -> bool:
        if files_by_gpu(name) or os.path.isfile(name) and not has_shader_name(name):
            return True
        return sources.path.exists() and bool(
            sources.database.has_run(name) or sources.database.names_by_gpu(name))

    def names_a_shader(typed: str) -> bool:
        return any(matching(list(run.programs()), storable(typed))
                   for run in sources.group(words[0]).runs.values())

    # With only two words, the second may be the shader even if a run has that name.
    count = 2 if words[1:] and is_run(words[1]) and (
        words[2:] or not names_a_shader(words[1])) else 1
    if count == 1 and words[2:] and not names_a_shader(words[1]) and names_a_shader(
            words[2].partition(" ")[0]):
        count = 2  # It is a run's name, mistyped, and the error will say so.
    typed = storable(" ".join(words[count:]))
    if not typed.strip():
        raise ReportError("give a run or two, and then a shader as a report names it")
    return list(words[:count]), typed


def _measure(arguments: argparse.Namespace) -> str:
    typed = (arguments.measure or "").replace("_", " ").replace("-", " ")
    if typed and cost_field(typed) == "instructions" and not typed.lower().startswith("inst"):
        raise ReportError(f"lines have no measure '{typed}'; they have "
                          + ", ".join(Cost.__dataclass_fields__).replace("_", " "))
    return typed


def _recompiler(sources: Sources, runs: Sequence[Run]) -> Recompiler | None:
    warn(text for run in runs for text in run_warnings(run))
    return Recompiler(sources.database) if any(run.corpus for run in runs) else None


def _others(shaders: Sequence[Shader]) -> list[str]:
    return [listed("The name also matches", [stage for _, stage, _ in shaders])] if shaders else []


def describe_run(arguments: argparse.Namespace, sources: Sources, typed: str,
                 run: Run) -> list[str]:
    shader, missing_width, others = find_shader(run, typed)
    return explain_shader(_recompiler(sources, [run]), run, shader, missing_width,
                          _measure(arguments) or "cycles", arguments.lines) + _others(others)


def describe_pair(arguments: argparse.Namespace, sources: Sources, typed: str,
                  pair: Pair) -> list[str]:
    subject, others = find_change(pair.before, pair.after, typed)
    return explain_change(_recompiler(sources, [pair.before, pair.after]), subject,
                          _measure(arguments), arguments.lines) + _others(others)
