"""Opens the HTML report in headless Chromium, and uses it."""
import re

import pytest

from reports.compile_time import EARLIER, LATER, CompileTime, Estimate

pytestmark = pytest.mark.python_only
HOSTILE = "</script><img src=x onerror=document.title='hit'><!--"
COUNT = 50_000
# Whether each canvas has something blue, and something orange.
COLOURS = """all("canvas").map(canvas => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [1, -1].map(sign => data.some(
        (red, at) => at % 4 === 0 && data[at + 3] > 150 && sign * (data[at + 2] - red) > 90));
})"""


def in_first_screen(page, selector):
    return page.value(f"all('{selector}').map(each => each.getBoundingClientRect().bottom "
                      "< innerHeight)")


def test_large_page(compare, browse):
    def lines(change):
        return [f"app{n % 7}/{n} FS: {100 + change(n)} inst, 5 sends" for n in range(COUNT)] + [
            f"{HOSTILE} - FS shader: {1000 + change(1)} inst, 5 sends"]

    text = compare(lines(lambda n: 0), lines(lambda n: {7: 50, 8: -60}.get(n, n % 2)),
                   "--format", "html").out
    assert not re.search(r"https?:|<link|<img", text)
    page = browse(text)
    assert page.rows(".shaders")[:2] == [["app1/8.shader_test FS", "-60.00%", "100 → 40"],
                                         ["app0/7.shader_test FS", "+50.00%", "100 → 150"]]
    assert page.texts(".count") == ["1 to 15 of 25,002"]
    assert page.value(COLOURS) == [[True, True], [True, True]]
    assert page.value("one('.histogram').dataset.shaders") == "25002"
    page.click(".next")
    assert page.texts(".count") == ["16 to 30 of 25,002"]
    page.click(".shaders th button", "Change")
    assert page.rows(".shaders")[0][:2] == [HOSTILE + " FS", "+0.10%"]
    page.select(".effect", "Helped")
    assert [row[0] for row in page.rows(".shaders")] == ["app1/8.shader_test FS"]
    page.select(".effect", "All")
    page.type(".filter", "APP3/10. fs")
    assert page.rows(".shaders") == [["app3/10.shader_test FS", "", "100"]]
    assert len(page.rows(".applications")) == 8
    assert page.value("all('*').length") < 1000 and not page.value("all('img').length")


@pytest.fixture
def troubled(store, command):
    """A report with every kind of fault, on shaders in a long folder."""
    folder = "/home/someone/game/shaders/"
    same = {f"same/{n}.frag": {"instructions": 9, "cycles": 9} for n in range(30)}
    store("before", {**same, **{f"a/{name}.frag": {"instructions": 10, "cycles": 100}
                                for name in ("slow", "long", "bad", "broken")}}, prefix=folder)
    store("after", {
        **same, "a/slow.frag": {"instructions": 10, "cycles": 900},
        "a/long.frag": {"instructions": 12, "cycles": 110},
        "a/bad.frag": {"instructions": 1, "wrong": f"{HOSTILE}\nreduce {folder}a/bad.frag"},
        "a/broken.frag": {"status": "refused", "message": f"{folder}a/broken.frag:3: no"}},
        prefix=folder)
    return command("compare", "--format=html", "--budget=cycles=500").out


def test_the_verdict_the_faults_and_the_largest_change_come_first(troubled, browse):
    page = browse(troubled)
    assert page.texts(".verdict > strong") == ["FAILED"]
    wrong, budget, *_, failing, lost = page.texts(".alarm pre")
    assert wrong == (f"a/bad.frag FS SIMD8: {HOSTILE}\n"
                     "reduce /home/someone/game/shaders/a/bad.frag")
    assert budget.startswith("a/slow.frag FS SIMD8: 900 cycles, limit 500")
    assert failing == "a/broken.frag: refused: a/broken.frag:3: no"
    assert lost == "a/broken.frag FS SIMD8"
    assert page.rows(".shaders") == [["a/long.frag FS SIMD8", "+20.00%", "10 → 12", "100 → 110"],
                                     ["a/slow.frag FS SIMD8", "", "10", "100 → 900"]]
    assert set(in_first_screen(page, ".verdict, .alarm, .shaders tbody tr")) == {True}
    assert page.value("document.body.innerText").count("/home/someone") == 2  # Header and command.


