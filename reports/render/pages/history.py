"""`shaderstat history`: the data and the frame of its page. The scripts make the totals, since
these depend on the runs and shaders that the reader picks."""
from __future__ import annotations

import operator
import re
from html import escape
from itertools import compress
from typing import Iterator, Sequence

from reports.database_history import IMPORTED
from reports.measures import measure_key
from reports.model import Run, common_folder, shader_name
from reports.notes import counted
from reports.pairing import applications
from reports.render.pages.document import data, document, packed
from reports.timeline import Status, Timeline

_MOST_FAULTS = 20
_SCRIPTS = ("timeline.js", "totals.js", "history_state.js", "history_run.js", "history_tables.js",
            "history.js")
_FRAME = """<noscript><p class="warning">This page needs JavaScript.</p></noscript>
<div class="controls">
<label>Runs of <select name="timeline"></select></label>
<label>From <select name="from"></select></label>
<label>To <select name="to"></select></label>
<label>Made with <select name="settings"></select></label>
<label>Count <select name="count"><option value="">every shader</option>
<option value="last">shaders that the last run measured</option>
<option value="steady">shaders that all these runs measured</option></select></label>
<input name="filter" type="search" placeholder="Filter shaders" aria-label="Filter shaders by name">
</div>
<p class="caution warning" hidden></p>
<div class="cards" role="group" aria-label="Measure"></div>
<h2 class="scope"></h2>
<div class="focus">
<div><figure class="main"></figure>
<p class="legend faint">A shader that a run did not measure keeps its last value, and a new one
counts with its first, so the line moves only when a shader changes.
<span data-explains="covers">Bars: the share of the shaders that a run measured.</span>
<span data-explains="partial">&#9675; It left some out.</span>
<span data-explains="fault"><b class="fault">&times;</b> Some began to fail, or went WRONG or
LOST.</span>
<span data-explains="setup">&#9478; The settings or the compiler's version changed.</span></p></div>
<aside class="run" aria-label="The chosen run"></aside>
</div>
<h3 class="applications-title"></h3><div class="applications"></div>
<h3 class="shaders-title"></h3><div class="shaders"></div>
<h3>Runs</h3><div class="runs"></div>"""


def _gaps(rows: Sequence[int]) -> list[int]:
    """Each row as its distance from the one before, which compresses far better."""
    return list(map(operator.sub, rows, [0, *rows]))


def _status_steps(timeline: Timeline) -> Iterator[tuple[list[int], list[int]]]:
    earlier = bytearray(len(timeline.shaders))
    for status in timeline.statuses():
        rows = list(compress(range(len(status)), map(operator.ne, earlier, status)))
        yield _gaps(rows), [status[row] for row in rows]
        earlier = status


def _settings(run: Run) -> str:
    words = [line for line in run.options.splitlines() if not line.startswith("--option gpu=")]
    return " ".join(sorted(words) + sorted(run.env.splitlines()))


def _runs(timeline: Timeline, folder: str) -> Iterator[dict[str, object]]:
    """Of the programs that fail and the shaders that are WRONG, the new ones come first."""
    known: set[str] = set()
    compiled = {shader[0] for shader in timeline.shaders}
    on_gpu = rf"(?<=.)@(\w+:)?{re.escape(timeline.gpu)}$"
    for entry in timeline.entries:
        run = entry.run
        faults = {**{shader_name(timeline.shaders[row]): f"WRONG: {detail}"
                     for row, detail in entry.wrong.items()}, **entry.failures}
        listed = sorted(faults, key=known.__contains__)[:_MOST_FAULTS]
        known.update(faults)
        setup = {"compiler": run.compiler, "settings": _settings(run), **run.properties}
        if run.compiler == IMPORTED:  # Nothing else tells one log's driver from another's.
            setup["measures"] = ", ".join(sorted(map(measure_key, run.measures)))
        yield {
            "name": re.sub(on_gpu, "", run.name), "storedAs": run.name,
            "time": run.time, "subject": run.subject, "corpus": run.corpus,
            "commit": (run.commit or "")[:12] + "+" * run.dirty, "setup": setup,
            "shard": run.shard, "finished": run.finished, "faultCount": len(faults),
            "neverCompiled": len(entry.failures.keys() - compiled),
            "faults": [f"{name.removeprefix(folder)}: " + faults[name].partition("\n")[0]
                       for name in listed]}


def _timeline(timeline: Timeline) -> dict[str, object]:
    folder = common_folder(shader[0] for shader in timeline.shaders if shader[0])
    compiler = "imported logs" if timeline.compiler == IMPORTED else timeline.compiler
    return {
        "title": compiler + (timeline.gpu and f" on {timeline.gpu}"), "folder": folder,
        "imported": timeline.compiler == IMPORTED, "runs": list(_runs(timeline, folder)),
        "shaders": packed({
            "names": [shader_name(shader).removeprefix(folder) for shader in timeline.shaders],
            "applications": applications(timeline.shaders),
            "steps": list(_status_steps(timeline))}),
        "measures": [{
            "name": values.measure.name, "direction": values.measure.direction,
            "unit": values.measure.unit,
            "steps": packed([(_gaps(step.rows), step.differences) for step in values.steps]),
        } for values in sorted(timeline.values.values(),
                               key=lambda values: values.measure.key != "instructions")]}


def render(database: str, timelines: Sequence[Timeline]) -> list[str]:
    runs = counted(sum(len(timeline.entries) for timeline in timelines), "run")
    return document(f"shaderstat: history of {database}", [
        f'<header><h1>History of {escape(database)}</h1><p class="faint">shaderstat &middot; {runs}'
        '<span class="folder"></span></p></header>', _FRAME,
        data("history-data", {"statuses": {status.name: status for status in Status},
                              "timelines": list(map(_timeline, timelines))})],
        ["history.css"], _SCRIPTS)
