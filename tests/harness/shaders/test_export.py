"""A commit's shaders get the files that a checkout of it would give them, and no others."""
import os
import pathlib
import shlex
import shutil
import subprocess

import pytest


def test_includes_outside_the_corpus_and_behind_links(game):
    link = pathlib.Path
    names = "above", "folder", "file", "absolute", "moved"
    game.commit({
        **{f"real/{name}.h": game.header(name) for name in names},
        "slow/moved.h": game.header("moved", 3), "../sdk/outside.h": game.header("outside"),
        "s/linked": link("../real"), "s/file.h": link("../real/file.h"), "s/loop": link("loop"),
        "s/whole": game.path / "real", "version": link("real"), "extra/x.frag": game.shader(),
        "s/more": link("../extra"), "s/above.frag": game.shader("linked/../real/above.h"),
        "s/folder.frag": game.shader("linked/folder.h"), "s/file.frag": game.shader("file.h"),
        "s/absolute.frag": game.shader("whole/absolute.h"), "s/moved.frag": game.shader("moved.h"),
        "s/outside.frag": game.shader("../../sdk/outside.h")})
    game.write({**{f"real/{name}.h": game.header(name, 1) for name in names[:4]},
                "version": link("slow"), "extra/x.frag": game.shader(work=1)})
    assert game.changes("-Iversion", "s") == {
        "hurt": sorted(["s/more/x.frag", *(f"s/{name}.frag" for name in names)]),
        "untracked": ["s/../../sdk/outside.h"]}


def test_an_absolute_include_that_changed_is_refused(game):
    game.commit({"a.frag": game.shader(f"{game.path}/light.h"), "light.h": game.header("light")})
    assert game.changes("a.frag") == {}
    game.write({"light.h": game.header("light", 1)})
    assert "light.h has changed, and is included by" in game.against("a.frag", status=2).stderr


def test_ignored_files_are_the_same_on_both_sides_and_others_are_new(game):
    game.commit({".gitignore": "build/\n*.gen.*\n", "s/a.frag": game.shader("made.h", "light.h"),
                 "s/light.h": '#include "fresh/sizes.gen.h"\n' + game.header("light"),
                 "s/b.frag": game.shader("later.h")})
    game.write({"build/include/made.h": game.header("made"), "s/fresh/sizes.gen.h": "\n",
                "s/fresh/c.frag": game.shader(), "s/d.gen.frag": game.shader(),
                "s/later.h": game.header("later"),
                "s/a.frag": game.shader("made.h", "light.h", work=1)})
    changes = game.changes("-Ibuild/include", "s")
    assert [item.split()[0] for item in changes.pop("new")] == ["s/fresh/c.frag"]
    assert changes == {"hurt": ["s/a.frag"], "no_longer_failing": ["s/b.frag"], "untracked": [
        "build/include/made.h", "s/d.gen.frag", "s/fresh/sizes.gen.h"]}
    assert "git tracks none of these" in game.against("s/d.gen.frag", status=2).stderr


def test_submodules(game, other):
    other.commit({"light.h": game.header("light"), "post.frag": game.shader()})
    game.git("submodule", "-q", "add", other.path.as_uri(), "s/lib")
    first = game.commit({"s/a.frag": game.shader("lib/light.h")})
    other.commit({"light.h": game.header("light", 1)})
    game.git("submodule", "-q", "update", "--remote")
    game.commit()
    game.write({"s/lib/post.frag": game.shader(work=1)})
    assert game.changes("s", revision=first) == {"hurt": ["s/a.frag", "s/lib/post.frag"]}
    assert game.changes("s/lib", revision=first) == {"hurt": ["s/lib/post.frag"]}

    clone = game.clone("clone")
    assert "git submodule update --init" in clone.against("s", status=2).stderr
    clone.git("submodule", "-q", "update", "--init", "--depth=1")
    advice = clone.against("s", revision=first, status=2).stderr.partition("to get it: ")[2]
    subprocess.run(advice, shell=True, check=True)
    assert clone.changes("s", revision=first) == {"hurt": ["s/a.frag"]}

    game.git("rm", "-q", "--force", "s/lib")
    game.write({"s/lib/light.h": game.header("light", 2)})
    assert game.changes("s") == {"hurt": ["s/a.frag"], "deleted": ["s/lib/post.frag"]}


