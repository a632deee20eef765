"""What both pages are made of: the file around them, tables, and data for their scripts."""
from __future__ import annotations

import base64
import json
import pathlib
import zlib
from html import escape
from typing import Iterable, Sequence

from reports.render.report import Table

_FOLDER = pathlib.Path(__file__).parent
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def table(cells: Table, kind: str) -> str:
    return markup_table([[escape(cell) for cell in row] for row in cells], kind)


def markup_table(cells: Table, kind: str) -> str:
    """The cells are HTML already."""
    rows = ["<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(cells)], cells)]
    return (f'<div class="scroll" tabindex="0"><table class="{kind}"><thead>{rows[0]}</thead>'
            "<tbody>" + "\n".join(rows[1:]) + "</tbody></table></div>")


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def data(name: str, value: object) -> str:
    # With no `<` in it, nothing in a shader's name can end the element.
    text = _json(value).replace("<", "\\u003c")
    return f'<script type="application/json" class="{name}">{text}</script>'


def packed(value: object) -> str:
    """For bulky data, which a script unpacks only when it is wanted."""
    return base64.b64encode(zlib.compress(_json(value).encode(), 5)).decode()


def _joined(folder: str, names: Sequence[str]) -> str:
    return "\n".join((_FOLDER / folder / name).read_text(encoding="utf-8") for name in names)


def document(title: str, body: Iterable[str], styles: Sequence[str],
             scripts: Sequence[str]) -> list[str]:
    """The scripts share one scope, and each may use those before it."""
    return [f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>
{_joined("styles", ["base.css", *styles])}</style>
</head>
<body>
<main>
""", *(part + "\n" for part in body), f"""</main>
<script>
"use strict";
{_joined("scripts", ["dom.js", "numbers.js", "table.js", "line_chart.js", *scripts])}</script>
</body>
</html>
"""]
