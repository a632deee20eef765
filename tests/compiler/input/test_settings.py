"""-D, -I, --constant, --api and --link, through genc."""
import random
import subprocess

import pytest

from tests.compiler.input import fossils
from tests.compiler.input.folder import Folder

BODY = """uniform float x;
out float colour;
void main() { colour = x; for (int i = 0; i < TAPS; i++) colour = sin(colour); }
"""
FRAGMENT = "#version 330\n" + BODY


@pytest.fixture
def genc(build, tmp_path):
    return Folder(tmp_path, build / "genc")


@pytest.fixture
def taps(genc):
    """The counts of the shader with a number written in place of TAPS."""
    def counts(number):
        genc.write({"plain.frag": FRAGMENT.replace("TAPS", str(number))})
        return genc.counts("plain.frag")
    return counts


@pytest.mark.parametrize("name, text", [
    ("a.frag", FRAGMENT),
    ("a.frag", BODY),
    ("a.frag", "/* A licence.\n */ #version 330 /* and\nmore */\n" + BODY),
    ("a.shader_test", "[require]\nGLSL >= 3.30\n[fragment shader]\n" + BODY + "[test]\n"),
    ("a.shader_test", "[fragment shader]\n" + FRAGMENT),
])
def test_a_macro_gives_the_code_of_its_value(genc, taps, name, text):
    genc.write({name: text})
    assert taps(1) != taps(3)
    assert genc.counts("-DTAPS", name) == taps(1)
    assert genc.counts("-D", "TAPS=9", "-D", "TAPS=ADD(1, 2)", "-DADD(a,b)=a+b", name) == taps(3)


@pytest.mark.parametrize("words, cause", [
    (["-D", "1A"], "expected NAME or NAME=VALUE"),
    (["-D", "A B=1"], "expected NAME or NAME=VALUE"),
    (["-D", "A=1\n#define B"], "a value is one line"),
    (["--constant", "size=1"], "expected ID=VALUE"),
    (["--constant", "1=many"], "not a number"),
    (["--api", "metal"], "expected opengl or vulkan"),
    (["--shader-stage", "raster"], "expected a stage"),
])
def test_a_malformed_setting_stops_the_command(genc, words, cause):
    genc.write({"a.frag": FRAGMENT})
    result = genc.run(*words, "a.frag")
    assert result.returncode == 2 and cause in result.stderr and "ERROR" not in result.stderr


@pytest.mark.parametrize("files, place", [
    ({"a.frag": "// One\n#version 330\n\nfloat f = wrong;\n"}, "a.frag:4"),
    ({"a.frag": "#line 70\n\nfloat f = wrong;\n"}, "a.frag:3"),
    ({"a.frag": '#include "v.h"\n#include "b.h"\n', "inc/v.h": "\n\n#version 330",
      "inc/b.h": "#pragma once\n\nfloat f = wrong;"}, "inc/b.h:3"),
    ({"a.frag": '#version 330\n#include \\\n "b.h"\nfloat f = wrong;', "b.h": "\n\n"}, "a.frag:4"),
    ({"a.shader_test": "[vertex shader]\nvoid main() {}\n[fragment shader]\n#version 330\n"
      "float f = wrong;\n[test]\n"}, "a.shader_test:5"),
    ({"a.shader_test": '[fragment shader]\n#include "b.h"\n', "inc/b.h": "\nfloat f = wrong;"},
     "inc/b.h:2"),
    ({"a.glsl": "#version 330\n#pragma stage vertex\nvoid main() {}\n#pragma stage fragment\n"
      "float f = wrong;"}, "a.glsl:5"),
])
def test_errors_keep_the_users_file_and_line(genc, files, place):
    genc.write({"inc/other.h": "", **files})
    refusal = genc.refusal("-DA=1", "-DB=2", "-Iinc", next(iter(files)))
    assert refusal.startswith(f"{place}: 'wrong'")


