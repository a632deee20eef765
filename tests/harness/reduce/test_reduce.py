"""`shaderstat reduce`, on faults that are planted as wrong rules or in a script around genc."""
import os
import pathlib
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from tests.compiler.input import fossils
from tests.harness.mesa.pipelines import Archive, constants, spirv

WRONG_RULE = "--rule", "careless: ffloor(a) -> ffract(a)"
OTHER_RULE = "--rule", "sloppy: fsin(a) -> fcos(a)"

LINKED = """[require]
GLSL >= 1.50

[vertex shader]
#version 150
in vec4 position;
out vec2 place;
void main() { gl_Position = position; place = position.xy * 4.0; }

[fragment shader]
#version 150
#define BANDS 6.0
uniform sampler2D picture;
uniform float strength, gain;
in vec2 place;
out vec4 colour;
float banded(float level) { float scaled = level * BANDS; return floor(scaled) / BANDS; }
void main()
{
    vec3 total = vec3(0), texel;
    for (int tap = 0; tap < 3; tap++) {
        texel = texture(picture, place + float(tap)).rgb;
        if (strength > 0.25)
            total.g += banded(place.x) * gain;
        total += texel;
    }
    colour = vec4(total * strength, 1.0);
}

[test]
draw rect -1 -1 2 2
"""
VULKAN = """#version 450
layout(constant_id = 3) const int mode = 0;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
vec2 snapped(vec2 at) { return mode == 2 ? floor(at * 3.0) : at; }
void main()
{
    colour = vec4(0);
    for (int tap = 0; tap < 2; tap++)
        colour += texture(picture, place * 0.5 + tap);
    if (place.x > 0.1)
        colour.xy += snapped(place);
}
"""


def write(name, content):
    path = pathlib.Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture
def genc(build):
    return lambda *words: subprocess.run([build / "genc", *words], capture_output=True, text=True)


@pytest.fixture
def reduce(real):
    def run(*words):
        done = real("reduce", "-j2", "-o", "small", *words)
        done.path = pathlib.Path(done.stdout.splitlines()[-1])
        done.text = done.path.read_text(errors="replace")
        return done
    return run


@pytest.fixture
def shows_its_fault(genc):
    def check(result):
        right = genc("--check", result.path)
        return ("first wrong after: the rule careless" in genc("--check", *WRONG_RULE,
                                                               result.path).stderr
                and (right.returncode, right.stderr) == (0, "") and "note:" not in result.stdout)
    return check


@pytest.fixture
def wrapped(build):
    """A compiler that runs shell text on each file, and then genc."""
    def make(script):
        write("compiler.sh", f'{script}\nexec {shlex.quote(str(build / "genc"))} --no-cache "$@"\n')
        return "--compiler", "sh compiler.sh"
    return make


