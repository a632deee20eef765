"""`run --shaders-against`: what it compares, and what it reports."""
import json
import re

import pytest

PROJECT = """\
paths = ["shaders"]
include = ["engine/include"]
gpus = ["kbl", "mesa:navi21"]

[shaders."shaders/lit.frag"]
vary = { SHADOWS = [0, 1], QUALITY = [0, 1, 2] }

[budgets]
"shaders/**" = { instructions = 45 }
"""
LIGHT = """\
vec4 light(vec4 c) {
#if SHADOWS && QUALITY > 0
    for (int tap = 0; tap < TAPS * QUALITY; tap++)
        c = sin(c);
#endif
    return c * c;
}
"""


def test_an_edit_of_a_shared_include_on_genc_and_radv(game, build):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    game.commit({"shaderstat.toml": 'api = "vulkan"\n' + PROJECT,
                 "shaders/lit.frag": game.shader("light.glsl"), "shaders/sky.frag": game.shader(),
                 "engine/include/light.glsl": '#include "limits.h"\n' + LIGHT,
                 "engine/include/limits.h": "#define TAPS 1\n"})
    game.against()
    game.write({"engine/include/limits.h": "#define TAPS 8\n"})
    result = game.against("--format=json", status=1)
    worse = [f"shaders/lit.frag:QUALITY={quality}:SHADOWS=1" for quality in (1, 2)]
    comparisons = json.loads(result.stdout)["comparisons"]
    assert [each["gpu"] for each in comparisons] == ["kbl", "mesa:navi21"]
    assert "Subgroups per SIMD" in [each["name"] for each in comparisons[1]["measures"]]  # RADV's.
    for comparison in comparisons:
        measure, = (each for each in comparison["measures"]
                    if each["name"].lower() == "instructions")
        assert sorted({shader["path"] for shader in measure["hurt"]["shaders"]}) == worse
        failure, = comparison["failed_gates"]
        assert failure["kind"] == "budget" and worse[1] in failure["items"][0]
    assert game.query("SELECT DISTINCT git_commit FROM runs") == [(game.git("rev-parse", "HEAD"),)]
    text = game("compare").stdout
    assert sorted(set(re.findall(r"shaders/\S+", text))) == worse


def test_each_side_has_its_own_project_file(game):
    lit = game.shader("light.glsl").replace("result = c;", "result = B > 0 ? tan(c) : c;")
    game.commit({"old/gone.frag": game.shader(), "shaders/lit.frag": lit,
                 "one/light.glsl": game.header("light"), "two/light.glsl": game.header("light", 2),
                 "shaderstat.toml": 'paths = ["old", "shaders"]\ninclude = ["one"]\n'
                                    'define = { B = 0 }\nvary = { A = [1, 10] }\n'})
    game.write({"shaderstat.toml": 'paths = ["shaders"]\ninclude = ["two"]\n'
                                   'define = { B = 1 }\nvary = { A = [1, 2] }\n'})
    changes = game.changes(folder="shaders")
    assert changes["hurt"] == ["shaders/lit.frag:A=1"]
    assert changes["deleted"] == ["old/gone.frag:A=1", "old/gone.frag:A=10",
                                  "shaders/lit.frag:A=10"]
    assert re.fullmatch(r"shaders/lit.frag:A=2 \(FS SIMD8: \d+ instructions, .*", *changes["new"])


def test_a_project_file_that_is_new_applies_to_both_sides(game):
    game.commit({"a.frag": game.shader("light.glsl"), "lib/light.glsl": game.header("light")})
    game.write({"shaderstat.toml": 'include = ["lib"]\n',
                "lib/light.glsl": game.header("light", 1)})
    assert game.changes() == {"hurt": ["a.frag"]}


@pytest.mark.parametrize("before, after, changes", [
    ("", "vary.B = [false, 1]", {"hurt": ["a.frag:B=undefined"], "new": ["a.frag:B=1"]}),
    ("vary.A = [1]\ndefine.B = 1", "vary = { A = [1], B = [false, 1] }",
     {"hurt": ["a.frag:A=1:B=1"], "new": ["a.frag:A=1:B=undefined"]}),
    ("vary.B = [1, 2]", "define.B = 2", {"hurt": ["a.frag"], "deleted": ["a.frag:B=1"]}),
    ("vary.B = [1]", "vary.B = [2]", {"new": ["a.frag:B=2"], "deleted": ["a.frag:B=1"]})])