def test_assets_are_never_read(scripted):
    scripted.commit({"a.spv": "5", "art/hero.png": "pixels", "art/link": pathlib.Path("hero.png"),
                     ".hidden/b.spv": "6"})
    for name in "art/hero.png", ".hidden/b.spv":
        blob = scripted.git("rev-parse", f"HEAD:{name}")
        (scripted.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    scripted.write({"a.spv": "6"})
    assert scripted.changes(".") == {"hurt": ["./a.spv"]}


def test_the_index_is_not_believed(scripted):
    scripted.commit({"a.spv": "5", "b.spv": "5"})
    scripted.git("update-index", "--assume-unchanged", "a.spv")
    scripted.write({"a.spv": "6"})
    os.utime(scripted.path / "b.spv", (1, 1))
    assert scripted.changes("a.spv", "b.spv") == {"hurt": ["a.spv"]}


def test_what_a_checkout_converts_is_no_change(scripted, trace):
    scripted.commit({".gitattributes": "crlf.spv text eol=crlf\nident.spv ident\n",
                     "crlf.spv": "5\n", "ident.spv": "5 $Id$\n"})
    clone = scripted.clone("clone")
    assert b"\r" in (clone.path / "crlf.spv").read_bytes()
    assert clone.changes(".") == {}
    assert trace() == ["crlf.spv", "ident.spv"]


def test_a_filter_is_refused_by_name(scripted):
    scripted.git("config", "filter.secret.clean", "tr 5 x")
    scripted.git("config", "filter.secret.smudge", "touch smudged; tr x 5")
    scripted.commit({".gitattributes": "*.spv filter=secret\n", "a.spv": "5"})
    assert "a.spv is stored through the git filter 'secret'" in scripted.against(
        ".", status=2).stderr


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_git_lfs(scripted, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    scripted.git("lfs", "install", "--local")
    scripted.commit({".gitattributes": "*.spv filter=lfs -text\n", "a.spv": "5", "b.spv": "7"})
    assert scripted.git("show", "HEAD:a.spv").startswith("version https")
    scripted.write({"a.spv": "6"})
    assert scripted.changes(".") == {"hurt": ["./a.spv"]}
    assert "a.spv is only a pointer" in scripted.clone("clone").against(".", status=2).stderr
    shutil.rmtree(scripted.path / ".git/lfs/objects")
    assert "lfs fetch --include=a.spv origin " in scripted.against(".", status=2).stderr


@pytest.mark.parametrize("revision", ["HEAD~2", "origin/old", "v1", "{}", "{:.10}"])
def test_a_shallow_clone_is_told_what_to_fetch(scripted, revision):
    first = scripted.commit({"a.spv": "5"})
    scripted.git("branch", "old")
    scripted.git("tag", "v1")
    scripted.commit()
    scripted.commit({"a.spv": "6"})
    clone, revision = scripted.clone("clone", "--depth=1"), revision.format(first)
    refusal = clone.against(".", revision=revision, status=2).stderr
    assert "shallow clone" in refusal
    clone.git(*shlex.split(refusal.rpartition(": git ")[2]), "-q")
    assert clone.git("rev-parse", f"{revision}^{{commit}}") == first


def test_a_shallow_clone_lacks_the_fork(scripted):
    scripted.commit({"a.spv": "5"})
    scripted.git("branch", "old")
    scripted.commit()
    scripted.commit()
    clone = scripted.clone("clone", "--depth=1", "--no-single-branch")
    assert "--unshallow" in clone.against(".", revision="origin/old..", status=2).stderr
    assert "--unshallow" in clone("bisect", "origin/old", "HEAD", ".", status=2).stderr


def test_a_partial_and_sparse_clone(scripted):
    scripted.git("config", "uploadpack.allowFilter", "true")
    scripted.commit({"s/a.spv": "5", "elsewhere/b.spv": "1"})
    scripted.commit({"s/a.spv": "6"})
    clone = scripted.clone("clone", "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "s")
    assert clone.changes(".", revision="HEAD~") == {"hurt": ["./s/a.spv"]}
    shutil.rmtree(scripted.path)
    assert "git lacks the object" in clone.against(".", revision="HEAD~", status=2).stderr


def test_includes_by_macro_and_in_shader_tests_and_linked_files(game):
    vertex = ("#version 450\nlayout(location = 0) in vec4 c;\n"
              "layout(location = 0) out vec4 color;\n"
              "void main() { gl_Position = c; color = %s; }\n")
    game.commit({
        "shaderstat.toml": 'paths = ["s"]\ninclude = ["near", "far"]\n'
                           '[shaders."s/linked.frag"]\nlink = ["stages/mesh.vert"]\n'
                           '[shaders."s/macro.frag"]\ndefine = { MODEL = \'"model.h"\' }\n',
        "s/linked.frag": game.shader(), "stages/mesh.vert": vertex % "c",
        "s/macro.frag": game.shader("model.h").replace('"model.h"', "MODEL"),
        "s/old.shader_test": "[require]\nGLSL >= 4.50\n[vertex shader]\n" + vertex % "c"
                             + "[fragment shader]\n" + game.shader("tone.h"),
        "s/shadowed.frag": game.shader("fog.h"), "near/README": "",
        **{f"far/{name}.h": game.header(name) for name in ("model", "tone", "fog")}})
    game.write({"stages/mesh.vert": vertex % "sin(c)", "far/model.h": game.header("model", 1),
                "far/tone.h": game.header("tone", 1), "near/fog.h": game.header("fog", 1)})
    assert game.changes() == {
        "hurt": ["s/linked.frag", "s/macro.frag", "s/old.shader_test", "s/shadowed.frag"]}
