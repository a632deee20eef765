"""Opens the HTML report in headless Chromium, and uses it."""
import html
import json
import os
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.python_only
HOSTILE = "</script><img src=x onerror=document.title='hit'><!--"
COUNT = 50_000

PROBE = """
const one = selector => document.querySelector(selector);
const all = selector => Array.from(document.querySelectorAll(selector));
const firstRow = () => all(".shaders tbody tr:first-child td").map(cell => cell.textContent);
function enter(selector, value, event) {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event(event));
}
function has(canvas, wanted) {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && data[at + 3] > 150 && wanted(red, data[at + 2]));
}
const colours = canvas => [has(canvas, (red, blue) => blue > red + 90),
                           has(canvas, (red, blue) => red > blue + 90)];
"""


@pytest.fixture
def browse(tmp_path):
    """Runs statements after the page's own script, and returns what they put in `seen`."""
    if not shutil.which("chromium"):
        pytest.skip("Debian's chromium package is not installed")

    def run(page, statements):
        (tmp_path / "page.html").write_text(
            f"{page}<script>{PROBE} const seen = {{}}; {statements}; "
            "document.body.textContent = JSON.stringify(seen);</script>")
        done = subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-dev-shm-usage",
             *["--no-sandbox"] * (os.geteuid() == 0),  # Root cannot start it otherwise.
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom",
             (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=300)
        found = re.search(r"<body>(\{.*\})\s*</body>", done.stdout)
        assert found, done.stderr
        return json.loads(html.unescape(found[1]))
    return run


def test_large_page(compare, browse):
    def lines(change):
        return [f"app{n % 7}/{n} FS: {100 + change(n)} inst, 5 sends" for n in range(COUNT)] + [
            f"{HOSTILE} - FS shader: {1000 + change(1)} inst, 5 sends"]

    page = compare(lines(lambda n: 0), lines(lambda n: {7: 50, 8: -60}.get(n, n % 2)),
                   "--format", "html").out
    assert not re.search(r"https?:|<link|<img", page)
    seen = browse(page, """
        seen.worst = firstRow();
        seen.count = one(".count").textContent;
        seen.plots = all("canvas").map(colours);
        seen.binned = one(".histogram").dataset.shaders;
        all(".shaders th button")[1].click();
        seen.best = firstRow();
        one(".next").click();
        seen.next = one(".count").textContent;
        enter(".effect", "helped", "change");
        seen.helped = one(".count").textContent;
        enter(".effect", "all", "change");
        enter(".filter", "ONERROR fs", "input");
        seen.found = firstRow()[0];
        seen.applications = all(".applications tbody tr").length;
        seen.small = all("*").length < 1000;
        seen.images = all("img").length""")
    assert seen == {
        "worst": ["app0/7.shader_test FS", "100 → 150 (+50.00%)", "5"],
        "best": ["app1/8.shader_test FS", "100 → 40 (-60.00%)", "5"],
        "count": "1 to 100 of 25002", "next": "101 to 200 of 25002", "helped": "1 to 1 of 1",
        "plots": [[True, True], [True, True]], "binned": "25002", "found": HOSTILE + " FS",
        "applications": 8, "small": True, "images": 0}


def test_series_page_has_plots_and_diffs(store, command, browse):
    for count in (3, 2, 1):
        store(f"r{count}", {"x": {"instructions": count, "sends": 1, "code": "a <b>\n" * count}})
    seen = browse(command("series", "--format", "html", "r3", "r2", "r1").out, """
        seen.plots = all(".history figcaption").map(each => each.textContent);
        seen.drawn = all(".history canvas").map(each => has(each, red => red < 60));
        seen.tables = all(".shaders tbody tr").length;
        seen.removed = all(".diff .removed").map(each => each.textContent)""")
    assert seen == {"plots": ["instructions", "sends"], "drawn": [True, True], "tables": 3,
                    "removed": ["-a <b>"] * 4}
