"""A folder to work in, a shaderstat whose genc is fake_genc.py, and scratch repositories."""
import os
import pathlib
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

FAKE_GENC = pathlib.Path(__file__).with_name("fake_genc.py").read_text()
SHEBANG = f"#!{sys.executable} -SE\n"


class Shaderstat:
    def __init__(self, program):
        self.program = program

    def __call__(self, *words, status=0, **options):
        result = subprocess.run([self.program, *words], capture_output=True, text=True,
                                errors="surrogateescape", timeout=300, **options)
        assert result.returncode == status, result.stdout + result.stderr
        result.words = " ".join(result.stdout.split())  # Without the padding of columns.
        return result

    def start(self, *words):
        return subprocess.Popen([self.program, *words], stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True)

    @staticmethod
    def query(sql, *parameters, database="shaderstat.db"):
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def costs(self, run, database="shaderstat.db"):
        return dict(self.query("SELECT path, value FROM shader_values WHERE run = ? AND "
                               "measure = 'instructions' AND variant = 'SIMD8'", run,
                               database=database))

    def contents(self, run, database="shaderstat.db"):
        """All that a run says of its shaders, without the database's own numbering."""
        joined = "JOIN runs ON runs.id = run AND runs.name = ?"
        return [sorted(self.query(sql, run, database=database)) for sql in (
            "SELECT shader, measure, value FROM shader_values WHERE run = ?",
            f"SELECT names.shader, source_hash, code_hash, ir_hash, data FROM results {joined} "
            "JOIN shader_names AS names ON names.id = results.shader "
            "LEFT JOIN listings ON hash = code_hash",
            f"SELECT path, status, message FROM outcomes {joined} "
            "JOIN programs ON programs.id = program",
            f"SELECT names.shader, verdict, reached FROM verdicts {joined} "
            "JOIN shader_names AS names ON names.id = verdicts.shader",
            f"SELECT rule, count FROM rule_firings {joined}")]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    for name, value in {"GATE": tmp_path / "gate", "GIT_CONFIG_GLOBAL": os.devnull,
                        "XDG_CACHE_HOME": tmp_path / "cache", "HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    for role in "AUTHOR", "COMMITTER":
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")


@pytest.fixture(scope="session")
def fake(build, root, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in "schema.sql", "reports", "harness":
        (home / name).symlink_to(root / name)
    (home / "genc").write_text(SHEBANG + FAKE_GENC)
    (home / "genc").chmod(0o755)
    return Shaderstat(shutil.copy(build / "shaderstat", home))


@pytest.fixture(scope="session")
def real(build):
    return Shaderstat(build / "shaderstat")


@pytest.fixture
def corpus():
    """Writes NAME.shader_test files for the fake compiler into corpus/."""
    def write(files=(), **more):
        for name, text in {**dict(files), **more}.items():
            path = pathlib.Path("corpus", f"{name}.shader_test")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    return write


@pytest.fixture
def trace(tmp_path, monkeypatch):
    """Gives the programs that have been compiled since it was last called."""
    path = tmp_path / "trace"
    path.touch()
    monkeypatch.setenv("TRACE", str(path))

    def take():
        names = path.read_text().splitlines()
        path.write_text("")
        return sorted(name.removesuffix(".shader_test") for name in names)

    return take


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


class Repository:
    """Its compiler is the fake genc, with the changes that the files in costs/ describe. The build
    notes its commit in `builds`, fails if there is a file `broken`, and stops at a file `stall`."""
    BUILD = """set -e
        if [ -e stall ] && [ ! -e "$GATE" ]; then touch "$GATE.reached"; sleep 600; fi
        git rev-parse HEAD >>"$GATE.builds"
        [ ! -e broken ]
        mkdir -p build
        { head -n 1 genc.py; echo 'COSTS = {'; cat costs/*; echo '}'; cat genc.py; } >build/genc
        chmod +x build/genc"""

    def __init__(self, path):
        self.path = path
        (path / "costs").mkdir(parents=True)
        (path / "costs" / "none").touch()
        (path / "genc.py").write_text(SHEBANG + FAKE_GENC)
        (path / "build.sh").write_text(self.BUILD)
        self.git("init", "--initial-branch=main")
        self.options = "--repo", path, "--build", "sh build.sh", "-j1"

    def git(self, *words):
        return subprocess.check_output(["git", "-C", self.path, *words], text=True).strip()

    def edit(self, broken=False, stall=False, **costs):
        for name, wanted in ("broken", broken), ("stall", stall):
            (self.path / name).unlink(missing_ok=True)
            if wanted:
                (self.path / name).touch()
        for name, words in costs.items():
            (self.path / "costs" / name).write_text(f"'{name}.shader_test': '{words}',\n")

    def commit(self, subject="Change", **changes):
        self.edit(**changes)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def history(self, length, changes):
        return [self.commit(f"Step {step}", **changes.get(step, {})) for step in range(length)]

    def builds(self):
        return pathlib.Path(os.environ["GATE"] + ".builds").read_text().split()

    def state(self):
        """Every file of the work tree and of .git, which covers status, index and work trees."""
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "the repo")
