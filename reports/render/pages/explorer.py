"""The part of a report that a reader can steer: a card for each measure, the shaders, the plots."""
from __future__ import annotations

from html import escape

from reports.change import Change
from reports.changed_code import changed_measures, largest_first
from reports.comparison import Comparison
from reports.render.numbers import format_share
from reports.render.pages.document import data
from reports.render.report import View, totalled_changes

SHADERS = """<h3>Largest changes</h3>
<noscript><p class="warning">The shaders and the plots need JavaScript.</p></noscript>
<div class="controls">
<input class="filter" type="search" placeholder="Filter by name" aria-label="Filter by name">
<select class="effect" aria-label="Which shaders">
<option value="affected">Changed in any measure</option>
<option value="hurt">HURT in this measure</option>
<option value="helped">Helped in this measure</option>
<option value="all">All shaders</option></select></div>
<div class="shaders"></div>"""

PLOTS = """<h3>Spread of <span class="chosen"></span></h3>
<div class="plots">
<figure><canvas class="scatter" role="img" aria-label="Before against after"></canvas>
<figcaption>Before (across) against after (up), on logarithmic scales.
<span class="pointed">Point at a shader for its name; click to find it in the table.</span>
</figcaption></figure>
<figure><canvas class="histogram" role="img" aria-label="Histogram of changes"></canvas>
<figcaption>Affected shaders, by relative change</figcaption></figure>
</div>"""


def shown(comparison: Comparison) -> list[Change]:
    """The measures that changed, or else all of them."""
    return changed_measures(comparison) or totalled_changes(comparison, View())


def share_markup(change: Change) -> str:
    """The relative change of the total, in the colour of its effect."""
    rise, direction = change.shared.after - change.shared.before, change.measure.direction
    effect = "faint" if not rise or direction == "none" else \
        "helped" if (rise > 0) == (direction == "higher") else "hurt"
    sign = "+" if rise > 0 and change.shared.before else ""
    return f'<span class="{effect}">{sign}{escape(format_share(change.shared))}</span>'


def _card(change: Change) -> str:
    sides = ", ".join(f"{len(side.rows)} {word}" for word, side
                      in zip(change.words, (change.helped, change.hurt)) if side.rows)
    return (f'<button class="card"><span class="name">{escape(change.measure.name)}</span>'
            f'<span class="figure">{share_markup(change)}</span><small>{sides}</small></button>')


def cards(comparison: Comparison) -> str:
    return ('<div class="cards" role="group" aria-label="Measure">'
            + "\n".join(map(_card, shown(comparison))) + "</div>")


def shader_data(comparison: Comparison, folder: str, everything: bool) -> str:
    """`after` is sparse, since most patches leave most shaders alone."""
    rows = largest_first(comparison)
    if everything:
        rows += sorted(set(range(len(comparison.shaders))).difference(rows))
    place = {row: index for index, row in enumerate(rows)}
    return data("shader-data", {
        "names": [comparison.names[row].removeprefix(folder) for row in rows],
        "loopsChanged": [place[row] for row in comparison.loops_changed if row in place],
        "measures": [{
            "name": change.measure.name, "direction": change.measure.direction,
            "before": [change.before[row] if change.counted[row] else None for row in rows],
            "changed": [place[row] for row in change.changed],
            "after": [change.after[row] for row in change.changed],
        } for change in shown(comparison)]})
