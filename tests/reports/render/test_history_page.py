"""Opens the page of `shaderstat history` in headless Chromium, and uses it."""
import random

import pytest

pytestmark = pytest.mark.python_only
HOSTILE = "</script><img src=x onerror=document.title='hit'><!--"
FAILS = {"status": "crashed", "message": "signal 11"}


@pytest.fixture
def run(store):
    """Stores a run of genc. A number stands for a shader with that many instructions."""
    def add(name, shaders, left_out=(), **columns):
        store(name, {path: facts if isinstance(facts, dict) else {"instructions": facts}
                     for path, facts in shaders.items()}, **{"compiler": "genc 1.1", **columns})
        store.connection.executemany(
            "INSERT INTO run_properties SELECT id, 'left out ' || ?, 1 FROM runs WHERE name = ?",
            [(path, name) for path in left_out])
    return add


@pytest.fixture
def history(command, browse):
    def visit(*words, **how):
        result = command("history", *words)
        assert (result.status, result.err) == (0, "")
        return browse(result.out, **how)
    return visit


def runs(page):
    """Each run's name, total, count of shaders and remarks, oldest first."""
    return [(name, total, count, remarks)
            for name, _, _, total, count, _, remarks in reversed(page.rows(".runs"))]


def changes(page, table):
    return [(row[0], row[1], *row[4:6]) for row in page.rows(table)]


@pytest.fixture
def eventful(run):
    run("first", {"a/x": 10, "a/y": 20, "b/z": 70})
    run("added", {"a/x": 10, "a/y": 20, "b/z": 70, "b/new": 900})
    run("failed", {"a/x": 10, "a/y": FAILS, "b/z": 70, "b/new": 900})
    run("wrong", {"a/x": {"instructions": 1, "code": "bad", "wrong": "output 0"}, "a/y": 20,
                  "b/z": 70, "b/new": 900})
    run("unchecked", {"a/x": {"instructions": 1, "code": "bad"}, "a/y": 20,
                      "b/z": 70, "b/new": 900})
    run("only", {"a/x": 15}, left_out=["a/y", "b/z", "b/new"])
    run("shard", {"a/y": 20, "b/z": 70}, shard=1, shard_count=2)
    run("cut", {"a/x": 15}, finished=0)
    run("folder", {"z": 70, "new": 900}, corpus="/c/b")
    run("deleted", {"a/x": 15, "a/y": 20, "b/new": 800})


def test_only_a_shaders_own_change_moves_the_total(eventful, history):
    page = history()
    assert runs(page) == [
        ("first", "1,000", "3", ""),
        ("added", "1,000", "4", "1 new"),
        ("failed", "1,000", "3", "1 failed to compile"),
        ("wrong", "1,000", "3", "1 WRONG"),
        ("unchecked", "1,000", "3", "1 WRONG"),
        ("only", "1,005", "1", "3 left out by --only-changed"),
        ("shard", "1,005", "2", "shard 1/2; 2 in another shard"),
        ("cut", "1,005", "1", "unfinished; 3 not reached"),
        ("folder", "1,005", "2", "2 outside the run's paths"),
        ("deleted", "905", "3", "1 gone")]
    assert page.value("all('.chart circle').map(each => +each.matches('.partial'))") == [
        0, 0, 0, 0, 0, 1, 1, 1, 1, 0]
    assert len(page.texts(".chart .fault")) == 2
    assert page.texts(".scope .total") == [
        "1,000 → 905 in 4 shaders", "The last run measured 3 of them, which add up to 835."]
    assert changes(page, ".applications") == [("a", "+16.67%", "30", "35"),
                                              ("b", "-10.31%", "970", "870")]
    page.select("[name=count]", "the last run")
    assert page.texts(".scope .total") == ["930 → 835 in 3 shaders"]
    page.select("[name=count]", "all these runs")
    assert page.texts(".scope .total") == ["none was measured"]
    page.select("[name=to]", "failed")
    assert page.texts(".scope .total") == ["80 → 80 in 2 shaders"]


def test_a_span_that_begins_with_a_partial_run_starts_from_earlier_values(eventful, history):
    page = history(picks="#from=cut&filter=new")
    assert page.texts(".scope .total") == ["900 → 800 in 1 shader"]
    page.select("[name=from]", "deleted")
    assert page.texts(".scope .total") == ["800 → 800 in 1 shader"]


def test_from_the_total_to_a_shader_and_its_run_by_keyboard(eventful, history):
    page = history()
    page.tab_to(".applications td button", "a")
    page.press("Enter")
    assert changes(page, ".shaders") == [("a/x FS SIMD8", "+50.00%", "10", "15"),
                                         ("a/y FS SIMD8", "0%", "20", "20")]
    page.press("Home", "ArrowRight", "ArrowRight")
    assert page.texts(".main figcaption") == ["failed: 30; no change; 1 failed to compile"]
    assert [(row[0], row[-1]) for row in page.rows(".shaders")] == [
        ("a/y FS SIMD8", "failed to compile")]
    assert "a/y: crashed: signal 11" in page.texts(".run")[0]
    page.press("Escape")
    page.tab_to(".shaders td button", "only")
    page.press("Enter")
    assert page.texts(".main figcaption") == ["only: 15; +5 (+50.00%)"]
    assert page.texts(".run > pre") == ["shaderstat diff failed only 'a/x FS SIMD8'"]
    assert page.value("location.hash") == "#application=a&shader=a%2Fx+FS+SIMD8&run=only"
    page.value("new Promise(done => { addEventListener('popstate', done); history.back() })")
    assert page.texts(".scope .total") == ["30 → 35 in 2 shaders"]


