"""`shaderstat.toml` as people save it, and the line and cause of each mistake in it."""
import os
import pathlib

import pytest

from harness.corpus import project
from reports.project_file import read_toml

pytestmark = pytest.mark.python_only

CLEAN = """paths = ["src/lit"]  # Café
[shaders."*.frag"]
define = { A = 1, B = true, C = false, D = 2.50, E = 1e3, F = "", G = 0x10 }
constants = { 0 = true }
"""
MEANING = ["-D A=1", "-D B=1", "-D D=2.50", "-D E=1E+3", "-D F=", "-D G=16", "--constant 0=true",
           "files 0", "exclude", "files 1"]


@pytest.fixture
def read(capsysbinary):
    """Gives the mistake, or else the answer for two files without its line numbers."""
    os.makedirs("src/lit")
    pathlib.Path("listing").write_bytes(b"+src/lit/a.frag\0-src/notes.txt\0")

    def ask(contents):
        data = contents if isinstance(contents, bytes) else contents.encode()
        pathlib.Path("p").write_bytes(data)
        if mistake := project.main(["strict", "p", "."]):
            return mistake
        capsysbinary.readouterr()
        return project.main(["strict", "p", ".", "listing"]) or [
            " ".join([kind, *values])
            for line in capsysbinary.readouterr().out.decode().splitlines()
            for kind, _, *values in [line.split("\t")]]

    return ask


@pytest.mark.parametrize("contents", [
    CLEAN, CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN.encode("utf-16-be"),
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.strip(),
    *(CLEAN.replace('"src/lit"', path) for path in (
        r"'src\lit'", r'".\\src\\lit\\"', '"./src/lit/"', '"src/*/*.frag"'))])
def test_it_reads_like_a_clean_one(read, contents):
    assert read(contents) == MEANING


@pytest.mark.parametrize("contents, line, cause", [
    (b"\n# Caf\xe9", 2, "not UTF-8"),
    ("\npaths = [“src”]", 2, "typographic quote"),
    ('paths = ["src”]\n', 1, "typographic quote"),
    ('paths =\u00a0["src"]', 1, "no-break space"),
    (r'paths = ["src\lit"]', 1, "backslash"),
    (r'paths = ["src\textures"]', 1, "backslash"),
    (r"paths = ['C:\game']", 1, "begins with a drive"),
    ('paths = ["/src"]', 1, "absolute"),
    ("define.A = True", 1, "lower case"),
    ("api = vulkan", 1, "text goes in quotes"),
    ("[shaders.*.frag]", 1, "a pattern goes in quotes"),
    ("[shaders.a.frag]", 1, '[shaders."a.frag"]'),
    ("define = {\n A = 1 }", 1, "stands on one line"),
    ('api = "vulkan"\napi = "opengl"', 2, "given twice"),
    ("\n\ndefines = {}", 3, "did you mean define?"),
    ('[shaders."*"]\ngpus = ["kbl"]', 2, "move it above"),
    ('[[shaders]]\nstage = "frag"', 1, "takes a table"),
    ('paths = [\n "src",\n # Why\n 7,\n]', 4, "paths takes paths in quotes, not a number"),
    ('paths = ["src",\n "gone"]', 2, "no file or folder gone"),
    ("paths = []", 1, "is empty"),
    ('include = "gone"', 1, "no folder gone"),
    ('link = "gone.vert"', 1, "no file gone.vert"),
    ('link = "{stem}.vert"', 1, "no shader has a file"),
    ('exclude = [\n "*.txt",\n "*.vert"]', 3, "'*.vert' matches nothing"),
    ('\n[shaders."*.txt"]', 2, "'*.txt' matches no shader"),
    ("vary = { A = 1 }", 1, "A takes a list of values"),
    ("vary.A = []", 1, "no values"),
    ("define.A = [1, 2]", 1, "not a list"),
    ("define.A = nan", 1, "finite"),
    ("define.A = 1\nvary.A = [1, 2]", 2, "line 1 gives it one value"),
    ("constants.SIZE = 1", 1, "constant_id"),
    ("vary.A = [1, 2]\n[[skip]]\nA = 1\n[[skip]]\nA = 3", 4, "no permutation has A=3"),
])
def test_a_mistake_has_its_line_and_cause(read, contents, line, cause):
    message = read(contents)
    assert message.startswith(f"p:{line}: ") and cause in message, message


def test_lines_are_not_misled_by_text_that_looks_like_keys():
    pathlib.Path("p").write_text('a = """\n[b]\nc = 1\n"""\n[b]\n# c = 2\nc = [\n{d = 1}, '
                                 '{d = 2},\n{d = 3}]\n')
    file = read_toml("p")
    assert [file.line("a"), file.line("b"), file.line("b", "c"), file.line("b", "c", 1, "d")] == [
        1, 5, 7, 8]
    assert file.line("b", "c", 2) == 9
