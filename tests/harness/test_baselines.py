"""A kept baseline is that of its commit, and revisions are never taken for those of shaders."""
import os
import pathlib
import shutil
import subprocess

import pytest

from tests.harness.conftest import Repository, Shaderstat

# Like most makefiles, it does not notice that its flags have changed or that a source has gone.
MAKEFILE = """-include make/*.mk
SOURCES := $(wildcard compiler/*.c)
build/genc: $(SOURCES:compiler/%.c=build/%.o)
\t{ head -n 1 genc.py; echo 'COSTS = {'; cat $^; echo '}'; cat genc.py; } >$@; chmod +x $@
build/%.o: compiler/%.c
\tmkdir -p build; sed 's/COST/$(CFLAGS) $(TUNING)/' $< >$@; echo $* >>"$$GATE.builds"
"""


def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)


@pytest.fixture
def project(repository, corpus, monkeypatch):
    corpus(a=10, b=20)
    monkeypatch.delenv("CFLAGS", raising=False)
    write(repository.path / "Makefile", MAKEFILE)
    write(repository.path / ".gitignore", "build")
    write(repository.path / "compiler/a.c", "'a.shader_test': 'COST',")
    write(repository.path / "compiler/b.c", "'b.shader_test': '1',")
    repository.commit()
    return repository


@pytest.fixture(params=[[], ["--build=make"]], ids=["ours", "theirs"])
def against(request, fake, project):
    """Gives the costs of `a` and `b` in the baseline, and then in the work tree."""
    def run(revision="HEAD", **variables):
        shutil.rmtree(project.path / "build", ignore_errors=True)
        fake("run", "--repo", project.path, *request.param, "--against", revision, "corpus",
             env={**os.environ, **variables})
        names = fake.query("SELECT name FROM runs ORDER BY id")[-2:]
        return [cost for name, in names for _, cost in sorted(fake.costs(name).items())]

    return run


def test_flags_in_the_work_trees_makefiles_stay_there(against, project):
    write(project.path / "make/local.mk", "CFLAGS += 5")
    assert against() == [10, 21, 15, 21]
    project.commit()
    (project.path / "make/local.mk").unlink()
    assert against() == [15, 21, 10, 21]


@pytest.mark.parametrize("variable", ["CFLAGS", "TUNING"])
def test_a_baseline_is_kept_under_the_variables_that_its_build_reads(against, project, variable):
    assert against(**{variable: "5"}) == [15, 21, 15, 21]
    assert against() == [10, 21, 10, 21]


def test_other_variables_cost_no_build_and_no_run(against, trace):
    assert against(MAKEFLAGS="CFLAGS=5", GNUMAKEFLAGS="TUNING=7") == [10, 21, 10, 21]
    trace()
    assert against(JOB_NUMBER="2", MAKEFLAGS="-j2 --jobserver-auth=93,94") == [10, 21, 10, 21]
    assert trace() == ["a", "b"]


def test_a_source_that_is_gone_is_not_in_the_next_build(against, project):
    (project.path / "compiler/b.c").unlink()
    assert against() == [10, 21, 10, 20]


def test_an_upgraded_library_makes_a_new_baseline(against, project, tmp_path):
    write(project.path / "make/library.mk", f"TUNING := $(shell cat {tmp_path}/lib/libcost.a)")
    project.commit()
    for cost in 1, 22:
        write("lib/libcost.a", str(cost))
        assert against(LDFLAGS=f"-L{tmp_path}/lib") == [10 + cost, 21, 10 + cost, 21]


def test_an_edited_header_of_a_shader_makes_a_new_baseline(against, trace):
    write("corpus/c.frag", '1\n#include "lib/light.h"')
    write("corpus/lib/light.h", '#include "level.h"')
    for level in "12":
        write("corpus/level.h", level)
        against()
        assert trace().count("a") == 2


def test_a_baseline_with_a_time_out_is_measured_again(fake, project, corpus):
    corpus(b="20 wait")
    words = "run", "--repo", project.path, "--against=HEAD", "--timeout=2", "corpus"
    fake(*words, status=1)
    pathlib.Path("gate").touch()
    assert "timed out" not in fake(*words).stderr.replace(" 0 timed out", "")


def test_a_driver_outside_the_checkout_is_part_of_the_key(fake, project, tmp_path):
    for count in 1, 2:
        write("stats.sh", f'for file; do echo "$file - VS shader: {count} inst"; done')
        report = fake("run", "--repo", project.path, f"--compiler=sh {tmp_path}/stats.sh",
                      "--against=HEAD", "corpus")
        assert f"programs: {2 * count} -> {2 * count} " in report.stdout


def test_edits_in_a_submodule_are_not_left_out_in_silence(fake, project):
    inner = Repository(project.path / "inner")
    inner.commit()
    project.commit()
    write(inner.path / "costs/none", "edited")
    result = fake("run", *project.options, "--against=HEAD", "corpus", status=2)
    assert "edits in the submodule" in result.stderr


@pytest.fixture
def game(fake, project, tmp_path, monkeypatch):
    """Stands in a game's repository, with a shaderstat that was built in a checkout."""
    for name in "schema.sql", "reports", "harness", "genc":
        (project.path / name).symlink_to(pathlib.Path(fake.program).with_name(name))
    game = Repository(tmp_path / "game")
    game.shaderstat = Shaderstat(shutil.copy(fake.program, project.path))
    project.commit()
    monkeypatch.chdir(game.path)
    write("shaders/my \"sky\".frag", '1\n#include "../common/level.h"')
    write("shaders/sea.frag", "2")
    write("common/level.h", "1")
    game.history(2, {})
    return game


@pytest.mark.parametrize("edit", [
    'echo 3 >shaders/my*.frag', "echo 2 >common/level.h", "rm shaders/sea.frag",
    "echo 4 >shaders/new.frag", "echo 4 >shaders/new.frag; git add .; git commit -m More"])
def test_revisions_are_not_taken_for_those_of_edited_shaders(game, project, edit):
    subprocess.run(edit, shell=True, check=True)
    state = game.state()
    database = "--db=../runs.db"
    for words in (["run", "--against=HEAD~"], ["run", "--against=HEAD~.."],
                  ["run", "--against=HEAD~", "--compiler=true"]):
        refusal = game.shaderstat(*words, database, "shaders", status=2).stderr
        assert "add --repo" in refusal and "--shaders-against" in refusal
    committed = "git commit" in edit
    bisect = game.shaderstat("bisect", "HEAD~", "HEAD", database, "shaders",
                             status=0 if committed else 2)
    assert ("bisecting the shaders" if committed else "add --repo") in bisect.stderr
    assert game.state() == state
    game.shaderstat("run", "--against=HEAD", "--repo", project.path, database, "shaders")


def test_a_repository_whose_shaders_are_unchanged_is_only_a_corpus(game, project):
    write("build.sh", "edited")
    os.utime("shaders/sea.frag", (1, 1))
    assert "programs: 6 -> 6 " in game.shaderstat("run", "--against=HEAD", "shaders").stdout
    write("shaders/sea.frag", "3")
    game.shaderstat("run", "--against", project.git("rev-parse", "HEAD"), "shaders")