def test_compilers_gpus_and_corpora_are_kept_apart(run, history):
    def shaders(count, source):
        return {"x": {"instructions": count, "source": source}}

    for name, count, version in ("old", 10, "1.0"), ("new", 8, "1.1"):
        run(f"{name}@kbl", shaders(count, 1), compiler=f"genc {version}",
            options="--option gpu=kbl")
        run(f"{name}@tgl", shaders(count + 100, 1), options="--option gpu=tgl")
    run("mesa", shaders(500, 1), compiler="Mesa 25.0.1 kbl")
    run("other", shaders(700, 2), corpus="/other", prefix="other/")
    run("moved", shaders(7, 1), corpus="/moved", prefix="moved/")
    run("tried", shaders(9, 1), options="--skip share")
    page = history()
    assert page.value("all('[name=timeline] option').map(each => each.text)") == [
        "genc on kbl, /c/ (4 runs)", "genc on tgl (2 runs)", "Mesa on kbl (1 run)",
        "genc on kbl, /other/ (1 run)"]
    assert runs(page) == [("old", "10", "1", ""),
                          ("new", "8", "1", "compiler: genc 1.0 → genc 1.1"),
                          ("moved", "7", "1", ""),
                          ("tried", "9", "1", "settings: default → --skip share")]
    assert len(page.texts(".chart .setup")) == 2
    assert "differ in: compiler, settings" in page.texts(".caution")[0]
    page.select("[name=settings]", "default")
    assert page.texts(".scope .total") == ["10 → 7 in 1 shader"]
    page.select("[name=timeline]", "tgl")
    assert [row[:2] for row in runs(page)] == [("old", "110"), ("new", "108")]
    assert not page.texts(".caution")


def test_imported_logs_with_lost_shaders_fractions_and_a_new_measure(command, log, history):
    for name, lines in enumerate([
            ["a FS SIMD8: 0.1 cycles", "a FS SIMD16: 0.2 cycles"],
            ["a FS SIMD8: 0.7 cycles, 4 threads"],
            ["a FS SIMD8: 0.1 cycles, 2 threads", "a FS SIMD16: 0.2 cycles, 1 threads"]]):
        command("import", f"--name={name}@v3d", log("run.log", *lines))
    page = history()
    assert [row[:3] for row in runs(page)] == [
        ("0", "0.3", "2"), ("1", "0.9", "1"), ("2", "0.3", "2")]
    assert runs(page)[1][3].startswith("1 LOST; measures: cycles → cycles, threads")
    assert page.texts(".figure.faint") == ["0%"] and page.texts(".figure.hurt") == ["-40.00%"]
    page.click(".card", "threads")
    assert [row[1] for row in runs(page)] == ["", "5", "3"]


def test_random_histories_agree_with_plain_sums(run, history):
    chance = random.Random(1)
    values, stored = {f"app{n % 3}/{n}": chance.randrange(50) for n in range(40)}, []
    for number in range(15):
        for path in chance.sample(sorted(values), 8):
            values[path] = chance.randrange(50)
        stored.append({path: values[path] for path in chance.sample(sorted(values), 25)})
        run(f"r{number}", stored[-1])
    held = {path: value for each in reversed(stored) for path, value in each.items()}
    totals = [held.update(each) or f"{sum(held.values()):,}" for each in stored]
    assert [row[1] for row in runs(history())] == totals


@pytest.mark.parametrize("dark", [False, True])
def test_names_stay_text_in_a_narrow_window(run, history, dark):
    name = HOSTILE
    for count in 1, 2:
        run(f"{name}{count}", {name: count, "y": {**FAILS, "message": name}, "z": 1}, subject=name,
            options=name * count, git_commit="0123456789abcdef")
    page = history(width=360, dark=dark)
    assert runs(page)[0][3].endswith("; 1 program that no run compiled")
    page.click(".shaders td button", name)
    assert name in page.texts(".scope")[0] and name in page.texts(".run h3")[0]
    assert not page.value("all('img').length")
    assert page.overflow() == 0 and page.least_contrast() >= 4.5


def test_choosing_runs_and_measures(run, history):
    for name in "night-1", "try", "night-2", "night-3":
        for gpu in "kbl", "tgl":
            run(f"{name}@{gpu}", {"x": {"instructions": 1, "cycles": 2}},
                options=f"--option gpu={gpu}")
    page = history("--last=2", "-m", "CYCLES", "night-*")
    assert [row[:2] for row in runs(page)] == [("night-2", "2"), ("night-3", "2")]
    assert page.texts(".card .name") == ["cycles"]
    assert [row[0] for row in runs(history("try", "night-1@kbl"))] == ["try", "night-1"]
    for name in "build@1", "build@2", "build@3":
        run(name, {"x": 1})
    assert [row[0] for row in runs(history("--last=2"))] == ["build@2", "build@3"]


@pytest.mark.parametrize("words, message", [
    (["day-*"], "no run that matches 'day-*'; the latest are: none, one"),
    (["-m", "cylces"], "no measure is called 'cylces'"),
    (["--last=0"], "'0' is not a number of runs"),
    (["none"], "has measured a shader"),
    (["-o", "shaderstat.db"], "would overwrite the database"),
    (["--db", "absent.db"], "there is no database")])
def test_refusals(run, command, words, message):
    run("one", {"x": 1})
    run("none", {"x": FAILS})
    result = command("history", *words)
    assert (result.status, result.out) == (2, "") and message in result.err
