"""The code of a comparison's most changed shaders, of which the page shows one at a time."""
from __future__ import annotations

from html import escape
from typing import Iterator, Sequence

from reports.changed_code import ChangedCode, ShaderCode
from reports.comparison import Comparison
from reports.render.numbers import format_shader_change
from reports.render.pages.document import data, packed
from reports.render.pages.source_lines import source_data

_MOST_DIFF_LINES = 2000
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "faint"}


def _diff(lines: Sequence[str]) -> str:
    shown = [f'<span class="{_DIFF_CLASSES[line[0]]}">{escape(line)}</span>'
             if line[0] in _DIFF_CLASSES else escape(line) for line in lines[:_MOST_DIFF_LINES]]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown)} more lines; see `shaderstat diff`")
    text = "\n".join(shown) or "Only register numbers differ."
    return ('<details class="diff"><summary>Diff of the assembly</summary>'
            f'<pre tabindex="0">{text}</pre></details>')


def _figures(comparison: Comparison, code: ShaderCode) -> str:
    if code.row is None:
        return "only in the later run"
    change = comparison.change(code.measure)
    before, after = change.before[code.row], change.after[code.row]
    if before is None or before == after:
        return f"{change.measure.name} {after}"
    return f"{change.measure.name} {format_shader_change(before, after)}".replace("->", "\u2192")


def _shader(code: ShaderCode, folder: str, shown: bool) -> Iterator[str]:
    yield (f'<div class="shader-code" data-name="{escape(code.name.removeprefix(folder))}"'
           f'{"" if shown else " hidden"}>')
    if code.reason:
        lacking = "No source lines" if not (code.before or code.after) else \
            f"No source lines {'before' if code.after else 'after'} the change"
        yield f'<p class="faint why">{lacking}: {escape(code.reason)}.</p>'
    if code.before or code.after:
        yield '<div class="source-view"></div>'
        yield data("source-data", packed(source_data(code, folder)))
    if code.diff is not None:
        yield _diff(code.diff)
    yield "</div>"


def code_viewer(comparison: Comparison, code: ChangedCode, folder: str,
                where: str) -> Iterator[str]:
    """`where` names the GPU, if several share the block."""
    if not code.shaders:
        if code.reason:
            words = escape(f"No code is shown{where}: {code.reason}.")
            yield f'<p class="faint why">{words}</p>'
        return
    options = "".join(
        f"<option>{escape(each.name.removeprefix(folder))}: {escape(_figures(comparison, each))}"
        "</option>" for each in code.shaders)
    yield (f'<div class="code"><h3>Code of the most changed shaders{escape(where)}</h3>'
           f'<div class="controls"><select aria-label="Shader">{options}</select></div>')
    for index, each in enumerate(code.shaders):
        yield from _shader(each, folder, index == 0)
    yield "</div>"