def test_a_shader_is_still_compared_when_other_macros_vary(game, before, after, changes):
    game.commit({"a.frag": game.shader(), "shaderstat.toml": before})
    game.write({"a.frag": game.shader(work=1), "shaderstat.toml": after})
    assert {kind: [item.split()[0] for item in items]
            for kind, items in game.changes().items()} == changes


def test_new_and_deleted_programs_are_in_every_form_and_fail_no_gate(scripted):
    scripted.commit({"s/kept.spv": "5", "s/old.spv": "6"})
    scripted.write({"s/old.spv": None, "s/fresh.spv": "7"})
    scripted.against("--fail-above=instructions=0", "s")
    for form in "text", "totals", "lines", "markdown", "commit", "html":
        report = scripted("compare", f"--format={form}", "--fail-above=instructions=0")
        for part in "new program", "deleted program", "fresh.spv", "old.spv":
            assert part in report.stdout.lower(), form
        assert not re.search(r"(LOST|GAINED): +[^0 ]", report.stdout) and not report.stderr


@pytest.mark.parametrize("files, failing", [
    ({"a.spv": "5 refuse"}, "a.spv"), ({"b.spv": "1 refuse"}, "b.spv"),
    ({"a.spv": None, "b.spv": "9"}, None)])
def test_a_program_that_does_not_compile_fails_a_gate(scripted, files, failing):
    scripted.commit({"a.spv": "5", "c.spv": "5 refuse"})
    scripted.write(files)
    result = scripted.against("--fail-above=instructions=0", ".", status=int(bool(failing)))
    assert (f"FAILED: 1 program newly failing:\n    ./{failing}" in result.stderr) == bool(failing)


def test_the_first_shaders_of_a_repository_are_new(scripted):
    scripted.commit({"README": ""})
    scripted.write({"s/a.spv": "5"})
    assert list(scripted.changes("--fail-above=instructions=0", "s")) == ["new"]


def test_a_loop_that_the_author_adds_is_counted(game):
    game.commit({"a.frag": game.shader()})
    game.write({"a.frag": game.shader().replace("result =", "while (c.x < 9) c *= c; result =")})
    assert game.changes("a.frag") == {"hurt": ["a.frag"]}


def test_messages_have_the_users_paths(game):
    game.commit({"s/a.frag": game.shader("bad.glsl"), "lib/bad.glsl": "\nnonsense;\n",
                 "s/b.frag": game.shader()})
    game.write({"lib/bad.glsl": game.header("bad")})
    assert game.changes("-Ilib", "s") == {"no_longer_failing": ["s/a.frag"]}
    (message,), = game.query("SELECT message FROM failures")
    assert re.search(r"(^| )lib/bad.glsl:2", message)
    assert not game.query("SELECT * FROM run_properties WHERE instr(value, 'exports')")
    assert game.query("SELECT DISTINCT corpus, prefix FROM runs") == [(f"{game.path}/s", "s/")]


def test_a_range_has_a_report_for_each_commit(scripted, trace):
    first = scripted.commit({"shaderstat.toml": "", "a.spv": "5", "b.spv": "6"})
    scripted.commit({"a.spv": "8"}, "Slow down")
    broken = scripted.commit({"shaderstat.toml": "nonsense", "c.spv": "1"})
    scripted.commit({"shaderstat.toml": "", "b.spv": None}, "Replace b")
    scripted.commit({"README": ""}, "Explain")
    scripted.write({"a.spv": "50"})
    result = scripted.against("--format=lines", revision=f"{first}..")
    assert trace() == ["a.spv", "a.spv", "b.spv", "c.spv"]
    assert f"includes {broken[:12]}, which cannot be measured: shaderstat.toml:1" in result.stderr
    _, slow, replace, explain, whole = re.split(r"(?m)^.*\n=+\n", result.stdout)
    assert "Slow down" in result.stdout and "a.spv FS SIMD8: 8 -> " not in whole
    assert "5 -> 8 instructions" in slow and "5 -> 8 instructions" in whole
    assert "1 new program:\n    c.spv" in replace and "1 deleted program:\n    b.spv" in replace
    assert explain.strip() == "No changes."


