"""Which files a corpus has, and which changes make it another corpus."""
import os
import pathlib

import pytest

SHADER = """#version 450
{directive}
layout(location = 0) out vec4 colour;
void main() {{ colour = vec4(LEVEL); }}
"""


def write(files):
    for name, text in files.items():
        path = pathlib.Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def identity(shaderstat, *paths):
    """The corpus's hash, and the hashes of the code that it compiles to."""
    shaderstat("run", "--name=probe", "--replace", "--shard=1/1", *paths)
    return (shaderstat.query("SELECT value FROM run_properties WHERE key = 'corpus hash'"),
            shaderstat.query("SELECT code_hash FROM results"))


def test_suffixes_are_taken_in_any_letter_case(fake):
    names = ["A.FRAG", "b.Vert.GLSL", "c.Shader_Test", "d.SPV", "e.Foz"]
    write({f"corpus/{name}": "1" for name in names})
    fake("run", "--name=all", "corpus")
    assert sorted(fake.costs("all")) == names


def test_all_that_is_passed_over_is_counted(fake):
    write({f"corpus/{name}": "1" for name in (
        "a.fs", "b.FS", "sub/c.fs", "notes.txt", "LICENSE", ".d.frag", ".old/e.frag", ".git/HEAD")})
    os.mkfifo("corpus/pipe.txt")
    assert fake("run", "corpus", status=2).stderr.endswith(
        "skipped 7 files: 3 .fs, 2 .txt, 1 hidden, 1 with no suffix; "
        "and 1 hidden folder: corpus/.old\n")


def test_a_pipe_with_a_shaders_name_is_refused(real):
    write({"corpus/a.frag": SHADER.format(directive="#define LEVEL 1")})
    os.mkfifo("corpus/b.frag")
    os.mkfifo("corpus/c.spv")
    assert "1 compiled, 2 refused" in real("run", "--shard=1/1", "corpus").stdout


@pytest.mark.parametrize("directive, files", [
    ('#include "level.h"', {}),
    ("#include <level.h>", {}),
    ('#/* why */include /* not */ "level.h"', {}),
    ('#include \\\r\n "level.h"', {}),
    ('// a line that ends the old Macintosh way\r#include "level.h"', {}),
    ('#include "lib//light.h"', {"corpus/lib/light.h": '\ufeff#include "../level.h"'}),
    # Not beside the header, so it is found beside the shader.
    ('#include "lib/light.h"', {"corpus/lib/light.h": '#include "level.h"'}),
    # A cycle of guarded headers comes first.
    ('#include "p.h"\n#include "level.h"', {
        "corpus/p.h": '#pragma once\n#include "q.h"\n#include "q.h"',
        "corpus/q.h": '#pragma once\n#include "p.h"\n#include "p.h"'}),
])
def test_an_included_file_is_part_of_the_corpus(real, directive, files):
    write({"corpus/A.FRAG": SHADER.format(directive=directive),
           "corpus/level.h": "#define LEVEL 0.25", **files})
    before = identity(real, "corpus")
    write({"corpus/level.h": "#define LEVEL 0.75"})
    assert all(old != new for old, new in zip(before, identity(real, "corpus")))


def test_only_the_file_that_the_compiler_finds_counts(real):
    write({"corpus/a.frag": SHADER.format(directive='#include "lib/light.h"\n// #include "old.h"'),
           "corpus/lib/light.h": '#include "level.h"', "corpus/level.h": "#define LEVEL 0.25"})
    far = identity(real, "corpus")
    write({"corpus/lib/level.h": "#define LEVEL 0.5"})
    near = identity(real, "corpus")
    assert all(old != new for old, new in zip(far, near))
    write({"corpus/level.h": "#define LEVEL 0.75", "corpus/old.h": ""})
    assert identity(real, "corpus") == near


def test_shards_of_two_versions_of_a_header_are_not_merged(fake):
    write({"corpus/a.frag": '1\n#include "lib/light.h"', "corpus/b.frag": "2",
           "corpus/lib/light.h": '#include "level.h"'})
    for shard in 1, 2:
        write({"corpus/level.h": str(shard)})
        fake("run", f"--db={shard}.db", "--name=all", f"--shard={shard}/2", "corpus")
    assert "corpus" in fake("merge", "--name=all", "1.db", "2.db", status=2).stderr


@pytest.mark.parametrize("other, counts", [
    ("game.foz", True), ("game.12.foz", True), ("game.old.foz", False), ("game2.1.foz", False)])
def test_the_archives_beside_a_numbered_one_are_part_of_the_corpus(fake, other, counts):
    write({"corpus/game.1.foz": "1", f"corpus/{other}": "2"})
    before = identity(fake, "corpus/game.1.foz")
    write({f"corpus/{other}": "3"})
    assert (identity(fake, "corpus/game.1.foz") != before) == counts