def test_the_keyboard_chooses_a_measure(troubled, browse):
    page = browse(troubled)
    page.tab_to(".card", "cycles")
    page.press("Enter")
    assert page.rows(".shaders")[0][:3] == ["a/slow.frag FS SIMD8", "+800.00%", "100 → 900"]
    assert page.texts(".chosen") == ["cycles"]
    page.tab_to(".shaders th button", "Shader")
    page.press("Enter")
    assert page.rows(".shaders")[0][0] == "a/long.frag FS SIMD8"


@pytest.mark.parametrize("dark", [False, True])
def test_a_narrow_window_in_light_and_dark(troubled, browse, dark):
    page = browse(troubled, width=360, dark=dark)
    assert page.overflow() == 0 and page.least_contrast() >= 4.5
    assert page.value("getComputedStyle(document.body).backgroundColor == 'rgb(255, 255, 255)'") \
        != dark


@pytest.mark.parametrize("after, word", [
    ([(10, 5), (10, 5)], "No changes"), ([(9, 5), (10, 5)], "Better"),
    ([(11, 5), (10, 5)], "Worse"), ([(9, 6), (10, 5)], "Mixed"),
    ([(9, 5), (11, 5)], "Inconclusive"), ([(10, 5)], "Worse"), ([(9, 5)], "Mixed")])
def test_verdicts(compare, after, word):
    def lines(counts):
        return [f"a FS SIMD{8 << n}: {size} inst, {sends} sends"
                for n, (size, sends) in enumerate(counts)]

    assert f"<strong>{word}</strong>" in compare(lines([(10, 5)] * 2), lines(after),
                                                 "--format=html").out


def test_a_fault_on_the_last_gpu_is_seen_at_once(store, command, browse):
    for gpu, count in ("a", 9), ("b", 9), ("c", 20):
        store(f"before@{gpu}", {"x": {"instructions": 10}})
        store(f"after@{gpu}", {"x": {"instructions": count}})
    page = browse(command("compare", "--format=html", "--fail-above=inst=5", "before", "after").out)
    assert [row[:3] for row in page.rows(".overview")] == [
        ["a and b had the same results", "Better", "-10.00% instructions"],
        ["c", "FAILED", "+100.00% instructions"]]
    assert in_first_screen(page, ".overview") == [True]
    page.click(".overview tr:last-child a")
    assert page.value("one(':target h2').textContent") == "c"


def test_series_page_has_plots_and_diffs(store, command, browse):
    for count in (3, 2, 1):
        store(f"r{count}", {"x": {"instructions": count, "sends": 1, "code": "a <b>\n" * count}})
    page = browse(command("series", "--format", "html", "r3", "r2", "r1").out)
    assert [row[0] for row in page.rows(".overview")] == ["The whole series (2 steps)", "r2", "r1"]
    assert page.texts(".series strong") == ["instructions", "sends"]
    page.tab_to(".series .chart")
    page.press("Home", "ArrowRight")
    assert page.texts(".series figcaption")[0] == "2 at r2"
    assert [row[2] for row in page.rows(".shaders")] == ["3 → 1", "3 → 2", "2 → 1"]
    assert page.value("all('.diff .removed').map(each => each.textContent)") == ["-a <b>"] * 4


