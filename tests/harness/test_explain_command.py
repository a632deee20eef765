"""`shaderstat explain`, from real runs."""
import gzip
import json
import pathlib
import re
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from reports.database import Database
from reports.explain.cause import first_pass
from reports.explain.culprit import costliest_line, most_grown_line
from reports.explain.recompile import Recompiler
from tests.harness.mesa.pipelines import Archive

LIGHT = """#define TAPS 2
vec3 shade(vec3 normal) {
    return pow(abs(normalize(normal)), vec3(2.2));
}
"""
SHADER = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "../include/light.glsl"
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D image;
void main() {
    vec3 sum = shade(normal);
    for (int i = 0; i < TAPS; i++)
        sum += texture(image, normal.xy + float(i)).rgb;
    float fog = clamp(normal.z * 0.3, 0.0, 1.0);
    colour = vec4(sum * fog, 1.0);
}
"""
PATH, INCLUDE = "game/shaders/a.frag", "game/include/light.glsl"
FS = f"{PATH} FS SIMD8"


def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)


def edit(path, *pairs):
    text = pathlib.Path(path).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    write(path, text)


def first_line(said):
    return re.search(r"\S+\.(?:frag|glsl|spv):[0-9]+", said)[0]


def many_values(count):
    """A line that keeps this many vectors live at once."""
    return (f"    vec3 kept[{count}]; kept[0] = sum; for (int i = 1; i < {count}; i++) kept[i] = "
            f"sin(kept[i - 1]); for (int i = 0; i < {count}; i++) sum = cos(sum + kept[{count - 1}]"
            ") * kept[i] + kept[i].yzx;\n    float fog")


@pytest.fixture
def game(real):
    """Makes the run `before`, and gives a function that makes `after` and explains the change."""
    write(PATH, SHADER)
    write(INCLUDE, LIGHT)
    real("run", "--name=before", "--no-cache", "game/shaders")

    def after(*options, shader=FS):
        real("run", "--name=after", "--replace", *options, "game/shaders")
        said = real("explain", "before", "after", shader).stdout
        assert len(said.splitlines()) <= 24
        return said

    return after


def test_one_run_needs_only_the_database(game, real, monkeypatch):
    pathlib.Path("elsewhere").mkdir()
    real("merge", "--db=elsewhere/shaderstat.db", "shaderstat.db")
    shutil.rmtree("game")
    shutil.rmtree("cache")
    monkeypatch.chdir("elsewhere")
    said = real("explain", "-n99", "before", FS).stdout
    assert first_line(said) == f"{PATH}:10" and "sum += texture(image" in said
    assert re.search(rf"{INCLUDE}:3 +return pow", said)
    assert re.search(r"[0-9]{3} cycles +\S+ waits for a sampler message on ", said)
    assert "Busiest unit: render" in said and "Register demand peaks at" in said
    rows = re.findall(r"(?m)^ +([0-9]+) +([0-9]+) +[0-9]+ +game/", said)
    assert f"{sum(int(row[1]) for row in rows)} instructions, " \
           f"{sum(int(row[0]) for row in rows)} cycles" in said


def test_an_inserted_line_shifts_no_blame(game):
    edit(PATH, ("void main", "// One.\n// Two.\nvoid main"), ("0.3", "0.4"),
         ("    float fog", "    sum = atan(sum, normal);\n    float fog"))
    said = game()
    assert f"Cause: {PATH}:13 was added" in said and first_line(said) == f"{PATH}:13"
    assert re.search(r"Opcodes: .*math.rsq \+3", said) and "pass" not in said


@pytest.mark.parametrize("path, change, line", [
    (INCLUDE, ("TAPS 2", "TAPS 7"), f"{INCLUDE}:1"),
    (PATH, ("i < TAPS", "i < TAPS + 4"), f"{PATH}:9"),
    (PATH, ("vec4(sum * fog", "vec4(shade(sum) * fog"), f"{PATH}:12")])
def test_an_edit_answers_for_what_it_costs_elsewhere(game, path, change, line):
    edit(path, change)
    edit(PATH, ("0.3", "0.4"))
    edit(INCLUDE, ("2.2", "2.4"))
    assert first_line(game()) == line


def gate_line(real, *options):
    """What a failed gate says under its first shader."""
    return real("compare", "before", "after", *options or ["--fail-above=instructions=0"],
                status=1).stderr.split("FAILED")[-1].splitlines()[2].strip()


MORE_TAPS = "#define UNUSED 1\n#undef TAPS\n#define TAPS 7\n#define SPARE 1\nvoid main"
FOG = "float haze(float z) {\n    return clamp(exp(z * 0.3) + sin(z), 0.0, 1.0);\n}\nvoid main"


@pytest.mark.parametrize("changes, line", [
    ([(PATH, "vec3 sum =", "precise vec3 sum ="), (PATH, "float(i)", "float(i) + 0")], f"{PATH}:8"),
    ([(PATH, "void main", MORE_TAPS), (PATH, "0.3", "0.4")], f"{PATH}:9"),
    ([(PATH, "TAPS", "COUNT"), (INCLUDE, "TAPS 2", "COUNT 7")], f"{INCLUDE}:1"),
    ([(PATH, "clamp(exp(normal.z * 0.3) + sin(normal.z), 0.0, 1.0)", "haze(normal.z)"),
      (PATH, "void main", FOG), (PATH, "fog, 1.0", "fog, atan(fog)")], f"{PATH}:15")],
    ids=["qualifier", "block of macros", "renamed macro", "moved into a function"])
def test_explain_and_a_gate_name_the_same_edit(real, changes, line):
    write(PATH, SHADER.replace("normal.z * 0.3", "exp(normal.z * 0.3) + sin(normal.z)")
          .replace(".rgb;", ".rgb * normal;"))
    write(INCLUDE, LIGHT)
    real("run", "--name=before", "game/shaders")
    for path, *pair in changes:
        edit(path, pair)
    real("run", "--name=after", "game/shaders")
    assert f"Cause: {line} was" in real("explain", "before", "after", FS).stdout
    assert gate_line(real).startswith(f"{line} (")


def test_a_renamed_include_is_known_by_its_text(game):
    edit(INCLUDE, ("abs(normalize(normal))", "abs(sin(normalize(normal)))"))
    pathlib.Path(INCLUDE).rename("game/include/lamp.glsl")
    edit(PATH, ("light.glsl", "lamp.glsl"))
    assert "Cause: game/include/lamp.glsl:3 was edited: +3 instructions\n" in game()


def test_a_harmless_edit_is_not_blamed_for_a_macro_or_the_compiler(game, real):
    edit(INCLUDE, ("#define TAPS 2", "#ifndef TAPS\n#define TAPS 2\n#endif"))
    real("run", "--name=before", "--replace", "game/shaders")
    edit(PATH, ("0.3", "0.4"))
    assert re.findall("Cause.*", game("-DTAPS=6")) == ["Cause: other settings: none -> -DTAPS=6"]
    assert gate_line(real).startswith(f"{PATH}:10 +")
    assert "differs: unroll, in the optimiser; it is skipped" in game("--skip=unroll")
    assert re.match(rf"{PATH}:(9|10) \+", gate_line(real, "--fail-above=cycles=0"))
    assert gate_line(real, "--fail-above=loops=0").startswith(f"{PATH}:9 +1 loops: for (")
    assert gate_line(real, "--budget=loops=0").startswith(f"{PATH}:9 has 1 of its 1 loops")


def test_a_width_that_the_compiler_lost_is_not_blamed_on_an_edit(game, real):
    edit(PATH, ("    float fog", many_values(12)))
    real("run", "--name=before", "--replace", "game/shaders")
    edit(PATH, ("sum * fog", "sin(sum) * fog"))
    said = game("--option=registers=60", shader=f"{PATH} - FS SIMD16")
    assert re.search("Cause.*", said)[0] == "Cause: it may use 60 registers, and had 128"
    assert re.fullmatch(rf"it needs .* than the 60 that there are; demand peaks at {PATH}:11",
                        gate_line(real, "--fail-above=instructions=50"))


def test_a_compute_shader_may_lose_its_width_to_a_wider_one(real):
    for name, size in ("before", 64), ("after", 1024):
        write("a.comp", f"#version 450\nlayout(local_size_x = {size}) in;\nlayout(binding = 0) "
              "buffer B { uint d[]; };\nvoid main() { d[gl_GlobalInvocationID.x] *= 3u; }\n")
        real("run", f"--name={name}", "a.comp")
    assert "SIMD16 is LOST: a workgroup" in real("explain", "before", "after", "CS SIMD16").stdout
    assert gate_line(real).startswith("a.comp:2 (edited): a workgroup")


def test_a_macro_is_found_among_more_edits_than_can_be_tried(game, real):
    steps = "".join(f"    sum = sin(sum + {number}.25);\n" for number in range(30))
    edit(PATH, ("    float fog", steps + "#define MORE 1\n    for (int i = 0; i < MORE; i++)\n"
                "        sum = cos(sum);\n    float fog"))
    real("run", "--name=before", "--replace", "game/shaders")
    edit(PATH, (".25", ".75"), ("MORE 1", "MORE 9"))
    assert first_line(game()) == f"{PATH}:41"


def test_a_lost_width_and_a_new_spill_have_their_cause(game, real):
    edit(PATH, ("    float fog", many_values(24)), ("0.3", "0.4"))
    said = game(shader=f"{PATH} FS SIMD16")
    assert first_line(said) == f"{PATH}:11"
    needed, over = re.search(r"SIMD16 is LOST: .*?([0-9]+) registers, ([0-9]+) more", said).groups()
    assert int(needed) - int(over) == 128 and re.search(rf"live +\w+ +{PATH}:11", said)
    assert gate_line(real).startswith(f"{PATH}:11 (added): it needs {needed} registers")
    alone = real("explain", "after", "a.frag", "FS", "SIMD16").stdout
    assert f"SIMD16's register demand peaks at {needed} of 128" in alone
    said = game("--option=registers=64")
    assert re.search(r"It spills \([1-9].* more", said)
    assert "It spills" in real("explain", "after", "a.frag").stdout


@pytest.mark.parametrize("skipped, words", [
    ("unroll", "differs: unroll, in the optimiser"),
    ("schedule", "differs: schedule, in the back end"),
    ("fadd_zero", "Cause: the rule fadd_zero is gone\nFirst pass")])
def test_the_first_pass_that_differs_is_named(game, skipped, words):
    edit(PATH, ("void main", "// No change.\nvoid main"))
    said = game(f"--skip={skipped}")
    assert words in said and " was " not in said and f"none -> --skip={skipped}" in said


def test_the_parts_of_source_and_compiler_are_told_apart(game):
    edit(PATH, ("    float fog", "    sum = atan(sum, normal);\n    float fog"))
    said = game("--skip=fuse_mad")
    source, compiler = re.search(r"for (\S+) instructions, and the compiler for (\S+)\.",
                                 said).groups()
    old, new = re.search(r"instructions ([0-9]+) -> ([0-9]+)", said).groups()
    assert int(source) + int(compiler) == int(new) - int(old) and int(source) > int(compiler) > 0
    assert f"{PATH}:11 was added" in said and "differs: fuse_mad" in said


def test_a_rebuilt_genc_is_found_in_the_cache_and_no_other_is_believed(game, real, build, root):
    home = pathlib.Path("home").absolute()
    home.mkdir()
    for name in "schema.sql", "reports", "harness":
        (home / name).symlink_to(root / name)
    shaderstat = type(real)(shutil.copy(build / "shaderstat", home))
    for name, options in ("weak", "--skip=unroll"), ("mended", ""):
        write(home / "genc", f'#!/bin/sh\nexec {build}/genc {options} "$@"\n')
        (home / "genc").chmod(0o755)
        shaderstat("run", f"--name={name}", "game/shaders")
    assert "differs: unroll" in shaderstat("explain", "mended", "weak", FS).stdout
    shutil.rmtree("cache")
    said = shaderstat("explain", "mended", "weak", FS).words
    assert "gives other code: the genc that made 'weak' is not in this machine's cache" in said
    assert "while +1" in said and "The source is the same." in said and ".frag:" not in said
    assert re.search(r"IR opcodes: .*phi \+", said)


def test_a_change_in_the_cycle_model_is_not_blamed_on_a_pass_of_another_width(game, build,
                                                                              monkeypatch):
    monkeypatch.setenv("SHADERSTAT_GENC", str(build / "genc"))
    with closing(Database(pathlib.Path("shaderstat.db"))) as database:
        run = database.load("before")
        old = Recompiler(database).recompiled(run, (PATH, "FS SIMD8", 1)).widths
    trace = old[16].back_end
    other = trace._replace(steps=[trace.steps[0]._replace(text=["other"]), *trace.steps[1:]])
    new = {**old, 8: replace(old[8], total=replace(old[8].total, cycles=9999)),
           16: replace(old[16], back_end=other)}
    assert first_pass(old, new, 8, {})[0].startswith("No pass differs")
    assert "at SIMD16" in first_pass(old, new, 16, {})[0]


def test_a_permutation_is_compiled_with_its_own_settings(game, real):
    edit(INCLUDE, ("#define TAPS 2", ""))
    edit(PATH, ("../include/", ""))
    options = "--replace", "-Igame/include", "--vary=TAPS=1,3", "game/shaders"
    real("run", "--name=before", *options)
    edit(INCLUDE, ("abs(normalize(normal))", "abs(sin(normalize(normal)))"))
    real("run", "--name=after", *options)
    shutil.rmtree("game")
    assert first_line(real("explain", "before", "after", f"{PATH}:TAPS=3 FS").stdout) == \
        f"{INCLUDE}:3"
    assert "3 send" in real("explain", "before", "TAPS=3", "FS", "SIMD8").stdout
    assert f"{PATH}:TAPS=1 FS" in real("explain", "before", "a.frag", status=2).stderr


def test_one_pipeline_of_an_archive_is_explained_by_id(real):
    archive = Archive()
    archive.compute("kernel")
    archive.graphics("draw")
    pathlib.Path("a.foz").write_bytes(bytes(archive))
    real("run", "--name=a", "a.foz")
    pathlib.Path("a.foz").unlink()
    said = real("explain", "a", "CS").stdout
    assert re.search(r"a\.foz:\w+:[1-9][0-9]* +\(SPIR-V %[0-9]+ .*in main\)", said)
    assert "shaderstat-" not in said


def test_a_module_brings_its_own_text(real):
    write(INCLUDE, LIGHT)
    for name, text in ("before", SHADER), ("after", SHADER.replace("sum *", "atan(sum, normal) *")):
        write(PATH, text)
        subprocess.run(["glslangValidator", "-V", "-g", "-o", "a.spv", PATH], check=True)
        real("run", f"--name={name}", "a.spv")
    shutil.rmtree("game")
    said = real("explain", "before", "after", "FS SIMD8").stdout
    assert first_line(said) == f"{PATH}:12" and "+ colour = vec4(atan(" in said


def test_a_released_database_is_explained_as_far_as_it_can_be(real):
    release = pathlib.Path(__file__).with_name("release-1.0")
    database = pathlib.Path("shaderstat.db")
    database.write_bytes(contents := gzip.decompress((release / "shaderstat.db.gz").read_bytes()))
    database.chmod(0o444)
    said = real("explain", "before", "after", "mask", "FS", "SIMD8").words
    assert "Opcodes: " in said and "did not keep the source" in said
    assert "refused" in real("explain", "after", "broken", status=2).stderr
    assert database.read_bytes() == contents


def test_without_a_snapshot_the_file_on_disk_serves_while_its_code_is_the_same(game, real):
    real.query("DELETE FROM run_properties WHERE key GLOB 'snapshot *'")
    said = real("explain", "before", FS).words
    assert first_line(said) == f"{PATH}:10" and "as it is now" in said
    edit(INCLUDE, ("TAPS 2", "TAPS 3"))
    said = real("explain", "before", FS).words
    assert "gives other code" in said and ".frag:" not in said


def test_a_database_runs_and_writes_nothing(game, real, tmp_path):
    write("trap", f"#!/bin/sh\ntouch {tmp_path}/sprung\n")
    pathlib.Path("trap").chmod(0o755)
    real.query("UPDATE run_properties SET value = ? WHERE key = 'compiler hash'",
               str(tmp_path / "trap"))
    real.query("UPDATE runs SET options = ?, git_commit = '../../../trap'",
               f"--binary {tmp_path}/sprung")
    real.query("INSERT INTO snapshots SELECT snapshot, ?, hash, 1 FROM snapshots LIMIT 1",
               "x/" + "../" * 30 + f"{tmp_path}/sprung")
    assert first_line(real("explain", "before", FS).stdout) == f"{PATH}:10"
    real.query("INSERT OR REPLACE INTO run_properties SELECT id, 'settings a.frag', ? FROM runs",
               json.dumps({"file": "a.frag", "words": ["--binary", f"{tmp_path}/sprung"]}))
    assert "unknown option '--binary'" in real("explain", "before", FS).words
    assert not pathlib.Path("sprung").exists()


def test_logs_and_mistaken_names(game, real):
    edit(INCLUDE, ("TAPS 2", "TAPS 3"))
    game("--log=after.log")
    real("export", "-o", "before.log", "before")
    said = real("explain", "before.log", "after.log", FS).words
    assert "sends 3 -> 4" in said and "a log has no source or code" in said
    assert "The code is the same." in real("explain", "after", "after", FS).stdout
    assert "FS SIMD8 in 'after'" in real("explain", "after", pathlib.Path(PATH).absolute()).stdout
    for words, message in ((["after"], "give a run or two"), (["before", "after"], "then a shader"),
                           (["after", "b.frag"], "matches 'b.frag'"),
                           (["before", "later", FS], "no run called 'later'"),
                           (["-mloops", "after", FS], "no measure 'loops'")):
        assert message in real("explain", *words, status=2).stderr


def test_mesa_gives_edits_and_opcodes(real, build):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    for name, value in ("before", "gl_FragCoord"), ("after", "sin(gl_FragCoord)"):
        write("a.frag", f"void main() {{\n    gl_FragColor = {value};\n}}\n")
        real("run", f"--name={name}", "--driver=mesa", "--option=gpu=tgl,navi21",
             "--option=assembly=1", "a.frag")
    intel, amd = real("explain", "before", "after", "a.frag", "FS").words.split("navi21 ===")
    assert "a.frag:2 edited gl_FragColor = sin(" in intel and "math.sin +" in intel
    assert "v_sin_f32 +4" in amd and "only genc tells the source line" in amd


def test_the_line_for_a_failed_budget_or_gate(game, build, monkeypatch):
    monkeypatch.setenv("SHADERSTAT_GENC", str(build / "genc"))
    edit(PATH, ("    float fog", "    sum = atan(sum, normal);\n    float fog"))
    game()
    shader = PATH, "FS SIMD8", 1
    with closing(Database(pathlib.Path("shaderstat.db"))) as database:
        recompiler, before, after = Recompiler(database), *map(database.load, ("before", "after"))
        assert str(costliest_line(recompiler, after, shader, "cycles").line) == f"{PATH}:10"
        grown = most_grown_line(recompiler, before, shader, after, shader, "inst")
        assert re.fullmatch(rf"{PATH}:11 \(added\) \+\d+ instructions: sum = atan.*", grown.words)
        after.corpus = ""
        missing = costliest_line(recompiler, after, shader, "cycles")
        assert not missing.line and "log" in missing.words


def test_links_and_names_that_are_not_utf_8(real):
    write(INCLUDE, LIGHT)
    for folder in "one", "two":
        write(f"game/{folder}/fx/caf\udce9.frag", SHADER)
        pathlib.Path(f"game/{folder}/include").symlink_to("../include")
    real("run", "--name=a", "game/one/fx", "game/two/fx")
    shutil.rmtree("game")
    for folder in "one", "two":
        assert f"game/{folder}/include/light.glsl:3" in real("explain", "a", folder).stdout


def test_the_baseline_of_a_shaders_commit_is_named_as_the_work_tree_is(real):
    write(PATH, SHADER)
    write(INCLUDE, LIGHT)
    for words in "init", "add game", "commit -m Start":
        subprocess.run(["git", *words.split()], check=True)
    edit(INCLUDE, ("TAPS 2", "TAPS 5"))
    real("run", "--shaders-against=HEAD", "game/shaders")
    before, after = (name for name, in real.query("SELECT name FROM runs ORDER BY id"))
    shutil.rmtree("game")
    assert first_line(real("explain", before, after, FS).stdout) == f"{INCLUDE}:1"
    assert first_line(real("explain", before, FS).stdout) == f"{PATH}:10"