def test_the_command_in_a_wrong_shaders_message_reduces_it(real, shows_its_fault, tmp_path):
    name = write("it's lit.shader_test", LINKED)
    message = real("run", "--check", *WRONG_RULE, name, status=1).stderr
    command = re.search(r"the rule careless\nto reduce it: (.*)\n", message)[1]
    cached = sorted((tmp_path / "cache").rglob("*"))
    result = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
    assert sorted((tmp_path / "cache").rglob("*")) == cached
    result.path = pathlib.Path(result.stdout.splitlines()[-1])
    text = result.path.read_text()
    assert shows_its_fault(result) and "it is right without the rule careless" in result.stdout
    assert text.count("\n") <= 11 and "floor(" in text and "[vertex shader]" not in text
    assert pathlib.Path(name).read_text() == LINKED

    # One core gives the same bytes, and the earlier result stays.
    again = real("reduce", "-j1", "--check", *WRONG_RULE, "-o", "reduced", name).stdout
    second = pathlib.Path(again.splitlines()[-1])
    assert second != result.path and second.read_text() == result.path.read_text() == text


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_command_after_a_series_reduces_its_last_commit(real, repository, shows_its_fault,
                                                            monkeypatch, is_deleted):
    monkeypatch.chdir(repository.path)
    project = 'include = ["%s"]\n[shaders."*.frag"]\nvary = { Q = [1, %d] }\n'
    write("shaderstat.toml", project % ("old", 2))
    write("old/band.glsl", "#define BAND(x) (x)\n")
    write("plain.frag", "void main() { gl_FragColor = gl_Color * float(Q); }")
    name = write("fx/lit.frag", "#version 150\n#include <band.glsl>\nin vec4 v; out vec4 o;\n"
                                "void main() { o = BAND(v) + v; }\n")
    repository.commit()
    write("old/band.glsl", "#define BAND(x) (Q == 2 ? floor(x) : x)\n")
    repository.commit()
    shutil.rmtree("old")
    write("new/band.glsl", "#define BAND(x) (x)\n")
    write("shaderstat.toml", project % ("new", 3))
    if is_deleted:
        shutil.rmtree("fx")
    message = real("run", "--shaders-against", "HEAD~..HEAD", "--check", *WRONG_RULE, status=1)
    pasted = shlex.split(re.search(r"to reduce it: (.*)\n", message.stderr)[1])[1:]
    assert pasted[-1] == name and "-Iold" in pasted
    for words in pasted, ["reduce", "--check", *WRONG_RULE, "--shaders-of=HEAD", "-o", "b", name]:
        result = real(*words)
        result.path = pathlib.Path(shutil.move(result.stdout.splitlines()[-1], ".."))
        assert result.stdout.startswith(name) and shows_its_fault(result)
        result.path.unlink()
    missing = real("reduce", "--shaders-of=HEAD", "-o", "b", "new/band.glsl", status=2)
    assert "new/band.glsl: there is no such file in " in missing.stderr


def test_indices_are_brought_into_range_together(reduce, wrapped):
    compiler = wrapped(r"""[ $(grep -c 'atomicAdd(.*\[.*\bu[0-9]*\b' "$1") = 2 ] && kill -SEGV $$
                        """)
    result = reduce(*compiler, write("a.comp", """#version 430
        shared uint bins[4]; buffer Counts { uint counts[4]; }; uniform uint u;
        void main() { atomicAdd(bins[u % 4u], 1u);
                      atomicAdd(counts[u % 4u], 1u); }"""))
    assert result.text.count("atomicAdd") == 2 and "note:" not in result.stdout


def test_vulkans_glsl_stays_valid_for_vulkan(reduce):
    result = reduce("--check", *WRONG_RULE, "--constant=3=2", write("a.frag", VULKAN))
    subprocess.run(["glslangValidator", "-V", "-o", "a.spv", result.path], check=True)


def test_a_colon_in_a_name_is_kept_in_messages(reduce):
    result = reduce(write("a: b.frag", "void main() { gl_FragColor = nothing; }"))
    assert "refused: a: b.frag:1: " in result.stdout and "reduced from 1 line," in result.stdout
    assert "refused: a: b-reduced.frag:" in result.stdout


def test_it_does_not_slip_to_another_fault(reduce):
    name = write("a.frag", """#version 150
        in vec4 v; out vec4 colour;
        void main() { colour = vec4(floor(v.x * v.y + v.z), 0, 0, 1); colour.y = sin(v.w); }""")
    result = reduce("--check", *WRONG_RULE, *OTHER_RULE, name)
    assert result.stdout.count("first wrong after: the rule careless") == 2
    assert "floor" in result.text and "sin" not in result.text


def test_a_permutation_with_includes_stands_alone(reduce, shows_its_fault, genc):
    write("include/bands.glsl", "#if QUALITY > 1\n#define BAND(x) floor(x * STEPS)\n#else\n"
                                "#define BAND(x) (x)\n#endif\n")
    name = write("lit.frag", '#version 150\n#include "bands.glsl"\nin vec4 v; out vec4 colour;\n'
                             "void main() { colour = BAND(v) + v; }\n")
    options = "--check", *WRONG_RULE, "-Iinclude", "-DSTEPS=4.0"
    for words in [f"{name}:QUALITY=2 FS SIMD8"], ["--vary", "QUALITY=1,2", name]:
        result = reduce(*options, *words)
        assert result.stdout.startswith("lit.frag:QUALITY=2: FS SIMD8 is WRONG")
        assert shows_its_fault(result)
    hint = genc(*options, "--vary", "QUALITY=1,2", name).stderr.splitlines()[-1]
    subprocess.run(hint.removeprefix("to reduce it: "), shell=True, check=True, capture_output=True)


