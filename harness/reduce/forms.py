"""The forms in which an input can be reduced, the most useful first. Each is one file's bytes. The
first that shows the fault is where the search begins."""
from __future__ import annotations

import os
import pathlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable, Iterator, Sequence

from harness.reduce import text
from harness.reduce.glsl import reducer as glsl
from harness.reduce.glsl.source import Source, read_source, with_constants
from harness.reduce.oracle.search import Search
from harness.reduce.spirv import edits, pipeline, tools
from harness.reduce.spirv.archive import Pipeline
from harness.reduce.spirv.module import Module, decode
from harness.reduce.spirv.reducer import SpirvReducer
from reports.model import ReportError
from reports.suffixes import ARCHIVE, SPIRV

CONSTANT = "--constant="
# These are all written into the text of a GLSL file's sections.
EXPANDED = ("-D", "-I", "--link=", "--shader-stage=")


@dataclass(frozen=True)
class Form:
    ending: str  # Of the file's name.
    data: bytes
    settings: tuple[str, ...]  # That it still needs.
    reduce: Callable[[Search], None]


def constants_in(settings: Sequence[str]) -> dict[int, str]:
    pairs = (word[len(CONSTANT):].partition("=") for word in settings if word.startswith(CONSTANT))
    return {int(number): value for number, _, value in pairs}


def reduce_text(search: Search) -> None:
    text.TextReducer(search, text.candidate_of(search.data)).run()


def reduce_lines_then_glsl(search: Search, genc: str) -> None:
    """What stood in the way of parsing may be gone once the lines are reduced."""
    lines = text.TextReducer(search, text.candidate_of(search.data))
    lines.settle(lines.shrink_lines)
    source = read_source(genc, os.fspath(search.path), search.question.settings)
    start = source and search.take(glsl.candidate_of(source.tokens(preprocessed))
                                   for preprocessed in (True, False))
    if source and start:
        glsl.GlslReducer(search, start, source.is_vulkan).run()
    else:
        lines.run()


def glsl_forms(source: Source, settings: Sequence[str], genc: str) -> Iterator[Form]:
    choices = dict.fromkeys([(), tuple(word for word in settings if word.startswith("--api=")),
                             tuple(word for word in settings if not word.startswith(EXPANDED))])
    if all(section.preprocessed for section in source.sections if section.is_glsl):
        start = glsl.candidate_of(with_constants(source.tokens(True), constants_in(settings)))
        for needed in choices:
            yield Form(source.suffix, start.data, needed,
                       lambda search: glsl.GlslReducer(search, start, source.is_vulkan).run())
    for needed in choices:
        yield Form(source.suffix, source.text(), needed,
                   lambda search: reduce_lines_then_glsl(search, genc))


def spirv_forms(path: pathlib.Path, settings: Sequence[str], suffix: str) -> Iterator[Form]:
    tools.require()
    module = decode(path.read_bytes())
    if not module:
        raise ReportError(f"{path} is not made of SPIR-V instructions, so it cannot be reduced")

    def form_of(start: Module, needed: Sequence[str]) -> Form:
        return Form(SPIRV, start.encode(), tuple(needed),
                    lambda search: SpirvReducer(search, start).run(suffix))
    # A value that does not fit its type may be the very fault.
    with suppress(ValueError, KeyError, OverflowError):
        yield form_of(edits.with_constants(module, constants_in(settings)), ())
    yield form_of(module, settings)


def pipeline_forms(extracted: Pipeline, settings: Sequence[str]) -> Iterator[Form]:
    tools.require()
    start = pipeline.candidate_of(extracted)
    for needed in dict.fromkeys([(), tuple(settings)]):
        yield Form(ARCHIVE, start.data, needed,
                   lambda search: pipeline.PipelineReducer(search, start).run())


def file_forms(path: pathlib.Path, settings: Sequence[str], suffix: str,
               genc: str) -> Iterator[Form]:
    if path.suffix.lower() == SPIRV:
        yield from spirv_forms(path, settings, suffix)
        return
    if path.suffix.lower() != ".ir" and (source := read_source(genc, os.fspath(path), settings)):
        yield from glsl_forms(source, settings, genc)
    # As it is, where it cannot be read or its bytes themselves are the cause.
    for needed in (), tuple(settings), (*settings, f"-I{path.parent}"):
        yield Form("".join(path.suffixes), path.read_bytes(), needed, reduce_text)
