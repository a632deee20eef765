"""`shaderstat run` with a project file: finding it, what it gives each shader, and its GPUs."""
import json
import pathlib
import re
import subprocess

import pytest

MAIN = "void main() {}\n"


def write(files):
    for name, text in files.items():
        pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(name).write_text(text)


def settings(shaderstat, run):
    rows = shaderstat.query("SELECT substr(key, 10), value FROM run_properties JOIN runs ON "
                            "id = run WHERE name = ? AND key GLOB 'settings *'", run)
    return {name: " ".join(json.loads(value)["words"]) for name, value in rows}


@pytest.fixture
def game():
    write({"game/shaderstat.toml": """
              paths = ["src"]
              exclude = ["old", "lit.*:A=2:B=20"]
              define = { C = 100, D = false }
              [shaders."lit.*"]
              vary = { A = [1, 2], B = [10, 20] }
              skip = { A = 1, B = 10 }
              [shaders."ui/"]
              define = { C = 200 }""",
           "game/src/lit.shader_test": "1 A B C D\n", "game/src/ui/text.shader_test": "2\n",
           "game/src/old/gone.shader_test": "3\n", "game/tools/debug.shader_test": "4\n"})
    return {"src/lit.shader_test:A=1:B=20": 122, "src/lit.shader_test:A=2:B=10": 113,
            "src/ui/text.shader_test": 202}


def test_names_are_the_same_wherever_it_is_run(fake, game, tmp_path):
    for number, (folder, words, shown) in enumerate([
            ("game", [], "shaderstat.toml"), ("game/src/ui", [], "../../shaderstat.toml"),
            (".", ["game"], "game/shaderstat.toml"),
            (".", ["game/shaderstat.toml"], "game/shaderstat.toml"),
            (".", ["--project=game/shaderstat.toml"], "game/shaderstat.toml")]):
        result = fake("run", f"--name={number}", f"--db={tmp_path}/shaderstat.db", *words,
                      cwd=folder)
        assert result.stderr == f"project: {shown}\n" and "skipped" not in result.stdout
        assert fake.costs(str(number)) == game
    assert fake("compare", "1", "2").stderr == ""


def test_paths_beside_the_files_folder_and_through_a_link(fake, game):
    write({"game/ci/shaderstat.toml": 'paths = ["../src/ui", "../tools"]'})
    pathlib.Path("link").symlink_to("game")
    fake("run", "--name=run", "--project=link/ci", "game/tools")
    assert fake.costs("run") == {"tools/debug.shader_test": 4}


def test_the_search_keeps_to_the_repository(fake, game):
    subprocess.run(["git", "init", "-q"], check=True)
    fake("run", "--name=top")
    assert fake.costs("top") == game
    write({"demo/shaderstat.toml": ""})
    assert "several project files" in fake("run", status=2).stderr
    assert "game/shaderstat.toml is not used" in fake("run", ".").stderr
    subprocess.run(["git", "init", "-q", "game/tools"], check=True)
    assert fake("run", "game/tools").stderr == ""


@pytest.mark.parametrize("words, costs", [
    (["game/src/ui"], {"src/ui/text.shader_test": 202}),
    (["game/src/old/gone.shader_test"], {"src/old/gone.shader_test": 103}),
    (["game/tools"], {"tools/debug.shader_test": 104}),
    (["--no-project", "game/src/ui"], {"text.shader_test": 2}),
    (["-DA=2", "-DC=undefined", "game"], {"src/lit.shader_test:A=2:B=10": 13,
                                          "src/ui/text.shader_test": 4}),
    (["--vary=C=undefined,5", "game/src/ui"], {"src/ui/text.shader_test:C=undefined": 2,
                                               "src/ui/text.shader_test:C=5": 7}),
])
def test_the_command_line_narrows_and_overrides(fake, game, words, costs):
    fake("run", "--name=run", *words)
    assert fake.costs("run") == costs


def test_values_that_the_project_leaves_out_are_refused(fake, game):
    errors = fake("run", "-DA=1", "-DB=10", "game/src/lit.shader_test", status=2).stderr
    assert "leaves out every permutation that has these values" in errors


def test_budgets_gate_a_bare_run_and_spare_a_part(fake, game):
    with open("game/shaderstat.toml", "a") as file:
        file.write('\n[budgets]\n"lit.*" = { instructions = 120 }\n')
    errors = fake("run", cwd="game/src", status=1).stderr
    assert "(../shaderstat.toml:11)" in errors and "A=2" not in errors
    assert "src/lit.shader_test:A=1:B=20 FS SIMD8: 122 instructions, limit 120" in errors
    fake("run", "game/src/ui")


def test_resuming_and_only_changed_find_the_project_again(fake, game):
    fake("run", "--name=before", "--project=game")
    write({"game/src/ui/text.shader_test": "9\n"})
    fake("run", "--name=after", "--project=game")
    fake("run", "--name=third", "--only-changed", "before", "after")
    assert fake.costs("third") == {"src/ui/text.shader_test": 209}
    fake.query("UPDATE runs SET finished = 0 WHERE name = 'after'")
    assert "after: 3 compiled" in fake("run", "--resume").stdout
    fake.query("UPDATE runs SET finished = 0 WHERE name = 'after'")
    file = pathlib.Path("game/shaderstat.toml")
    file.write_text(file.read_text().replace("200", "300"))
    assert "other shaders" in fake("run", "--resume", status=2).stderr


