"""The real Makefile on a tiny compiler: whatever changes, `make` gives what a clean build would."""
import os
import pathlib
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.python_only

FILES = {
    "make/genc.mk": """all: $(BUILD)/genc
$(BUILD)/genc: $(call objects,compiler/genc/main.c) $(BUILD)/libcompiler.a
\t$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMPILER_LIBRARIES) -o $@
""",
    "compiler/genc/main.c": """#include <stdio.h>
int level(void);
extern const char rules[];
int main(void) { printf("%d %s", level(), rules); }
""",
    "compiler/level.c": """#include "level.h"
int level(void);
int level(void) { return LEVEL; }
""",
    "compiler/level.h": "#ifndef LEVEL\n#define LEVEL 1\n#endif\n",
    # Spelled so that ccache cannot notice the directive.
    "compiler/rules/built_in.c": r'''__asm__(".data\n.globl rules\nrules: .inc"
        "bin \"compiler/rules/a.rules\"\n.byte 0\n.text");
''',
    "compiler/rules/a.rules": "old",
}


def write(name, text):
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)


def make(*words, **variables):
    """What the program prints, or None if it does not build."""
    environment = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME")}
    result = subprocess.run(["make", *words], env={**environment, **variables},
                            capture_output=True, text=True)
    make.commands = result.stdout.splitlines()
    return None if result.returncode else subprocess.check_output(["build/genc"], text=True)


@pytest.fixture(autouse=True)
def project(root, tmp_path, monkeypatch):
    (tmp_path / "a checkout").mkdir()
    monkeypatch.chdir(tmp_path / "a checkout")
    for name in "Makefile", "make/rules.mk", "harness/system/toolchain.sh", "scripts/stamp-sources":
        write(name, "")
        shutil.copy(root / name, name)
    for name, text in FILES.items():
        write(name, text)
    assert make() == "1 old"


def test_flags_from_the_command_line_and_the_environment():
    quoted = "CPPFLAGS=-DLEVEL='(2, 3)' -DNOTE='\"it is 100%\"'"
    assert make(quoted) == "3 old"
    assert make(quoted) == "3 old" and not make.commands
    assert make(CFLAGS="-DLEVEL=4") == "4 old"
    assert make("CC=cc -DLEVEL=5") == "5 old"
    assert make("LDFLAGS=-lnot_there") is None
    assert make() == "1 old"


@pytest.mark.parametrize("target", ["", "$(BUILD)/objects/compiler/level.o: "])
def test_a_makefile_that_comes_and_goes(target):
    write("make/more.mk", f"ifdef WANTED\n{target}CPPFLAGS += -DLEVEL=$(WANTED)\nendif\n")
    assert [make(WANTED=level) for level in ("2", "3")] == ["2 old", "3 old"]
    os.remove("make/more.mk")
    assert make(WANTED="3") == "1 old"


def test_a_source_that_goes_leaves_the_archive():
    write("compiler/early.c", "int level(void);\nint level(void) { return 7; }\n")
    assert make() == "7 old"
    os.remove("compiler/early.c")
    assert make() == "1 old"


@pytest.mark.parametrize("name", ["compiler/level.h", "compiler/rules/a.rules"])
def test_an_included_file_that_goes_is_missed(name):
    os.remove(name)
    assert make() is None


def test_an_edited_rule_is_never_taken_from_the_cache():
    write("compiler/rules/a.rules", "new")
    assert make() == "1 new"
    assert sum(" -c " in command for command in make.commands) == 1


def test_a_file_that_is_put_back_with_its_old_time():
    os.rename("compiler/rules/a.rules", "backup")
    write("compiler/rules/a.rules", "new")
    assert make() == "1 new"
    os.rename("backup", "compiler/rules/a.rules")
    assert make() == "1 old"


def test_a_library_that_is_upgraded_to_a_file_with_an_old_time(tmp_path):
    os.remove("compiler/level.c")
    write("make/more.mk", f"COMPILER_LIBRARIES := -L{tmp_path} -llevel\n")
    for level in 2, 3:
        write("level.c", f"int level(void) {{ return {level}; }}")
        subprocess.run(f"cc -c level.c && ar rcs {tmp_path}/liblevel.a level.o", shell=True,
                       check=True)
        os.utime(tmp_path / "liblevel.a", (level, level))
        assert make() == f"{level} old"


def test_a_cache_that_cannot_be_written_is_not_used():
    assert make(CCACHE_DIR="/dev/null/cache", CFLAGS="-DLEVEL=2", PATH="/usr/bin:/bin") == "2 old"
