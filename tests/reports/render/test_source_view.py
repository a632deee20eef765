"""Source beside assembly in the HTML report, on genc's real runs and in headless Chromium."""
import re
import subprocess

import pytest

LIGHT = """float glow(float distance)
{
    return sqrt(distance);
}
"""
SHADER = """#version 450
#include "light.glsl"
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 colour;
""" + "// </script><img src=x>\n" * 20 + """void main()
{
    colour = place;
    colour.x = exp2(place.x);
    colour.y = glow(place.y);
}
"""
SHOWN = ".shader-code:not([hidden]) "


class Game:
    """A folder of shaders, with its database beside it."""

    def __init__(self, build, folder):
        self.program, self.folder = build / "shaderstat", folder
        (folder / "game").mkdir()

    def shaderstat(self, *words):
        done = subprocess.run([self.program, *words], cwd=self.folder, capture_output=True,
                              text=True, timeout=300)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def measure(self, name, files):
        for path, text in files.items():
            (self.folder / "game" / path).write_text(text)
        self.shaderstat("run", "-j1", f"--name={name}", "game")


@pytest.fixture(scope="module")
def edited(build, tmp_path_factory):
    """One line is removed from the shader, and one is added to its include."""
    game = Game(build, tmp_path_factory.mktemp("edited"))
    game.measure("before", {"a.frag": SHADER, "light.glsl": LIGHT})
    game.measure("after", {
        "a.frag": SHADER.replace("    colour.x = exp2(place.x);\n", ""),
        "light.glsl": LIGHT.replace("{", "{\n    distance = cos(sin(distance));")})
    return game.shaderstat("compare", "--format=html")


def lines(page):
    """The cost in instructions, before and after, of each line that has one."""
    rows = page.value(f"all('{SHOWN}.line[role]').map(row => Array.from(row.children, "
                      "cell => cell.textContent))")
    return {text.strip(): (int(cost.split()[0]), int(cost.split()[-1]))
            for cost, _, _, text in rows if cost}


def opcodes(page):
    return [[text.split()[0] for text in page.texts(f"{SHOWN}.{side} .instruction .text")]
            for side in ("before", "after")]


def test_pointing_at_a_line_shows_its_instructions(edited, browse):
    page = browse(edited)
    costs = lines(page)
    assert costs["distance = cos(sin(distance));"] == (0, 2)
    assert costs["colour.x = exp2(place.x);"][1] == 0 and costs["return sqrt(distance);"] == (1, 1)
    totals = re.search(r"instructions (\d+) → (\d+)", page.texts(".code select")[0]).groups()
    assert list(map(sum, zip(*costs.values()))) == list(map(int, totals))
    assert page.texts(SHOWN + ".file")[:2] == ["a.frag", "light.glsl"]
    assert page.texts(SHOWN + "del") == ["    colour.x = exp2(place.x);"]
    assert page.texts(SHOWN + ".shortcut")[0] == "light.glsl:3 (added)"
    assert opcodes(page) == [[], ["math.sin", "math.cos"]]
    page.point(SHOWN + ".line", "return sqrt")
    assert opcodes(page) == [["math.sqrt"], ["math.sqrt"]]
    page.point(SHOWN + ".line", "= glow(")
    assert {"math.sin", "math.cos", "math.sqrt"} <= set(opcodes(page)[1])

    page.click(SHOWN + "label", "Whole assembly")
    assert list(map(len, opcodes(page))) == list(map(int, totals))
    page.point(SHOWN + ".before .instruction", "math.exp")
    assert "exp2(place.x)" in page.texts(SHOWN + "[aria-selected=true]")[0]
    folded = len(page.texts(SHOWN + ".line"))
    page.click(SHOWN + ".fold")
    assert len(page.texts(SHOWN + ".line")) > folded + 15 and not page.value("all('img').length")


@pytest.mark.parametrize("dark", [False, True])
def test_by_keyboard_in_a_narrow_window(edited, browse, dark):
    page = browse(edited, width=360, dark=dark)
    page.tab_to(".shaders td button", "SIMD16")
    page.press("Enter")
    assert page.value("one('.code select').value").startswith("a.frag FS SIMD16")
    page.tab_to(SHOWN + ".source")
    page.press("ArrowDown")
    assert "return sqrt" in page.texts(SHOWN + "[aria-selected=true]")[0]
    assert page.texts(SHOWN + ".after .instruction .text")[0].startswith("math.sqrt (16)")
    assert page.overflow() == 0 and page.least_contrast() >= 4.5


def test_a_new_shader_over_its_budget_has_its_costliest_lines(build, tmp_path, browse):
    game = Game(build, tmp_path)
    game.measure("before", {"b.frag": "#version 450\nvoid main() {}\n"})
    game.measure("after", {"a.frag": SHADER, "light.glsl": LIGHT})
    page = browse(game.shaderstat("compare", "--format=html", "--budget=instructions=4"))
    assert re.match(r"a.frag FS \w+: .*\n    (a.frag|light.glsl):\d+ has ",
                    page.texts(".alarm pre")[0])
    assert page.value("one('.code select').value").endswith("only in the later run")
    assert page.texts(SHOWN + ".listing strong") == ["After"]
    assert page.texts(SHOWN + ".controls > span") == ["Costliest:"]
    assert lines(page)["return sqrt(distance);"] == (1, 1)


def test_spirv_without_lines_has_its_ids(build, tmp_path, browse):
    game = Game(build, tmp_path)
    for name, body in ("before", "place"), ("after", "sin(place)"):
        (tmp_path / "a.frag").write_text("#version 450\nlayout(location = 0) in vec4 place;\n"
                                         "layout(location = 0) out vec4 colour;\n"
                                         f"void main() {{ colour = {body}; }}\n")
        subprocess.run(["glslangValidator", "-V", "a.frag", "-o", "game/a.spv"], cwd=tmp_path,
                       check=True, capture_output=True)
        game.measure(name, {})
    page = browse(game.shaderstat("compare", "--format=html"))
    assert "SPIR-V %" in page.texts(SHOWN + "[aria-selected=true]")[0]
    assert opcodes(page)[1][:4] == ["math.sin"] * 4
