"""Compiles one program of a stored run again, with source lines on.

The result is believed only if its code has the hashes that the run stored. That makes it safe to
try whatever may do: the run's snapshot or the files on disk, the run's own genc or the present one.
"""
from __future__ import annotations

import itertools
import json
import os
import pathlib
import re
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Iterator

from reports.database import Database
from reports.explain import builds
from reports.explain.inputs import Inputs, find_inputs, split_lines
from reports.explain.model import Annotated, Json, read_program
from reports.measures import CODE_HASH
from reports.model import ReportError, Run, Shader, split_stage

_SECONDS = 300

Widths = dict[int, Annotated]


@dataclass(frozen=True)
class Compiler:
    genc: str
    options: tuple[str, ...]
    is_own: bool  # The run's own build, not a stand-in that gives the same code.


@dataclass(frozen=True)
class Recompiled:
    """One stage of a program, as a run had it."""
    inputs: Inputs
    compiler: Compiler
    widths: Widths

    def shader(self, shader: Shader) -> Annotated:
        return next(each for each in self.widths.values() if each.name == shader[1])


def _code_options(run: Run) -> tuple[str, ...]:
    """The other stored options are in the program's settings, or are not for genc at all."""
    found = (re.fullmatch(r"(?s)(--skip|--option|--rule) (.*)", line)
             for line in re.split(r"\n(?=-)", run.options))
    return tuple(f"{each[1]}={each[2]}" for each in found if each)


def _run_genc(compiler: Compiler, inputs: Inputs, root: str) -> list[Json]:
    command = [compiler.genc, "--dump=explanation", *compiler.options, *inputs.arguments(root)]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL,
                              encoding="utf-8", errors="backslashreplace", timeout=_SECONDS,
                              check=False)
    except subprocess.TimeoutExpired:
        raise ReportError(f"genc did not end within {_SECONDS} s") from None
    programs = [json.loads(line) for line in done.stdout.split("\n") if line.startswith('{"')]
    if not programs:
        said = (done.stderr + done.stdout).replace(root, "").strip().partition("\n")[0]
        raise ReportError(said or f"genc ended with status {done.returncode}")
    return programs


def _read(program: Json, inputs: Inputs, root: str) -> list[Annotated]:
    def name_file(path: str) -> str:
        """A module names its source as its own compiler saw it, which is left as it is."""
        is_opened = path.startswith(root + (inputs.program.path if inputs.is_binary else "/"))
        return inputs.name(path.removeprefix(root)) if is_opened else path

    texts = inputs.texts()
    for file in program["files"]:
        path = file["path"]
        if "text" in file:
            texts[name_file(path)] = file["text"].encode(errors="replace")
        elif not inputs.is_binary and path.startswith(root + "/") and os.path.isfile(path):
            texts[name_file(path)] = pathlib.Path(path).read_bytes()
    return read_program(program, name_file,
                        {name: split_lines(data) for name, data in texts.items()})


def compile_program(compiler: Compiler, inputs: Inputs) -> list[list[Annotated]]:
    """The shaders of each program of that name, of which only an archive can have several."""
    try:
        with tempfile.TemporaryDirectory(prefix="shaderstat-") as folder:
            root = folder if inputs.files else ""
            if root:
                inputs.write(root)
            return [_read(program, inputs, root) for program in _run_genc(compiler, inputs, root)]
    except (OSError, ValueError) as error:
        raise ReportError(str(error)) from None
    except KeyError as error:
        raise ReportError(f"that genc's explanation has no {error}") from None


def is_from_genc(run: Run) -> bool:
    return bool(run.corpus) and run.compiler.startswith("genc") and CODE_HASH in run.labels


def _stored_code(run: Run, program: str, stage: str) -> set[tuple[str, str | None, object]]:
    """Cycles are part of it, since another build may count the same code differently."""
    cycles = run.measures.get("cycles") or [None] * len(run.shaders)
    return {(shader[1], run.labels[CODE_HASH][row], cycles[row])
            for row, shader in enumerate(run.shaders)
            if shader[0] == program and split_stage(shader[1])[0] == stage}


class Recompiler:
    """Compiles each program of a run once, however many of its shaders are asked for."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._compiled: dict[tuple[str, str, int, str], list[list[Annotated]] | str] = {}
        self._tried: dict[object, list[Annotated]] = {}

    def try_stage(self, compiler: Compiler, inputs: Inputs, stage: str) -> Widths:
        """For an experiment that no run has made. It is empty if that does not compile."""
        key = compiler, *inputs.arguments(""), frozenset(inputs.files.items())
        if key not in self._tried:
            try:
                self._tried[key] = compile_program(compiler, inputs)[0]
            except ReportError:
                self._tried[key] = []
        return {each.width: each for each in self._tried[key] if each.stage == stage}

    def inputs(self, run: Run, program: str) -> Iterator[Inputs]:
        if not run.corpus:
            raise ReportError(f"'{run.name}' was read from a log, which has no source or code")
        return find_inputs(self.database.connection, self.database.run_id(run.name), run, program)

    def _attempt(self, key: tuple[str, str, int, str], compiler: Compiler,
                 inputs: Inputs) -> list[list[Annotated]] | str:
        if key not in self._compiled:
            try:
                self._compiled[key] = compile_program(compiler, inputs)
            except ReportError as error:
                self._compiled[key] = str(error)
        return self._compiled[key]

    def recompiled(self, run: Run, shader: Shader) -> Recompiled:
        """The stage that the shader belongs to. The error says why it cannot be had."""
        program, stage = shader[0], split_stage(shader[1])[0]
        sources = list(self.inputs(run, program))
        if not is_from_genc(run):
            raise ReportError(f"'{run.name}' was made by {run.compiler}, and only genc tells the "
                              "source line of an instruction")
        if not sources:
            raise ReportError(f"'{run.name}' did not keep the source of {program}, and the file "
                              "is gone")
        compilers = [Compiler(genc, _code_options(run), is_own) for genc, is_own in
                     builds.candidates(self.database.compiler_hash(run.name), run.commit or "")]
        stored, outcomes = _stored_code(run, program, stage), []
        for (number, inputs), compiler in itertools.product(enumerate(sources), compilers):
            outcome = self._attempt((run.name, program, number, compiler.genc), compiler, inputs)
            outcomes.append(outcome)
            for shaders in [] if isinstance(outcome, str) else outcome:
                widths = {each.width: each for each in shaders if each.stage == stage}
                if stored == {(each.name, f"0x{each.code_hash:016x}", each.total.cycles)
                              for each in widths.values()}:
                    return Recompiled(inputs, compiler, widths)
        raise ReportError(_failure(run, sources[0], compilers[0], outcomes[0]))

    def annotated(self, run: Run, shader: Shader) -> Annotated:
        return self.recompiled(run, shader).shader(shader)


def _failure(run: Run, inputs: Inputs, compiler: Compiler, outcome: object) -> str:
    """Of the likeliest attempt."""
    doubts = [f"the genc that made '{run.name}' is not in this machine's cache"] * (
        not compiler.is_own)
    doubts += [f"'{run.name}' did not keep the source, which may have changed"] * (not inputs.files)
    result = (f"compiling it again fails ({outcome})" if isinstance(outcome, str)
              else "compiling it again gives other code")
    return f"{result}: {', and '.join(doubts)}" if doubts else f"for '{run.name}', {result}"
