"""What the hardware cannot do: a width is dropped or a layout changed, and the code is right."""
import re
import subprocess

import pytest


@pytest.fixture
def genc(build, tmp_path):
    def run(name, text, *options):
        (tmp_path / name).write_text(text)
        return subprocess.run([build / "genc", "--option", "validate=1", *options, name],
                              cwd=tmp_path, capture_output=True, text=True, timeout=120)
    return run


def widths(done):
    assert (done.returncode, done.stderr) == (0, "")
    return [int(width) for width in re.findall(r"SIMD(\d+) shader:", done.stdout)]


ARRAY = "vec4 a[%d]; a[i] = seed; a[j + 1] = seed * seed; vec4 result = a[j];"


@pytest.mark.parametrize("length, expected", [(4200, [8, 16]), (8400, [8])])
def test_a_fragment_shader_keeps_the_widths_whose_arrays_fit(genc, length, expected):
    assert widths(genc("a.frag", "#version 450\nuniform int i, j; in vec4 seed; out vec4 color;"
                       f"void main() {{ {ARRAY % length} color = result; }}")) == expected


@pytest.mark.parametrize("length, expected", [(4200, [16]), (8400, [8])])
def test_a_compute_shader_takes_a_width_whose_arrays_fit(genc, length, expected):
    assert widths(genc("a.comp", "#version 450\nlayout(local_size_x = 64) in; uniform int i, j;"
                       "layout(std430) buffer Data { vec4 seed; };"
                       f"void main() {{ {ARRAY % length} seed = result; }}")) == expected


def test_a_width_whose_payload_does_not_fit_is_dropped(genc):
    qualifiers = [f"{kind} {place}" for kind in ("smooth", "noperspective")
                  for place in ("", "centroid", "sample")]
    inputs = "".join(f"{qualifier} in vec4 v{at};" for at, qualifier in enumerate(qualifiers))
    total = "+".join([f"v{at}" for at in range(6)] + [f"u[{at}]" for at in range(124)])
    done = genc("a.frag", f"#version 450\n{inputs} uniform vec4 u[124]; out float color;"
                f"void main() {{ color = sin(dot({total}, gl_FragCoord)); }}")
    assert widths(done)[0] == 8 and 32 not in widths(done)


@pytest.mark.parametrize("length", [8, 1100])
def test_spills_find_room_beside_an_array(genc, length):
    loads = "".join(f"float v{at} = data[{at} + j];" for at in range(150))
    uses = "".join(f"x = x * 0.5 + v{at};" for at in range(150))
    done = genc("a.comp", "#version 450\nlayout(local_size_x = 1) in; uniform int j;"
                "layout(std430) buffer Data { float data[]; };"
                f"void main() {{ vec4 a[{length}]; {loads} a[1] = vec4(v1, v2, v3, v4);"
                "a[j & 1] = vec4(v5, v6, v7, v8); if (v0 > 0.0) data[j] = a[1].y;"
                f"float x = dot(a[1], a[j & 1]); {uses} data[0] = x; }}", "--check")
    assert widths(done) == [8]
    assert int(re.search(r"(\d+) peak registers", done.stdout)[1]) > 128


def varyings(locations, separate, extra="0.0"):
    def declare(direction):
        return "".join(f"layout(location = {at}) {direction} vec4 v{at};" for at in locations)
    writes = "".join(f"v{at} = position * {at + 2}.0;" for at in locations)
    total = "+".join(f"v{at}" for at in locations)
    return ("[require]\nGLSL >= 4.50\n" + "SSO ENABLED\n" * separate
            + f"[vertex shader]\nin vec4 position; {declare('out')}"
            f"void main() {{ gl_Position = position; {writes} }}\n"
            f"[fragment shader]\n{declare('in')} out vec4 color;"
            f"void main() {{ color = {total} + {extra}; }}\n")


def planes(done):
    """The registers that the fragment shader interpolates from, counted from the first."""
    listing = done.stdout.split("== FS SIMD8")[1].split("==")[0]
    numbers = {int(number) for number in re.findall(r"pln \(8\) +\S+ +r(\d+)", listing)}
    return sorted(number - min(numbers) for number in numbers)


@pytest.mark.parametrize("locations, separate, slots", [
    ([*range(14), 19, 30], True, range(16)),
    ([*range(15), 19, 30], True, [*range(15), 19, 30]),
    ([*range(15), 19, 30], False, range(17)),
])
def test_more_than_sixteen_inputs_keep_their_producers_places(genc, locations, separate, slots):
    done = genc("a.shader_test", varyings(locations, separate), "--check", "--dump", "asm")
    assert widths(done)
    assert planes(done) == [2 * slot + half for slot in slots for half in range(2)]


def test_inputs_beyond_the_reach_of_the_setup_unit_are_refused(genc):
    done = genc("a.shader_test", varyings([31], True, "float(gl_Layer)"))
    assert done.returncode == 2 and "span 36 slots, over the limit of 32" in done.stderr


def test_a_geometry_shader_must_fit_its_entry(genc):
    done = genc("a.shader_test", """[require]\nGLSL >= 4.50\nSSO ENABLED\n[geometry shader]
        layout(points) in; layout(points, max_vertices = 100) out;
        layout(location = 30) out float far;
        void main() { far = 1.0; EmitVertex(); }\n""")
    assert done.returncode == 2 and "32 KB for a URB entry" in done.stderr


def test_an_index_from_uniforms_is_not_gathered(genc):
    done = genc("a.frag", "#version 450\nuniform sampler2D maps[4]; uniform int n; in vec2 at;"
                "out vec4 color; void main() { color = texture(maps[n * 2 - 1], at); }",
                "--dump", "asm")
    assert widths(done) and not re.search(r" or \([248]\)", done.stdout)
