"""`make install`, `make deb`, and the script that installs packages."""
import os
import pathlib
import shutil
import subprocess

import pytest

# What is installed is the plain build.
pytestmark = pytest.mark.python_only


def output_of(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def make(root, build):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return lambda *words: output_of("make", "-C", root, f"BUILD={os.path.relpath(build, root)}",
                                    *words, env=environment)


@pytest.fixture(scope="module")
def prefix(make, tmp_path_factory):
    """Moved after it is installed, so that it can rely on no path."""
    stage = tmp_path_factory.mktemp("stage")
    make("install", f"DESTDIR={stage}/with space", "PREFIX=/opt/tools")
    return (stage / "with space/opt/tools").rename(stage / "moved")


def check_it_works(prefix):
    shaderstat = prefix / "bin/shaderstat"
    os.mkdir("reports")  # The user's own, which must not be taken for ours.
    pathlib.Path("reports/__init__.py").write_text("raise SystemExit(9)")
    output_of(shaderstat, "run", "--name=it's off", "--skip=algebraic")
    assert " 0 refused" in output_of(shaderstat, "run", "--name=on")
    assert "instructions helped:" in output_of(shaderstat, "compare")
    assert "send" in output_of(shaderstat, "show", "--asm", "on", "lit.shader_test VS")
    assert "proved" in output_of(prefix / "bin/genc", "--prove", "same: iand(a, a) -> a")
    assert str(prefix / "lib/shaderstat/shaders") in output_of(shaderstat, "show")


def complete(prefix, *words):
    return output_of("bash", "-c", """. "$1/share/bash-completion/completions/shaderstat"
        COMP_WORDS=("$1/bin/shaderstat" "${@:2}") COMP_CWORD=$(($# - 1))
        _shaderstat "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\\n' "${COMPREPLY[@]}" """, "bash", prefix, *words).splitlines()


def test_an_installation_works_and_completes_words(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_it_works(prefix)
    assert complete(prefix, "r") == ["run", "rules", "reduce", "remove"]
    assert complete(prefix, "run", "--re") == ["--replace", "--resume", "--repo"]
    assert complete(prefix, "compare", "--fa") == ["--fail-above"]
    assert complete(prefix, "run", "--sp") == ["--split"]
    assert complete(prefix, "run", "--format", "t") == ["text", "totals"]
    assert complete(prefix, "export", "--format", "") == ["log", "csv"]
    assert complete(prefix, "compare", "") == ["it\\'s\\ off", "on"]


def test_the_manual_page_has_every_command(prefix):
    page = subprocess.run(["man", "--warnings", "-l", prefix / "share/man/man1/shaderstat.1"],
                          capture_output=True, text=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert page.stderr == ""
    for text in ("\nBISECT\n", "\nGENC\n", "--try-rule RULE", "--fail-above", "NO_COLOR",
                 "shaderstat merge --db whole.db",
                 output_of(prefix / "bin/shaderstat", "--version").strip()):
        assert text in page.stdout


def test_every_page_is_installed_where_links_expect_it(root, prefix):
    def pages(top):
        return {page.relative_to(top) for page in (*top.glob("*.md"), *top.glob("docs/**/*.md"))}
    assert pathlib.Path("docs/user/running.md") in pages(root)
    assert pages(prefix / "share/doc/shaderstat") == pages(root)


def test_uninstall_leaves_no_file(make, prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "copy", symlinks=True)
    make("uninstall", f"PREFIX={copy}")
    assert [path for path in copy.rglob("*") if not path.is_dir()] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_package_works(make, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make("deb")
    package = max(build.glob("shaderstat_*.deb"), key=os.path.getmtime)
    assert "libsqlite3-0" in output_of("dpkg-deb", "--field", package, "Depends")
    output_of("dpkg-deb", "--extract", package, "unpacked")
    check_it_works(tmp_path / "unpacked/usr")


@pytest.mark.parametrize("user, status, message", [
    (0, 0, "apt-get install -y --no-install-recommends make -qq\n"),
    (1000, 2, "sudo sh -c 'apt-get update && apt-get install -y --no-install-recommends make'\n")])
def test_only_missing_packages_are_asked_for(root, tmp_path, user, status, message):
    for name, script in {"id": f"echo {user}", "apt-get": 'echo apt-get "$@"',
                         "dpkg-query": r"printf 'installed %s\n' $* | grep -v ' make$'"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    result = subprocess.run([root / "scripts/install-packages", "build"], capture_output=True,
                            text=True, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert result.returncode == status and result.stderr.endswith(message)