@pytest.mark.parametrize("name", ["shaderstat.toml.txt", "ShaderStat.toml", ".shaderstat.toml"])
def test_a_misnamed_file_is_not_passed_over(fake, name):
    write({name: ""})
    assert f"{name} is not read under that name" in fake("run", status=2).stderr


def test_a_shader_is_named_if_the_options_choose_only_what_is_skipped(fake, game):
    result = fake("run", "-DA=1", "-DB=10", "game")
    assert "warning: src/lit.shader_test is not compiled" in result.stderr


def test_stages_links_and_folders_by_pattern(real):
    write({"shaderstat.toml": """
              include = 'lib\\common'
              [shaders."*.frag"]
              link = ["{stem}.vert"]
              include = ["lib"]
              [shaders."*.pixel"]
              stage = "frag"
              api = "vulkan"
              define = ["F(x)=x"]""",
           "lib/common/.keep": "", "a.frag": MAIN, "b.frag": MAIN,
           "a.vert": "void main() { gl_Position = vec4(1); }\n",
           "c.pixel": "#version 450\nvoid main() { F(discard); }\n"})
    real("run", "--name=run", "-I.")
    assert settings(real, "run") == {
        "a.frag": "-I. -Ilib -Ilib/common --link=a.vert", "b.frag": "-I. -Ilib -Ilib/common",
        "c.pixel": "-DF(x)=x -I. -Ilib/common --shader-stage=frag --api=vulkan"}
    stages = "SELECT DISTINCT path, stage FROM shader_values WHERE run = ? ORDER BY 1, 2"
    linked = [("a.frag", "FS"), ("a.frag", "VS")]
    assert real.query(stages, "run") == [*linked, ("b.frag", "FS"), ("c.pixel", "FS")]
    real("run", "--name=part", "a.vert")
    assert real.query(stages, "part") == linked


@pytest.mark.parametrize("text, message", [
    ('\nstage = "pixl"', "shaderstat.toml:2: --shader-stage pixl"),
    ("[vary]\nA = [1, true]", "shaderstat.toml:2: A has the value '1' twice"),
    ('\ngpus = ["a", "absent"]', "shaderstat.toml:2: genc: there is no GPU"),
    ('gpus = ["a", "a"]', "shaderstat.toml:1: .* names a twice"),
    ("vary.A = [1]\nskip = { A = 1 }", "every permutation of x.shader_test is left out"),
    ("constants = { 7 = 1 }", "shaderstat.toml sets the specialisation constant 7"),
])
def test_values_that_the_harness_checks(fake, text, message):
    write({"shaderstat.toml": text, "x.shader_test": "1 A\n"})
    assert re.search(message, fake("run", status=2).stderr)


def test_the_files_gpus_give_way_to_the_command_line(fake):
    write({"shaderstat.toml": 'gpus = ["a", "b"]\noptions = { robust = true, build = "mesa" }',
           "x.shader_test": "1 b=5\n"})
    fake("run", "--name=all")
    fake("run", "--name=one", "--option=gpu=b", "--option=robust=0")
    assert [fake.costs(run)["x.shader_test"] for run in ("all@a", "all@b", "one")] == [1, 6, 6]
    assert fake.query("SELECT options FROM runs WHERE id > 1") == [
        ("--option gpu=b\n--option robust=1",), ("--option gpu=b\n--option robust=0",)]


def test_the_manuals_example_on_three_compilers(real, build, root):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    example = re.search(r"(?s)```toml\n(.*?)```", (root / "docs/user/project.md").read_text())[1]
    example = example.replace("a630", "kbl")  # Not every Mesa has Adreno's drivers.
    light = "vec4 light(vec4 colour) { return %s; }\n"
    write({"shaderstat.toml": example, "assets/include/light.glsl": light % "sqrt(colour)",
           "assets/mesh.vert": "#version 450\nlayout(location = 0) in vec4 place;\n"
           "layout(location = 0) out vec4 tint;\nvoid main() { gl_Position = tint = place; }\n",
           "assets/lit.frag": '#version 450\n#include "light.glsl"\n'
           "layout(location = 0) in vec4 tint;\nlayout(location = 0) out vec4 colour;\n"
           "void main() {\n colour = tint * float(MAX_LIGHTS + QUALITY);\n"
           "#ifdef SHADOWS\n colour = light(colour);\n#endif\n}\n"})
    result = real("run", "--name=before", "--check", "--log=before.log")
    assert result.stdout.count(": 5 compiled, 0 refused") == 3
    assert result.stdout.count("checked: ") == 1 and result.stdout.endswith("WRONG: 0\n")
    assert pathlib.Path("before@mesa-navi21.log").exists()
    write({"assets/include/light.glsl": light % "sin(sqrt(colour)) * exp(colour)"})
    real("run", "--name=after")
    for earlier in "before", "before.log":
        errors = real("compare", "--fail-above=instructions=1", earlier, "after", status=1).stderr
        for gpu in "kbl", "mesa:navi21", "mesa:kbl":
            assert f"FAILED ({gpu})" in errors
        assert "QUALITY=2:SHADOWS=1" in errors and "undefined" not in errors
    real("run", "--name=after", "--replace", "--option=gpu=mesa:navi21")
    assert real.query("SELECT name, options FROM runs WHERE name GLOB 'after*'") == [
        ("after", "--option gpu=navi21")]
    assert "mesa:navi21" in real("compare", "before", "after").stdout
    assert "leaves out mesa:navi21, mesa:kbl" in real("run", "--without=algebraic").stderr