def test_a_gpu_of_one_side_that_fails_the_command_fails_the_page(store, command, browse):
    for name, count in ("before@a", 1), ("before@old", 1), ("after@a", 1), ("after@new", 9):
        store(name, {"x": {"instructions": count}})
    for option, words in ("-c", []), ("--budget=inst=5", ["new"]), ("--fail-above=inst=0", ["old"]):
        result = command("compare", "--format=html", option, "before", "after")
        page = browse(result.out)
        assert [text.split()[0] for text in page.texts(".failed > div")] == words
        assert result.status == len(words)


def set_property(store, run, key, value):
    store.connection.execute(
        "INSERT INTO run_properties SELECT id, ?, ? FROM runs WHERE name = ?", (key, value, run))


def test_new_and_deleted_shaders_are_listed_and_are_no_fault(store, command, browse):
    for name, own in ("before", "old"), ("after", "new"):
        store(name, {"same": {"instructions": 1}, own: {"instructions": 7}}, prefix="game/")
        set_property(store, name, "shaders of", name)
    page = browse(command("compare", "--format=html").out)
    assert page.texts(".verdict :is(strong, li)") == [
        "Only new or deleted shaders", "1 new program", "1 deleted program"]
    assert page.texts(".notes pre") == ["new (FS SIMD8: 7 instructions)", "old"]
    assert not page.texts(".alarm")


def test_the_verdict_on_compile_time_is_near_the_top(store, command, browse):
    def slower(name):
        return Estimate(name=name, before=2.0, after=2.2, low=0.125, high=0.25)

    time = CompileTime(slower(""), [slower("share")], [slower("game/x")], 1, 1, 9, 5.0, [])
    for name, key, value in ("before", EARLIER, ""), ("after", LATER, time.to_json()):
        store(name, {"x": {"instructions": 1}}, prefix="game/")
        set_property(store, name, f"timing {key}1", value)
    page = browse(command("compare", "--format=html").out)
    assert page.texts(".time .hurt") == [
        "Compile time: 10.0% slower (95% interval +6.2% to +12.5%)."]
    assert [row[0] for row in page.rows(".slower")] == ["pass share", "x"]
    assert in_first_screen(page, ".time, .slower") == [True, True]


def test_a_page_without_source_lines_says_why(store, command, compare, browse):
    page = browse(compare(["a FS: 1 inst"], ["a FS: 2 inst"], "--format=html").out)
    assert page.texts(".why") == [
        "No code is shown: 'after.log' was read from a log, which has no source or code."]
    for count in 1, 2:
        store(f"plain{count}", {"x": {"instructions": count}}, compiler="Mesa 25.0.1 navi21")
        store(f"kept{count}", {"x": {"instructions": count, "code": "s_nop\n" * count}},
              compiler="Mesa 25.0.1 navi21")
    reason, = browse(command("compare", "--format=html", "plain1", "plain2").out).texts(".why")
    assert "only genc tells the source line" in reason and "--option assembly=1" in reason
    page = browse(command("compare", "--format=html", "kept1", "kept2").out)
    assert page.texts(".why")[0].startswith("No source lines: 'kept2' was made by Mesa")
    assert page.texts(".diff .added") == ["+s_nop"]


def test_only_a_new_programs_failure_is_an_alarm(store, command, browse):
    refused = {"status": "refused", "message": "no"}
    store("before", {"x": {"instructions": 1}, "old": refused})
    store("after", {"x": {"instructions": 1}, "old": refused, "new": refused})
    page = browse(command("compare", "--format=html").out)
    assert page.texts(".alarm > *") == ["1 new program failing", "new: refused: no"]
    assert page.texts(".verdict p")[0].endswith("2 programs did not compile.")


def test_instructions_lead_unless_the_user_gives_the_order(compare):
    runs = ["a FS: 1 sends, 1 inst"], ["a FS: 2 sends, 2 inst"]
    for options, first in ([], "instructions"), (["-m", "sends,inst"], "sends"):
        text = compare(*runs, "--format=html", *options).out
        assert re.search(r'"card"><span class="name">(\w+)', text)[1] == first
