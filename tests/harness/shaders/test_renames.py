"""A change of names must hide no slowdown, and a broken shader must not pass for deleted."""
import pytest

GATE = "--fail-above=instructions=0"
LONG = "".join(f"const int unused{number} = 0;\n" for number in range(30))


def names(changes):
    return {kind: [item.split(" (")[0] for item in items] for kind, items in changes.items()}


@pytest.mark.parametrize("new_name, padding, work, is_same", [
    ("b.frag", "", 0, True), ("ui/a.frag", "", 1, True), ("b.frag", LONG, 1, True),
    ("b.frag", "", 1, False)])
def test_a_renamed_shader_is_gated(game, new_name, padding, work, is_same):
    game.commit({"shaderstat.toml": 'include = ["."]', "light.glsl": game.header("light"),
                 "a.frag": game.shader("light.glsl") + padding, "calm.frag": game.shader()})
    game.write({"a.frag": None, new_name: game.shader("light.glsl", work=work) + padding,
                "light.glsl": game.header("light", 1)})
    compared = {"renamed": [f"a.frag -> {new_name}"], "hurt": [new_name]} if is_same else {}
    assert names(game.changes(GATE, status=int(is_same))) == {
        "new": [new_name], "deleted": ["a.frag"], **compared}


def test_a_commit_message_tells_the_two_names_apart(game):
    game.commit({"s/a.frag": game.shader(), "s/ui/b.frag": game.shader(work=1)})
    game.write({"s/a.frag": None, "s/ui/a.frag": game.shader()})
    report = game.against("--format=commit", "s").stdout
    assert "New programs: 1\n  ui/a.frag\nDeleted programs: 1\n  a.frag\n" in report


def test_a_shader_cannot_be_renamed_away_from_its_budget(game):
    game.commit({"shaderstat.toml": '[budgets]\n"a.frag" = { cycles = 900 }\n',
                 "a.frag": game.shader(), "calm.frag": game.shader(work=1)})
    game.write({"a.frag": None, "b.frag": game.shader()})
    assert "'a.frag' matches no shader" in game.against(status=2).stderr


def test_another_shader_of_the_same_name_is_only_new(game):
    game.commit({"s/water/main.frag": game.shader(), "s/calm.frag": game.shader()})
    game.write({"s/water/main.frag": None, "s/fire/main.frag": game.shader(work=3) + LONG})
    assert names(game.changes(GATE, "s")) == {"new": ["s/fire/main.frag"],
                                              "deleted": ["s/water/main.frag"]}


def test_a_macro_that_was_never_set_is_compared_with_zero(game):
    game.commit({"a.frag": game.shader(), "shaderstat.toml": ""})
    game.write({"a.frag": game.shader(work=1), "shaderstat.toml": "vary.FOG = [0, 1]"})
    assert names(game.changes(GATE, status=1)) == {"hurt": ["a.frag:FOG=0"],
                                                   "new": ["a.frag:FOG=1"]}


def test_a_project_that_has_moved_is_gated(game):
    game.commit({"shaderstat.toml": 'paths = ["s"]', "s/a.frag": game.shader()})
    game.write({"shaderstat.toml": None, "s/a.frag": None, "game/shaderstat.toml": 'paths = ["s"]',
                "game/s/a.frag": game.shader(work=1)})
    assert "s/a.frag FS SIMD8" in game.against(GATE, status=1).stderr


def test_bisect_follows_a_shader_through_its_names(game):
    lit = game.shader("light.glsl")
    steps = [{"shaderstat.toml": "", "a.frag": lit, "calm.frag": game.shader(),
              "light.glsl": game.header("light")},
             {"a.frag": None, "b.frag": lit}, {"light.glsl": game.header("light", 2)},
             {"b.frag": None, "c.frag": lit}, {"shaderstat.toml": "vary.FOG = [0, 1]"}]
    commits = list(map(game.commit, steps))
    answer = game("bisect", commits[0], "HEAD").stdout
    assert "HURT: b.frag FS SIMD8" in answer and "light.glsl:2" in answer
    assert answer.endswith(f"\n\nfirst bad commit: {commits[2]}\n")


@pytest.mark.parametrize("name, text", [("a.fs", ""), ("a_frag.glsl", "void mian() {}\n")])
def test_a_file_that_stops_being_a_program_is_newly_failing(game, name, text):
    first = game.commit({"shaderstat.toml": "", name: game.shader(), "calm.frag": game.shader(),
                         "unused.glsl": game.header("unused")})
    game.write({name: text})
    errors = game.against(GATE, status=1).stderr
    assert f"FAILED: 1 program newly failing:\n    {name}" in errors
    assert errors.count("skipped 1 file: 1 .glsl") == 2
    broken = game.commit()
    game.commit()
    assert game.against(GATE, revision=f"{first}..", status=1).stderr.count("newly failing") == 2
    assert game("bisect", first, "HEAD").stdout.endswith(f"first bad commit: {broken}\n")


def test_a_shader_that_becomes_an_include_is_deleted(game):
    game.commit({"shaderstat.toml": "", "glow.fs": game.shader(), "calm.frag": game.shader()})
    game.write({"glow.fs": game.header("glow"), "calm.frag": game.shader("glow.fs")})
    assert game.changes(GATE)["deleted"] == ["glow.fs"]
