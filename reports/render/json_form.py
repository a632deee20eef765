"""`--format json`. docs/user/json.md describes it; later versions only add keys."""
from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import Any

from reports.change import Change, Side, relative_change
from reports.comparison import Comparison
from reports.gates import GateNote
from reports.history import History
from reports.model import Number, Run, Shader, shader_name
from reports.notes import Note, notes
from reports.render.compile_time import compile_time_object
from reports.render.report import Report, Section, View, blocks, shown_changes

VERSION = 1
Object = dict[str, Any]


def _optional(value: Any) -> Object | None:
    return None if value is None else asdict(value)


def _shader(shader: Shader) -> Object:
    return {"name": shader_name(shader), "path": shader[0], "stage": shader[1],
            "occurrence": shader[2]}


def _note(note: Note) -> Object:
    causes = {"causes": note.causes} if isinstance(note, GateNote) and note.causes else {}
    return {"kind": note.kind, "text": note.text, "items": note.items, **causes}


def _ends(before: Number, after: Number) -> Object:
    fraction = relative_change(before, after)
    return {"before": before, "after": after,
            "relative": fraction if math.isfinite(fraction) else None}


def _run(run: Run) -> Object:
    return {"name": run.name, "compiler": run.compiler, "commit": run.commit,
            "options": run.options.splitlines(), "env": run.env.splitlines(),
            "properties": run.properties,
            "corpus": run.corpus, "finished": run.finished, "cpu_seconds": run.cpu_seconds,
            "shaders": len(run.shaders),
            "unread": [{"file": line.file, "line": line.line, "reason": line.reason}
                       for line in run.unread]}


def _side(comparison: Comparison, change: Change, side: Side, view: View) -> Object:
    result = {"count": len(side.rows), "change": side.change, "from_zero": side.from_zero,
              "absolute": _optional(side.absolute), "relative": _optional(side.relative)}
    if view.summary_only:
        return result
    return {**result, "shaders": [
        {**_shader(comparison.shaders[row]), **_ends(change.before[row], change.after[row])}
        for row in side.rows]}


def _measure(comparison: Comparison, change: Change, view: View) -> Object:
    value, relative = change.intervals
    measure = change.measure
    return {"name": measure.name, "direction": measure.direction, "unit": measure.unit,
            **({"description": measure.description} if measure.description else {}),
            "count": change.count,
            "shared": _ends(change.shared.before, change.shared.after),
            "affected": _ends(change.affected.before, change.affected.after),
            "helped": _side(comparison, change, change.helped, view),
            "hurt": _side(comparison, change, change.hurt, view),
            "interval": _optional(value), "relative_interval": _optional(relative),
            "verdict": change.verdict}


def _applications(comparison: Comparison) -> list[Object]:
    affected = set(comparison.affected)
    return [{"name": name, "shaders": len(rows), "affected": len(affected.intersection(rows)),
             "measures": {change.measure.name: _ends(**asdict(change.totals(rows)))
                          for change in comparison.changes}}
            for name, rows in comparison.applications.items()]


def _section(section: Section, view: View) -> Object:
    comparison = section.comparison
    result = {
        "title": section.title, "before": _run(comparison.before), "after": _run(comparison.after),
        "wrong": [{**_shader(shader), "detail": detail}
                  for shader, detail in comparison.wrong.items()],
        "shared": len(comparison.shaders), "affected": len(comparison.affected),
        "measures": [_measure(comparison, change, view)
                     for change in shown_changes(comparison, view)],
        "lost": list(map(_shader, comparison.lost)),
        "gained": list(map(_shader, comparison.gained)),
        "notes": list(map(_note, notes(comparison))), "warnings": section.warnings,
        "failed_gates": list(map(_note, section.failed_gates))}
    if time := compile_time_object(comparison):
        result["compile_time"] = time
    return {**result, "applications": _applications(comparison)} if view.by_app else result


def history_object(history: History) -> Object:
    return {"titles": history.titles, "shaders": history.shaders,
            "totals": {name: [each.after for each in totals]
                       for name, totals in history.totals.items()}}


def _failures(report: Report, gpu: str) -> Object:
    failures = [_note(note) for each, note in report.unpaired_failures if each == gpu]
    return {"failed_gates": failures} if failures else {}


def _by_gpu(report: Report, comparisons: list[Object]) -> Object:
    """The keys that a list of GPUs adds."""
    places = {id(section): place for place, section in enumerate(report.sections)}

    def result(section: Section) -> Object:
        return {key: value for key, value in comparisons[places[id(section)]].items()
                if key not in ("title", "before", "after", "warnings", "compile_time")}

    return {
        "comparisons": [{**each, "gpu": section.gpu or None}
                        for section, each in zip(report.sections, comparisons)],
        "blocks": [{"title": block.title, "gpus": [each.gpu for each in block.sections if each.gpu],
                    "comparisons": [places[id(each)] for each in block.sections]}
                   for block in blocks(report, result)],
        "unpaired": [{"gpu": each.gpu, "run": each.run.name,
                      "side": "before" if each.earlier else "after",
                      **_failures(report, each.gpu)} for each in report.unpaired],
        "histories": {gpu: history_object(each) for gpu, each in report.histories.items() if gpu}}


def render(report: Report) -> list[str]:
    comparisons = [_section(section, report.view) for section in report.sections]
    document: Object = {"version": VERSION, "comparisons": comparisons}
    if history := report.histories.get(""):
        document["history"] = history_object(history)
    if any(section.gpu for section in report.sections):
        document.update(_by_gpu(report, comparisons))
    return [json.dumps(document, allow_nan=False), "\n"]