def test_linked_files_become_one(reduce, shows_its_fault):
    write("a.vs", "#version 150\nin vec4 p; out vec4 v;\nvoid main() { gl_Position = v = p; }\n")
    write("a.fs", "#version 150\nin vec4 v; out vec4 o;\nvoid main() { o = floor(v); }\n")
    result = reduce("--check", *WRONG_RULE, "--link=a.fs", "a.vs")
    assert shows_its_fault(result) and result.text.startswith("#pragma stage frag\n")


def test_a_constant_is_written_into_glsl_and_spirv(reduce, shows_its_fault):
    options = "--check", *WRONG_RULE, "--constant=3=2"
    assert shows_its_fault(reduce(*options, write("a.frag", VULKAN)))
    module = spirv("frag", VULKAN)
    result = reduce(*options, write("a.spv", module))
    assert shows_its_fault(result) and result.path.stat().st_size < len(module) / 3
    subprocess.run(["spirv-val", "--target-env", "vulkan1.2", result.path], check=True)


def test_one_pipeline_of_an_archive(reduce, shows_its_fault, genc):
    archive = Archive()
    archive.compute("kernel")
    state = archive.state()
    state["stages"][1] = archive.stage("frag", VULKAN, specializationInfo=constants(id3=2))
    name = archive.add(fossils.GRAPHICS, "graphicsPipelines", state)
    result = reduce("--check", *WRONG_RULE, f"{write('a.foz', bytes(archive))}:{name}")
    assert shows_its_fault(result) and "computePipelines" not in result.text
    assert {line.split()[0] for line in genc(result.path).stdout.splitlines()} == {
        f"{result.path}:{name}"}
    assert "rasterizationState" in result.text and "descriptorType" not in result.text


def test_a_crash_keeps_its_assertion_and_gains_no_undefined_behaviour(reduce, wrapped):
    compiler = wrapped("""
        grep -q 'floor(' "$1" && echo 'a.c:1: f: Assertion `floor` failed.' >&2 && kill -ABRT $$
        grep -q texture "$1" || { echo 'a.c:2: g: Assertion `other` failed.' >&2; kill -ABRT $$; }
        """)
    result = reduce(*compiler, write("a.frag", """#version 150
        uniform sampler2D picture; in vec2 place; out vec4 colour;
        void main() { float level; level = place.x; colour = texture(picture, place);
                      colour.x = floor(level); }"""))
    assert "Assertion `floor` failed" in result.stdout.partition("reduced from")[2]
    assert re.search(r"\w+ = vec4\(floor\([01]\.0\)\);|^    floor\([01]\.0\);", result.text, re.M)
    assert "texture" not in result.text and "note:" not in result.stdout


def test_a_crash_in_mesa(reduce, build):
    """Mesa folds the cosine of a constant with the C library's function, which here asserts."""
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    write("cos.c", "#include <assert.h>\nfloat cosf(float x) { assert(x != 1.25f); return x; }\n")
    subprocess.run(["cc", "-shared", "-fPIC", "cos.c", "-o", "cos.so"], check=True)
    name = write("a.frag", "void main() { gl_FragColor = gl_Color * cos(1.25) + gl_FragCoord; }")
    result = reduce("--driver=mesa", f"--env=LD_PRELOAD={os.path.abspath('cos.so')}",
                    "--env=ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0", name)
    assert "Assertion `x != 1.25f' failed" in result.stdout.partition("reduced from")[2]
    assert "cos(1.25)" in result.text and "gl_FragCoord" not in result.text


