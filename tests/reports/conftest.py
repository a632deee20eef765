"""Fixtures for the reports: commands run in a scratch folder, sample files and stored runs."""
import collections
import json
import re
import sqlite3
import zlib

import pytest

from reports.command_line import execute
from reports.formats.read import read_contents

Result = collections.namedtuple("Result", "status out err")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = execute(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())
    return run


@pytest.fixture
def log(tmp_path):
    """Writes a log. Unless it is a whole line, `a FS: 9 inst` stands for a.shader_test's."""
    def write(name, *lines):
        (tmp_path / name).write_text("".join(
            re.sub(r"^(\S+) ([A-Z]{2,3}(?: SIMD\d+)?): ", r"\1.shader_test - \2 shader: ", line)
            + "\n" for line in lines))
        return name
    return write


@pytest.fixture
def compare(command, log):
    def run(before, after, *options):
        return command("compare", *options, log("before.log", *before), log("after.log", *after))
    return run


@pytest.fixture
def compare_json(compare):
    def run(before, after, *options):
        result = json.loads(compare(before, after, "--format", "json", *options).out)
        comparison, = result["comparisons"]
        comparison["measures"] = {each["name"]: each for each in comparison["measures"]}
        comparison["notes"] = {each["kind"]: each["items"] for each in comparison["notes"]}
        return comparison
    return run


@pytest.fixture(scope="session")
def samples(root):
    """One invented file for each form that a driver writes, by name."""
    parts = re.split(r"(?m)^== (.*)\n", (root / "tests/reports/samples.txt").read_text())
    return dict(zip(parts[1::2], parts[2::2]))


@pytest.fixture(scope="session")
def read():
    return lambda text: read_contents(
        "run", [("file", text if isinstance(text, bytes) else text.encode())])


@pytest.fixture(scope="session")
def contents():
    """What a run says of each shader, for comparing two runs."""
    def rows(run):
        fields = {**run.measures, **run.labels}
        return {shader: {name: column[row] for name, column in fields.items()
                         if column[row] is not None} for row, shader in enumerate(run.shaders)}
    return rows


@pytest.fixture
def store(tmp_path, root):
    """Stores a run as the harness does. `shaders` gives each path's counts and its other facts."""
    connection = sqlite3.connect(tmp_path / "shaderstat.db", isolation_level=None)
    connection.executescript(f"BEGIN; {(root / 'schema.sql').read_text()} COMMIT;")

    def insert(table, **row):
        connection.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) "
                           f"VALUES ({', '.join('?' * len(row))})", list(row.values()))

    def identify(table, **row):
        insert(table, **row)
        return connection.execute(
            f"SELECT id FROM {table} WHERE {' AND '.join(f'{key} = ?' for key in row)}",
            list(row.values())).fetchone()[0]

    def listing(kind, data):
        if data is None:
            return None
        kind, data = ("gen9", data) if isinstance(data, bytes) else (kind, data.encode())
        insert("listings", hash=-zlib.crc32(data), kind=kind, data=zlib.compress(data))
        return -zlib.crc32(data)

    def add(name, shaders, firings=(), subject=None, **columns):
        connection.execute("BEGIN")
        run = identify("runs", **{"name": name, "corpus": "/c", "finished": 1, **columns})
        for path, facts in shaders.items():
            facts, program = dict(facts), identify("programs", path=path)
            status = facts.pop("status", "compiled")
            insert("outcomes", run=run, program=program, status=status,
                   message=facts.pop("message", None))
            if status != "compiled":
                continue
            shader = identify("shaders", program=program, stage="FS", variant="SIMD8")
            insert("results", run=run, shader=shader, source_hash=facts.pop("source", 1),
                   code_hash=listing("assembly", facts.pop("code", None)),
                   ir_hash=listing("ir", facts.pop("ir_text", None)))
            if "wrong" in facts:
                insert("verdicts", run=run, shader=shader, verdict="wrong",
                       detail=facts.pop("wrong"))
            for measure, value in facts.items():
                insert("measurements", run=run, measure=identify("measures", name=measure),
                       shader=shader, value=value)
        for rule, count in dict(firings).items():
            insert("rule_firings", run=run, rule=rule, count=count)
        if subject:
            insert("run_properties", run=run, key="subject", value=subject)
        connection.execute("COMMIT")

    add.connection = connection
    yield add
    connection.close()