def test_include_folders_are_searched_in_order(genc, taps):
    genc.write({"s/quoted.frag": '#version 330\n#include "n.h"\n' + BODY,
                "s/angled.frag": "#version 330\n#include <n.h>\n" + BODY,
                "s/rooted.frag": '#version 330\n#include "/n.h"\n' + BODY,
                "s/windows.frag": '#version 330\n#pragma include "..\\two\\n.h"\n' + BODY,
                "one/n.h": "#define TAPS 1", "two/n.h": "#define TAPS 2"})
    assert genc.refusal("s/quoted.frag") == (
        "s/quoted.frag:2: n.h is not found; name its folder with -I")
    assert genc.counts("-Ione", "-Itwo", "s/quoted.frag") == taps(1)
    assert genc.counts("-Itwo/", "-Ione", "s/quoted.frag") == taps(2)
    assert genc.counts("s/windows.frag") == taps(2)
    genc.write({"s/n.h": "#define TAPS 3"})
    assert genc.counts("-Ione", "s/quoted.frag") == genc.counts("s/angled.frag") == taps(3)
    assert genc.counts("-Ione", "s/angled.frag") == genc.counts("-Ione", "s/rooted.frag") == taps(1)


@pytest.mark.parametrize("lines, words", [
    ("#include FILE", ['-DFILE="lib/two.h"']),
    ("#include FILE", ["-DFILE=<lib/two.h>"]),
    ("#include FILE", ["-DFILE=lib/two.h"]),
    ('#define two 1\n#define A "lib//two.h" // Why\n#define B A\n#include B', []),
    ("#define TEXT(x) #x\n#define PATH(x) TEXT(lib/x.h)\n#include PATH(N)", ["-DN=two"]),
    ("#define TEXT(x) #x\n#define Q(x) TEXT(x)\n#define J(a, b) Q(lib/a ## b.h)\n#include J(t, wo)",
     []),
    ('#if N > 1\n#define F "lib/two.h"\n#else\n#define F "absent.h"\n#endif\n#include F',
     ["-DN=2"]),
    ('#ifdef EXTRA\n#include EXTRA\n#include "absent.h"\n#endif\n#include "lib/two.h"', []),
    ('#ifdef GL_ES\n#include "absent.h"\n#include WHAT\n#else\n#include "lib/two.h"\n#endif', []),
    ('#ifndef VULKAN\n#define F "lib/two.h"\n#endif\n#include F', ["--api=opengl"]),
    ('#ifdef GL_ES\n#define ES\n#endif\n#ifndef ES\n#include "lib/two.h"\n#endif', []),
    ('#ifdef GL_ES\n#include "once.h"\n#endif\n#include "once.h"\n#include "once.h"', []),
    ('#include "cycle.h"', []),
    ('#ifndef __GUARD__\n#define __GUARD__\n#define F "lib/two.h"\n#endif\n#include F', []),
    ('#if __VERSION__ < 330\n#include "absent.h"\n#else\n#include "lib/two.h"\n#endif', []),
])
def test_macros_choose_the_includes(genc, taps, lines, words):
    genc.write({"a.frag": f"#version 330\n{lines}\n{BODY}", "lib/two.h": "const int TAPS = 2;",
                "once.h": '#pragma once\n#include "lib/two.h"',
                "cycle.h": '#if !defined(C)\n#define C\n#include "cycle.h"\n'
                           '#include "once.h"\n#endif'})
    assert genc.counts(*words, "a.frag") == taps(2)


def test_an_include_whose_macro_cannot_be_known_says_why(genc):
    genc.write({"a.frag": "#version 330\n#include FILE\n",
                "b.frag": '#ifdef GL_ES\n#define F "a.h"\n#endif\n#include F\n'})
    assert genc.refusal("a.frag").endswith("FILE is not defined, which -D can do")
    assert genc.refusal("b.frag") == (
        "b.frag:4: the included name depends on a macro that the compiler defines")