def test_a_fault_in_a_comment_is_reduced_by_lines(reduce, wrapped):
    name = write("a.frag", "#version 150\nin vec4 v;\nout vec4 o;\n// poison\nvoid main() {\n"
                           "o = v;\n}\n")
    text = reduce(*wrapped('grep -q poison "$1" && kill -SEGV $$'), name).text
    assert "poison" in text and "vec4" not in text and "void main" in text


def test_a_time_out(reduce, wrapped):
    name = write("a.frag", "void main() { gl_FragColor = gl_Color; discard; }")
    result = reduce("--timeout=1.2", *wrapped('grep -q discard "$1" && sleep 100'), name)
    assert "times out" in result.stdout and "gl_Color" not in result.text


def test_a_refusal_keeps_its_cause(reduce, genc):
    result = reduce(write("a.shader_test", LINKED.replace("total += texel", "total += texels")))
    assert "'texels' : undeclared identifier" in genc(result.path).stderr
    assert result.text.count("\n") <= 9


def test_hurt_between_two_settings(reduce, genc):
    rule = "longer: ffloor(a) -> fadd(a, fneg(ffract(a)))"
    result = reduce("--try-rule", rule, "--measure=inst", write("a.shader_test", LINKED) + " FS")
    before, after = (int(re.search(r"(\d+) inst", genc(*words, result.path).stdout)[1])
                     for words in ([], ["--rule", rule]))
    assert f"is HURT: inst {before} -> {after}" in result.stdout and before < after
    assert result.text.count("\n") <= 11


def test_against_a_commit_of_another_compiler(real, repository, build):
    script = repository.path / "compile.sh"
    script.write_text(f'exec {shlex.quote(str(build / "genc"))} --no-cache "$@"\n')
    repository.commit()
    script.write_text('grep -q floor "$1" && kill -SEGV $$\n' + script.read_text())
    name = write("a.frag", "void main() { gl_FragColor = floor(gl_Color) + gl_FragCoord; }")
    output = real("reduce", "--repo", repository.path, "--compiler", "sh compile.sh", "--against",
                  "HEAD", "-o", "small", name).stdout
    assert "it compiles at HEAD" in output
    assert "gl_FragCoord" not in pathlib.Path(output.splitlines()[-1]).read_text()


def test_ctrl_c_leaves_the_best_so_far(real, wrapped, until, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    compiler = wrapped("""grep -q total "$1" || { echo $$ >>"$GATE"; exec sleep 100; }
                          grep -q floor "$1" && kill -SEGV $$""")
    child = real.start("reduce", "-j1", *compiler, "-o", "small", write("a.shader_test", LINKED))
    until(lambda: (tmp_path / "gate").exists() and (tmp_path / "gate").read_text())
    child.send_signal(signal.SIGINT)
    output = child.communicate(timeout=60)[0]
    text = pathlib.Path(output.splitlines()[-1]).read_text()
    assert child.returncode == -signal.SIGINT and "interrupted" in output
    assert "floor" in text and "[vertex shader]" not in text
    assert os.listdir("small") == ["a-reduced.shader_test"]
    assert not list(tmp_path.glob("shaderstat-*"))


@pytest.mark.parametrize("words, message", [
    (["a.shader_test"], "does not fail, so there is nothing to reduce: it compiles; add --check"),
    (["--check", "a.shader_test"], "--check finds nothing wrong"),
    (["--without=algebraic", "a.shader_test"], "no worse in instructions than without algebraic"),
    (["--without=algebraic", "--measure=joy", "a.shader_test"], "there is no measure 'joy'"),
    (["--skip=nothing", "a.shader_test"], "there is no pass or rule 'nothing'"),
    (["a.shader_test GS"], "has no shader GS; it has VS SIMD8, FS SIMD8"),
    (["a.shader_test:main:FS"], "there is no program a.shader_test:main:FS"),
    (["b.frag"], "b.frag: there is no such file"), (["."], "this is a folder")])
def test_what_cannot_be_reduced(real, words, message):
    write("a.shader_test", LINKED)
    assert message in real("reduce", "-o", "small", *words, status=2).stderr
    assert not os.path.exists("small")
