"""Which files of an engine's tree are programs, and how settings reach each compiler."""
import pathlib

import pytest

MAIN = "out vec4 colour;\nvoid main() { colour = vec4(1.0); }\n"
SHADER = "#version 330\n" + MAIN
OTHER_LANGUAGES = {
    "Game.cs": f'using System;\nclass Game {{ string source = @"\n{SHADER}"; }}',
    "Wide.cs": "namespace Game { }".encode("utf-16"),
    "Game.fs": f'module Game\nlet source = """\n{SHADER}"""',
    "Sheet.gs": "function main() { return 1; }",
    "water.vs": '#include "absent.h"\nfloat4 main(float4 p : POSITION) : SV_Position { return p; }',
    "blur.cs": "[numthreads(8, 8, 1)]\nvoid main() {}",
    "unity.shader": 'Shader "Lit" {\n#pragma vertex vert\n}',
    "noise_frag.glsl": "float noise(vec2 p) { return p.x; }",
}


def write(files):
    for name, contents in files.items():
        path = pathlib.Path("game", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)


def outcomes(real, *words, status=0):
    result = real("run", "--name=r", "--replace", *words, status=status)
    return result, dict(real.query("SELECT path, coalesce(message, '') FROM outcomes "
                                   "JOIN programs ON programs.id = program"))


def test_other_languages_are_counted_and_not_compiled(real):
    write({"a.fs": SHADER, "b.vsh": MAIN, **OTHER_LANGUAGES})
    result, programs = outcomes(real, "game")
    assert programs == {"a.fs": "", "b.vsh": ""}
    assert f"skipped {len(OTHER_LANGUAGES)} files: 3 .cs" in result.stdout + result.stderr


def test_a_shader_with_a_mistake_is_not_taken_for_another_language(real):
    write({"a.fs": SHADER, "typo.fs": SHADER.replace("main", "mian"), "sky.glsl": SHADER,
           "wrapper.fsh": '#include "absent.glsl"', "wide.vs": SHADER.encode("utf-16")})
    _, programs = outcomes(real, "game")
    causes = {"typo.fs": "entry point", "sky.glsl": "cannot tell the stage",
              "wrapper.fsh": "is not found", "wide.vs": "UTF-16"}
    assert all(cause in programs[name] for name, cause in causes.items())


@pytest.mark.parametrize("named", [False, True])
def test_a_file_that_is_only_included_is_no_program(real, named):
    files = {"a.frag": '#version 330\n#include "light.frag"\n#ifdef FOG\n#include "fog.vert"\n'
                       '#endif\n#define BODY "body.glsl"\n#include BODY',
             "light.frag": "float light;", "fog.vert": '#include "deep.fs"',
             "deep.fs": "#version 330", "body.glsl": MAIN, "base.frag": SHADER,
             "variant.frag": '#include "base.frag"'}
    write(files)
    result, programs = outcomes(real, *([f"game/{name}" for name in files] if named else ["game"]))
    assert programs == {"a.frag": "", "base.frag": "", "variant.frag": ""}
    assert "skipped" not in result.stdout + result.stderr


def test_a_main_that_takes_its_version_from_its_includer_is_no_program(real):
    write({"a.frag": '#version 330\n#include "body.frag"', "body.frag": MAIN})
    assert list(outcomes(real, "game")[1]) == ["a.frag"]


def test_what_settings_bring_in_is_part_of_the_corpus_and_of_the_source_hash(real):
    def hashes(*words):
        real("run", "--name=r", "--replace", "--shard=1/1", "-Igame/lib", "--link=game/b.vert",
             "-DPART=part.h", *words, "game/a.frag")
        return (real.query("SELECT value FROM run_properties WHERE key = 'corpus hash'"),
                real.query("SELECT DISTINCT source_hash FROM results"))

    write({"a.frag": "#version 450\n#include PART\nlayout(constant_id = 1) const int n = 0;\n"
                     "void main() {}", "lib/part.h": "", "lib/other.h": "",
           "b.vert": "#version 450\n#include <other.h>\nvoid main() {}"})
    seen = [hashes(), hashes("-DUNUSED"), hashes("--constant=1=2")]
    for name in "lib/part.h", "lib/other.h":
        write({name: "// Edited."})
        seen.append(hashes())
    assert all(len(set(map(str, column))) == len(seen) for column in zip(*seen))


def test_a_command_gets_the_settings_before_its_files(real, build):
    write({"a.frag": "#version 330\n#include <n.h>\nuniform float x;\nout float c;\nvoid main() {\n"
                     "c = x; for (int i = 0; i < N * M; i++) c = sin(c); }",
           "b.frag": SHADER, "lib/n.h": "#define M 2"})
    words = "-Igame/lib", "--vary=N=1,2,3", "-j1", "game"
    real("run", "--name=own", *words)
    real("run", "--name=command", f"--compiler={build}/genc", *words)
    assert real.costs("command") == real.costs("own")
    assert len({real.costs("own")[f"a.frag:N={n}"] for n in (1, 2, 3)}) == 3


@pytest.mark.parametrize("name", ["new.fs", "new_frag.glsl", "game/table.txt"])
def test_an_output_never_takes_the_place_of_a_shader(real, name):
    write({"a.frag": SHADER + "#ifdef TABLE\n#include <table.txt>\n#endif", "table.txt": "1, 2"})
    assert "shader" in real("run", f"--log={name}", "game", status=2).stderr
    assert pathlib.Path("game/table.txt").read_text() == "1, 2"
