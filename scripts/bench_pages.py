"""Times `shaderstat history` on 200 generated runs of 10,000 shaders, and its page in Chromium.
Exits 1 if a figure is past its bound."""
import importlib
import pathlib
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from typing import Callable

from timing import ROOT, SHADERSTAT, Table, measure, scratch_folder

RUNS, SHADERS = 200, 10_000
MEASURES = 11  # As many as genc has.
CHANGED_PERCENT = 5
# Scatters the shaders that a run changes, and by how much.
NOISE = "((shader * 7919 + ?1 * 104729) * (shader + ?1) % 1000003)"


def write_database(path: pathlib.Path) -> None:
    """Every run changes a twentieth of the shaders, in every measure."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript((ROOT / "schema.sql").read_text(encoding="utf-8"))
        execute = connection.execute
        for index in range(SHADERS):
            execute("INSERT OR IGNORE INTO programs (id, path) VALUES (?, ?)",
                    (index // 2, f"game{index // 400}/{index // 2}.frag"))
            execute("INSERT INTO shaders (id, program, stage, variant) VALUES (?, ?, 'FS', ?)",
                    (index, index // 2, f"SIMD{8 << index % 2}"))
        for run in range(1, RUNS + 1):
            execute("INSERT INTO runs (id, name, compiler, corpus, finished) "
                    "VALUES (?1, 'night-' || ?1, 'genc 1.1', '/shaders', 1)", (run,))
            execute("INSERT INTO outcomes (run, program, status) "
                    "SELECT ?, id, 'compiled' FROM programs", (run,))
            execute("INSERT INTO results (run, shader, source_hash, code_hash) "
                    "SELECT ?1, id, program * 982451653, id * 1000000007 + ?1 FROM shaders", (run,))
            if run == 1:
                execute("INSERT INTO measurements SELECT 1, measures.id, shaders.id, "
                        "(100 + shaders.id * 7919 % 900) * measures.id FROM measures "
                        "CROSS JOIN shaders WHERE measures.id <= ?", (MEASURES,))
            else:
                execute(f"INSERT INTO measurements SELECT ?1, measure, shader, value + iif({NOISE} "
                        f"% 100 < ?2, ({NOISE} * measure / 100 % 9 - 5) * measure, 0) "
                        "FROM measurements WHERE run = ?1 - 1", (run, CHANGED_PERCENT))


def time_page(table: Table, page: pathlib.Path) -> None:
    sys.path.append(str(ROOT))
    module = importlib.import_module("tests.reports.render.browser")
    with closing(module.Browser(page.parent / "profile")) as browser:
        browser.look()
        actions: tuple[tuple[str, float, Callable[[], object]], ...] = (
            ("open the page", 3, lambda: browser.open(page.as_uri())),
            ("choose a measure", 1, lambda: browser.click(".card", "cycles")),
            ("choose a run", 1, lambda: browser.click(".chart")),
            ("filter the shaders", 1, lambda: browser.type("[name=filter]", "game")),
            ("choose a shader", 1, lambda: browser.click(".shaders td button")))
        for title, bound, action in actions:
            started = time.monotonic()
            action()
            browser.value("0")
            seconds = time.monotonic() - started
            table.require(f"{seconds:.2f} s to {title}, under {bound} s",
                          seconds < bound and not browser.problems())


def main() -> int:
    table = Table(f"history of {RUNS} runs of {SHADERS:,} shaders")
    with scratch_folder() as folder:
        write_database(folder / "shaderstat.db")
        page = folder / "history.html"
        cost = table.row("write the page", measure(SHADERSTAT, "history", "-o", page))
        table.require("under 20 s and 300 MB", cost.cpu < 20 and cost.megabytes < 300)
        megabytes = page.stat().st_size / 1e6
        table.require(f"a page of {megabytes:.1f} MB, under 5 MB", megabytes < 5)
        if shutil.which("chromium"):
            time_page(table, page)
        else:
            print("  the page is not opened, since Chromium is not installed")
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