def test_a_command_gets_each_sides_files(game):
    game.commit({"s/a.frag": game.shader("light.glsl"), "s/b.frag": game.shader(),
                 "lib/light.glsl": "one\n", "stats.sh": "exit 1"})
    game.write({"lib/light.glsl": "one\ntwo\n", "stats.sh": """
        for word; do case $word in
            -I*) lines=$(wc -l <"${word#-I}/light.glsl") ;;
            *a.frag) echo "$word - FS shader: $lines inst" ;;
            *) echo "$word - FS shader: 1 inst" ;;
        esac; done"""})
    assert game.changes("--compiler=sh stats.sh", "-Ilib", "s") == {"hurt": ["s/a.frag"]}
    refusal = game.against("--compiler=sh stats.sh -Ilib", "s", status=2).stderr
    assert "includes lib/light.glsl" in refusal and "-I" in refusal


@pytest.mark.parametrize("words, message", [
    (["--shaders-against=nonesuch"], "'nonesuch' is not a commit of"),
    (["--shaders-against=HEAD..HEAD"], "no commits in"),
    (["--shaders-against=HEAD", "--against=HEAD"], "only one of"),
    (["--shaders-against=HEAD", "--shard=1/2"], "--shard"),
    (["--shaders-against=HEAD", "--build=make"], "--build"),
    (["--shaders-against=HEAD", "../loose.spv"], "not in a git work tree")])
def test_a_slip_is_refused_before_any_work(scripted, trace, words, message):
    scripted.commit({"a.spv": "5"})
    scripted.write({"../loose.spv": "1"})
    assert message in scripted("run", *words, "a.spv", status=2).stderr
    assert not trace()


def test_bisect_finds_the_commits_of_the_shaders(scripted, trace):
    edits = {0: {"a.spv": "5", "b.spv": "5", "calm.spv": "5", "gone.spv": "5"},
             2: {"gone.spv": None, "b.spv": None}, 3: {"b.spv": "5"}, 5: {"a.spv": "9"},
             7: {"calm.spv": "4"}, 8: {"calm.spv": "5"}, 11: {"b.spv": "5 refuse"}}
    commits = [scripted.commit(edits.get(step, {}), f"Step {step}") for step in range(14)]
    scripted.write({"a.spv": "1"})
    answer = scripted("bisect", commits[0], "HEAD", ".").stdout
    assert answer.endswith(f"later bad commit: {commits[11]}\nfirst bad commit: {commits[5]}\n")
    assert "HURT: a.spv FS SIMD8: 5 -> 9" in answer and "refused: b.spv: ./b.spv:1" in answer
    assert "gone" not in answer
    compiled = trace()
    assert (compiled.count("a.spv"), compiled.count("calm.spv")) == (2, 1)


def test_bisect_follows_an_include_to_a_permutation(game):
    files = {"shaderstat.toml": "vary = { SHADOWS = [0, 1] }\ndefine = { QUALITY = 1 }\n",
             "a.frag": game.shader("light.glsl")}
    commits = [game.commit({**files, "light.glsl": f"#define TAPS {taps}\n{LIGHT}"})
               for taps in (1, 1, 3, 3)]
    answer = game("bisect", "--measure=cycles", "HEAD~3", "HEAD").stdout
    assert "cycles HURT: a.frag:SHADOWS=1 FS" in answer and "SHADOWS=0" not in answer
    assert "light.glsl:5" in answer and answer.endswith(f"first bad commit: {commits[2]}\n")


def test_with_no_path_and_no_project_the_shaders_are_those_here(scripted, monkeypatch):
    scripted.commit({"a.spv": "5"})
    slow = scripted.commit({"a.spv": "6"})
    assert scripted.changes(revision="HEAD~") == {"hurt": ["./a.spv"]}
    assert scripted("bisect", "HEAD~", "HEAD").stdout.endswith(f"first bad commit: {slow}\n")

    scripted.write({".gitignore": "cache"})
    monkeypatch.setenv("XDG_CACHE_HOME", str(scripted.path / "cache"))
    report = scripted.shaderstat("run", "--shaders-against=HEAD~", cwd=scripted.path)
    assert "5 -> 6" in report.stdout and "deleted" not in report.stdout


def test_a_mistaken_measure_is_refused_before_the_baseline_is_compiled(game):
    game.commit({"a.frag": game.shader()})
    assert "cyclez" in game.against("--fail-above=cyclez=1", status=2).stderr
    assert not game.query("SELECT * FROM runs")
