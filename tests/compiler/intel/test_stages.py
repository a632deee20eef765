"""Geometry, tessellation and compute code: right on the simulator, and no longer than it needs."""
import random
import subprocess

import pytest

CONTROL = """#version 450
layout(vertices = %d) out;
layout(location = 0) in vec4 a[];
layout(location = 0) out vec4 o[][3];
layout(location = 3) patch out vec4 p[3];
layout(std430, binding = 0) buffer Data { uint total; };
uniform int n;
#define ID gl_InvocationID
void main() { %s }
"""


@pytest.fixture
def listings(build, tmp_path):
    """Checks the shaders, and gives the instructions of each."""
    def check(suffix, *texts):
        paths = [tmp_path / f"{number}.{suffix}" for number in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text)
        result = subprocess.run([build / "genc", "--check", "--option", "validate=1", "--dump",
                                 "asm", *paths], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        parts = result.stdout.split("== ")[1:]
        assert len(parts) == len(texts)
        return [[line for line in part.splitlines() if line.startswith("    ")] for part in parts]
    return check


def having(listing, words):
    return [line for line in listing if words in line]


def test_surplus_channels_repeat_an_invocation_unless_that_would_show(listings):
    sizes = [*range(1, 10), 12, 31, 32]
    body = "o[ID][0] = a[ID] * float(ID) + a[0];"
    for listing in listings("tesc", *(CONTROL % (size, body) for size in sizes)):
        assert not having(listing, " if ")
    counting = listings("tesc", *(CONTROL % (size, body + "atomicAdd(total, 1u);")
                                  for size in sizes))
    assert [bool(having(listing, " if ")) for listing in counting] == [
        size % 8 != 0 for size in sizes]


def test_neighbouring_stores_share_the_write_that_ends_the_thread(listings):
    whole, narrow, split = listings(
        "tesc",
        CONTROL % (3, "o[ID][1] = a[ID]; o[ID][0] = a[0];"),
        CONTROL % (3, "o[ID][0].xy = a[ID].zw;"),
        CONTROL % (3, "o[ID][0].y = a[ID].z; barrier(); o[ID][0].x = o[0][0].y;"))
    assert having(whole, "urb write") == having(whole, "EOT")
    assert not having(whole + narrow, "masked")
    assert len(having(split, "masked")) == 2


def random_stores(seed):
    draw = random.Random(seed)
    statements = []
    for _ in range(draw.randint(1, 8)):
        parts = "".join(draw.sample("xyzw", draw.randint(1, 4)))
        element = draw.choice(["0", "1", "2", "uint(n) % 3u"])
        statements.append(draw.choice([
            f"o[ID][{element}].{parts} = a[ID].{parts} + {len(statements)}.0;",
            f"o[ID][{element}].{parts} = a[uint(n + ID) % 2u].{parts};",
            f"p[{element}].{parts} = a[1].{parts} * {len(statements) + 2}.0;",
            f"gl_TessLevelOuter[{draw.randrange(4)}] = a[0].{parts[0]};",
            f"gl_TessLevelInner[{draw.randrange(2)}] = a[1].{parts[0]};",
            f"if (a[ID].x > 0.5) o[ID][{element}].{parts} = -a[0].{parts};"]))
    return CONTROL % (draw.choice([1, 3, 4, 8, 10]), " ".join(statements))


def test_no_store_spoils_another(listings):
    listings("tesc", *map(random_stores, range(120)))


def test_a_geometry_shader_sends_handles_in_place_and_no_undefined_header(listings):
    [listing] = listings("geom", """#version 450
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in vec4 a[];
        void main() { for (int i = 0; i < 3; i++) { gl_Position = a[i]; EmitVertex(); } }""")
    assert len(having(listing, "send")) == 6
    assert len(listing) <= 7


def test_a_compute_shader_loads_its_uniform_blocks(listings):
    [listing] = listings("comp", """#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) uniform Block { uint value; };
        layout(std430, binding = 0) buffer Data { uint total; };
        void main() { total = value; }""")
    assert having(listing, "constant block read")
