"""No output is written over a shader or a database."""
import os
import pathlib
import sqlite3
from contextlib import closing

import pytest

pytestmark = pytest.mark.python_only

SOURCE = "#version 450\nvoid main() {}\n"
COMMANDS = [["compare", "a.log", "a.log"], ["series", "a.log", "a.log"], ["export", "a.log"]]


@pytest.fixture
def refused(command, log):
    log("a.log", "a FS: 1 inst")

    def check(path, message, *options):
        files = {each: each.read_bytes() for each in pathlib.Path().iterdir() if each.is_file()}
        for words in COMMANDS:
            result = command(*words, *options, "-o", path)
            assert result.status == 2 and message in result.err
        assert {each: each.read_bytes() for each in pathlib.Path().iterdir()
                if each.is_file()} == files
    return check


@pytest.mark.parametrize("name, contents", [
    ("b.frag", "anything"), ("B.Vert.GLSL", "anything"), ("body.inc", "x += 1;"),
    ("notes.txt", SOURCE), ("wide", SOURCE.encode("utf-16")), ("marked", "\ufeff" + SOURCE),
    ("header", "// Lights.\r\n/* A licence\r\nof two lines. */\r\n  #  define LIGHTS 4\r\n"),
    ("uniforms", "uniform highp vec4 tint;\n"), ("block", "layout (std140) uniform B { int b; };"),
    ("function", "Light brightest(Light a, Light b)\n{\n"),
    ("test", "# About this test.\n[require]\nGLSL >= 1.10\n"),
    ("module", b"\x03\x02\x23\x07\0\0\1\0"), ("archive", b"\x81FOSSILIZEDB\0\0\0\6"),
])
def test_shaders(name, contents, refused):
    pathlib.Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    refused(name, "would overwrite a shader")


def test_links_and_new_names(refused):
    pathlib.Path("b.frag").write_text(SOURCE)
    os.link("b.frag", "hard.log")
    os.symlink("new.comp", "soft.log")
    refused("hard.log", "would overwrite a shader")
    refused("soft.log", "has the name of a shader")


def test_databases(refused):
    with closing(sqlite3.connect("other")) as connection:
        connection.execute("CREATE TABLE notes (text)")
    refused("other", "would overwrite a database")
    refused("other-journal", "would overwrite a database")
    refused("./new.db", "would overwrite the database", "--db=new.db")


def test_the_check_comes_before_the_work(command):
    assert "name of a shader" in command("compare", "-o", "a.frag", "absent", "absent").err


def test_an_empty_shader_does_not_become_a_database(command, log):
    pathlib.Path("b.frag").touch()
    result = command("import", "--db=b.frag", log("a.log", "a FS: 1 inst"))
    assert result.status == 2 and not os.path.getsize("b.frag")


@pytest.mark.parametrize("form", ["text", "totals", "lines", "markdown", "json", "html"])
def test_earlier_outputs_are_replaced(form, command, log):
    log("a.log", "in game (2)/a.frag - FS shader: 1 inst", "ERROR: b.frag: void main() {")
    log("b.log", "in game (2)/a.frag - FS shader: 2 inst")
    for words in 2 * [["compare", "--format", form, "a.log", "b.log"], ["export", "a.log"],
                      ["export", "--format=csv", "a.log"]]:
        assert command(*words, "-o", "out").status == 0
        assert command(*words).out == pathlib.Path("out").read_text()