def condition(draw, depth):
    if not depth:
        return draw.choice(["0", "1", "7", "010", "0x1F", "A", "B", "NONE", "defined A",
                            "defined(NONE)", "defined ( GONE )"])
    left, right = condition(draw, depth - 1), condition(draw, draw.randrange(depth))
    sign = draw.choice("|| && | ^ & == != < > <= >= + - *".split())
    return draw.choice([f"{left} {sign} {right}"] * 4 + [
        f"({left})", f"!({left})", f"~({left})", f"-({left})", f"({left}) / 3", f"({left}) % 5",
        f"((({left}) & 255) >> 1 << 2)", f"LARGER(B, A) {sign} {right}"])


def test_conditions_are_evaluated_as_glslang_does(genc, taps):
    """The branch that glslang does not take includes a file that is not there."""
    draw = random.Random(1)
    conditions = [condition(draw, 3) for _ in range(400)]
    head = ("#version 330\n#define A 3\n#define B A - 5\n#define GONE\n#undef GONE\n"
            "#define LARGER(x, y) (x > y)\n")
    genc.write({"ask.frag": head + "".join(
        f"#if {each}\nyes\n#else\nno\n#endif\n" for each in conditions), "empty.h": ""})
    answers = subprocess.run(["glslangValidator", "-E", genc.path / "ask.frag"], check=True,
                             capture_output=True, text=True).stdout.split()[2:]
    assert len(answers) == len(conditions) and 100 < answers.count("yes") < 300
    names = {"yes": ("empty.h", "absent.h"), "no": ("absent.h", "empty.h")}
    genc.write({"a.frag": head + "".join(
        '#if 0\n#elif {}\n#define F "{}"\n#else\n#define F "{}"\n#endif\n#include F\n#undef F\n'
        .format(each, *names[answer]) for each, answer in zip(conditions, answers)) + BODY})
    assert genc.counts("-DTAPS=2", "a.frag") == taps(2)


