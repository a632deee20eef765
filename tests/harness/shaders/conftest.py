"""A game's repository, whose shaders cost as much as a test asks."""
import json
import pathlib
import subprocess

import pytest


class Game:
    def __init__(self, path, shaderstat):
        self.path, self.shaderstat = path, shaderstat
        self.database = path.parent / "runs.db"

    @staticmethod
    def shader(*includes, work=0):
        """Calls the function of each include, which is named after its file."""
        names = [pathlib.PurePath(include).stem for include in includes]
        return "\n".join([
            "#version 450", *(f'#include "{include}"' for include in includes),
            "layout(location = 0) in vec4 color;", "layout(location = 0) out vec4 result;",
            "void main() {", "vec4 c = color;", *(f"c = {name}(c);" for name in names),
            *["c = sin(c);"] * work, "result = c;", "}", ""])

    @staticmethod
    def header(name, work=0):
        return f"vec4 {name}(vec4 c) {{\n" + "c = cos(c);\n" * work + "return c;\n}\n"

    def git(self, *words):
        return subprocess.check_output(
            ["git", "-C", self.path, "-c", "protocol.file.allow=always", *words], text=True).strip()

    def init(self):
        self.path.mkdir()
        self.git("init", "-q", "--initial-branch=main")
        return self

    def clone(self, name, *options):
        clone = Game(self.path.with_name(name), self.shaderstat)
        self.git("clone", "-q", *options, self.path.as_uri(), clone.path)
        return clone

    def write(self, files):
        """None deletes a file, and a Path makes it a link."""
        for name, contents in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if isinstance(contents, pathlib.Path):
                path.symlink_to(contents)
            elif contents is not None:
                path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())

    def commit(self, files=(), subject="Change"):
        self.write(dict(files))
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def state(self):
        return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
                for path in self.path.rglob("*")}

    def __call__(self, *words, status=0, folder=""):
        """Every command must leave the repository as it was, and no export behind or in sight."""
        state = self.state()
        result = self.shaderstat(words[0], f"--db={self.database}", *words[1:], status=status,
                                 cwd=self.path / folder)
        assert self.state() == state
        assert "exports" not in result.stdout + result.stderr
        assert not list(self.path.parent.glob("cache/shaderstat-shaders/exports/*"))
        return result

    def against(self, *words, revision="HEAD", **options):
        return self("run", "-j1", "--shaders-against", revision, *words, **options)

    def changes(self, *words, **options):
        """The programs that are HURT in instructions, and the items of each note, by kind."""
        report = json.loads(self.against("--format=json", *words, **options).stdout)
        comparison, = report["comparisons"]
        assert comparison["lost"] == comparison["warnings"] == []
        found = {note["kind"]: note["items"] for note in comparison["notes"]}
        gained = {each["path"] for each in comparison["gained"]}
        assert gained == {*found.get("no_longer_failing", ())}
        for measure in comparison["measures"]:
            if measure["name"] == "instructions" and measure["hurt"]["count"]:
                found["hurt"] = sorted({each["path"] for each in measure["hurt"]["shaders"]})
        if found.get("source_changed") == found.get("hurt"):
            found.pop("source_changed", None)
        return found

    def query(self, sql, *parameters):
        return self.shaderstat.query(sql, *parameters, database=self.database)


@pytest.fixture
def game(real, tmp_path):
    return Game(tmp_path / "the game", real).init()


@pytest.fixture
def other(real, tmp_path):
    return Game(tmp_path / "library", real).init()


@pytest.fixture
def scripted(fake, tmp_path):
    """The same with the fake genc, whose shaders are a cost and some words."""
    return Game(tmp_path / "the game", fake).init()
