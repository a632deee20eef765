"""`--format json`. docs/user/json.md describes it; later versions only add keys."""
from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import Any

from reports.change import Change, Side, relative_change
from reports.comparison import Comparison
from reports.history import History
from reports.model import Number, Run, Shader, shader_name
from reports.notes import notes
from reports.render.report import Report, Section, View, shown_changes

VERSION = 1
Object = dict[str, Any]


def _optional(value: Any) -> Object | None:
    return None if value is None else asdict(value)


def _shader(shader: Shader) -> Object:
    return {"name": shader_name(shader), "path": shader[0], "stage": shader[1],
            "occurrence": shader[2]}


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
    return {**asdict(change.measure), "count": change.count,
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
        "notes": list(map(asdict, notes(comparison))), "warnings": section.warnings,
        "failed_gates": list(map(asdict, section.failed_gates))}
    return {**result, "applications": _applications(comparison)} if view.by_app else result


def history_object(history: History) -> Object:
    return {"titles": history.titles, "shaders": history.shaders,
            "totals": {name: [each.after for each in totals]
                       for name, totals in history.totals.items()}}


def render(report: Report) -> list[str]:
    document: Object = {"version": VERSION, "comparisons": [
        _section(section, report.view) for section in report.sections]}
    if report.history:
        document["history"] = history_object(report.history)
    return [json.dumps(document, allow_nan=False), "\n"]