KERNEL = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(constant_id = 7) const {type} value = {type}({value});
layout(set = 0, binding = 0) buffer Data {{ {stored} data[]; }};
void main() {{ data[gl_GlobalInvocationID.x] += {stored}(value); }}
"""


def kernel(kind, value):
    stored = {"bool": "int", "int8_t": "int", "int16_t": "int", "float16_t": "float"}
    return KERNEL.format(type=kind, value=value, stored=stored.get(kind, kind))


def code(genc, *words):
    return [line for line in genc.counts("--dump=final", *words) if "a.foz" not in line]


@pytest.mark.parametrize("kind, given, literal", [
    ("bool", "true", "true"), ("bool", "1", "true"), ("int", "-5", "-5"), ("int", "010", "10"),
    ("int", "0xffffffff", "-1"), ("uint", "4294967295u", "4294967295u"), ("float", "3", "3.0"),
    ("float", "-1.5e-3f", "-1.5e-3"), ("double", "0.1", "0.1lf"), ("float16_t", "0.375", "0.375"),
    ("int8_t", "-128", "-128"), ("int16_t", "-2", "-2"),
    ("int64_t", "-5000000000", "-5000000000l"),
    ("uint64_t", "18446744073709551615", "18446744073709551615ul"),
])
def test_a_constant_is_read_as_its_own_type(genc, kind, given, literal):
    genc.write({"a.comp": kernel(kind, 0), "b.comp": kernel(kind, literal)})
    assert code(genc, f"--constant=7={given}", "a.comp") == code(genc, "b.comp")
    assert code(genc, f"--constant=8={given}", "a.comp") != code(genc, "b.comp")


@pytest.mark.parametrize("kind, given, words", [
    ("bool", "2", "a bool"), ("int", "1.5", "a signed integer of 32 bits"),
    ("int", "true", "a signed integer"), ("int", "2147483648", "a signed integer"),
    ("uint", "-1", "an unsigned integer"), ("int8_t", "128", "a signed integer of 8 bits"),
    ("uint64_t", "18446744073709551616", "an unsigned integer of 64 bits"),
    ("float", "1e39", "a float of 32 bits"), ("float", "false", "a float"),
    ("float16_t", "70000", "a float of 16 bits"), ("double", "1e999", "a float of 64 bits"),
])
def test_a_value_that_does_not_suit_its_constant_is_refused(genc, kind, given, words):
    genc.write({"a.comp": kernel(kind, 0)})
    assert genc.refusal(f"--constant=7={given}", "a.comp").startswith(
        f"a.comp: --constant 7={given} does not suit the constant: it is {words}")


def test_a_constant_replaces_a_modules_default_and_a_pipelines_value(genc):
    module = fossils.spirv("comp", kernel("int", 0))
    pipeline = fossils.compute(2, fossils.stage("comp", 1, constants={7: 11}))
    genc.write({"a.spv": module, "a.foz": fossils.HEADER + fossils.module(1, module) + pipeline})
    for name in "a.spv", "a.foz":
        dump = genc.run("--dump=final", "--constant=7=12345", name).stdout
        assert ("12345" in dump or "0x3039" in dump) and "shader:" in dump


def test_the_api_can_be_stated(genc):
    genc.write({"a.vert": "#version 450\n#ifdef VULKAN\nint n = gl_VertexIndex;\n"
                          "#error for Vulkan\n#endif\nvoid main() {}",
                "b.vert": "#version 450\nuniform float loose;\n"
                          "void main() { gl_Position = vec4(loose); }"})
    assert "for Vulkan" in genc.refusal("a.vert")
    assert genc.stages("--api=opengl", "a.vert") == genc.stages("b.vert") == ["VS"]
    assert genc.refusal("--api=vulkan", "b.vert").startswith("b.vert:2: ")


@pytest.mark.parametrize("opengl", ["uniform highp ivec2 n;", "#define n ivec2(gl_VertexID)"])
def test_a_macro_may_choose_the_api(genc, opengl):
    vulkan = "layout(push_constant) uniform P { ivec2 n; };"
    shader = "#version 450\n%s\nvoid main() { gl_Position = vec4(n, 0, 1); }"
    genc.write({"both.vert": shader % f"#if API == 2\n{vulkan}\n#else\n{opengl}\n#endif",
                "opengl.vert": shader % opengl, "vulkan.vert": shader % vulkan})
    assert genc.counts("-DAPI=1", "both.vert") == genc.counts("opengl.vert")
    assert genc.counts("-DAPI=2", "both.vert") == genc.counts("vulkan.vert")


def test_a_vulkan_shader_stays_one_in_every_permutation(genc):
    genc.write({"a.vert": "#version 450\n#ifdef A\nint n = gl_VertexIndex;\n#endif\n"
                          "#if 0\nuniform float loose;\n#endif\nuniform material { int m; };\n"
                          "#ifdef VULKAN\n#error for Vulkan\n#endif\nvoid main() {}"})
    assert "for Vulkan" in genc.refusal("a.vert")


def test_linked_files_give_the_code_of_one_program(genc):
    vertex = ("#version 330\nin vec4 p;\nout vec4 used, unused;\n"
              "void main() { gl_Position = p; used = p * SCALE; unused = sin(p); }\n")
    fragment = "#version 330\nin vec4 used;\nout vec4 c;\nvoid main() { c = used; }\n"
    genc.write({"a.vs": vertex, "a.fs": fragment, "a.comp": fossils.KERNEL, "bad.vs": "\nwrong;",
                "a.shader_test": f"[vertex shader]\n{vertex}[fragment shader]\n{fragment}"})
    linked = genc.counts("-DSCALE=2.0", "a.shader_test")
    assert genc.counts("-DSCALE=2.0", "--link=a.vs", "--link=./a.fs", "a.fs") == linked
    assert genc.counts("-DSCALE=2.0", "a.vs", "a.fs") != linked
    assert genc.refusal("--link=bad.vs", "a.fs").startswith("bad.vs:2: ")
    assert genc.refusal("--link=a.comp", "a.fs") == (
        "a.comp:1: the stages frag and comp cannot be linked")
