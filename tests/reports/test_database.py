"""Stored runs: finding them, refusing other files, the views, and rule firings."""
import re
import sqlite3

import pytest

from reports.database import Database

pytestmark = pytest.mark.python_only
ONE = {"x": {"instructions": 1}}


def test_default_is_the_last_two_runs(store, command):
    store("z", ONE)
    assert "holds one run" in command("compare").err
    store("y", {"x": {"instructions": 2}})
    store("x", {"x": {"instructions": 3}})
    assert "shared programs: 2 -> 3" in command("compare").out
    assert "no run called 'w'; the latest are: x, y, z" in command("compare", "x", "w").err


def test_run_against_a_log(store, command, log):
    store("a", {"g/x.shader_test": {"instructions": 5}}, prefix="corpus/")
    assert "5 -> 4" in command("compare", "a", log("b.log", "/else/g/x FS SIMD8: 4 inst")).out


def test_fractions_are_stored_exactly(command, log):
    command("import", log("a.log", "a FS: 123456789012.123456 cycles"))
    assert "No changes." in command("compare", "-c", "a", "a.log").out


def test_no_database_is_made_by_reading(command, tmp_path):
    assert command("compare") == (2, "", "error: there is no database at shaderstat.db\n")
    assert command("import", "absent.log").status == 2
    assert not list(tmp_path.iterdir())


def test_reader_does_not_hold_up_a_writer(store, tmp_path):
    store("a", ONE)
    reader = Database(tmp_path / "shaderstat.db")
    reader.load("a")
    store("b", ONE)
    assert reader.need_last(2) == ["a", "b"]
    reader.close()


def test_taken_name(command, log):
    assert command("import", "--db", "a ?#.db", log("a.log", "a FS: 1 inst")).status == 0
    log("a.log", "a FS: 2 inst")
    assert "--replace" in command("import", "--db", "a ?#.db", "a.log").err
    assert "1 inst" in command("export", "--db", "a ?#.db").out
    assert command("import", "--db", "a ?#.db", "--replace", "a.log").status == 0
    assert command("export", "--db", "a ?#.db").out == "a.shader_test - FS shader: 2 inst\n"


@pytest.mark.parametrize("script, message", [
    (None, "not a shaderstat database"), ("CREATE TABLE runs (x)", "not a shaderstat database"),
    ("PRAGMA journal_mode = WAL; CREATE TABLE t (x)", "not a shaderstat database"),
    ("PRAGMA application_id = 1397248852; PRAGMA user_version = 2", "format 2, newer")])
def test_other_files_are_refused_untouched(script, message, command, log, tmp_path):
    if script:
        connection = sqlite3.connect(tmp_path / "other.db")
        connection.executescript(script)
        connection.close()
    else:
        log("other.db", "some notes")
    log("a.log", "a FS: 1 inst")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words in (["compare"], ["import", "a.log"], ["export"], ["rules"], ["diff", *"abc"]):
        result = command(*words, "--db", "other.db")
        assert result.status == 2 and message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_removing_a_run_removes_its_rows(store):
    store("a", {"x": {"instructions": 1, "wrong": "w"}}, firings={"r": 1}, subject="s")
    store.connection.execute("DELETE FROM runs")
    assert store.connection.execute("PRAGMA foreign_key_check").fetchall() == []


def test_documented_queries(store, root):
    path = "game/water.shader_test"
    store("before", {path: {"instructions": 50}, "b": {"instructions": 9}, "c": {"sends": 1}})
    store("after", {path: {"instructions": 40}, "b": {"instructions": 1, "wrong": "w"},
                    "c": {"status": "crashed", "message": "m"}}, firings={"idle": 0, "busy": 1})
    page = (root / "docs/user/database.md").read_text()
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    name = f"{path} FS SIMD8"
    assert [store.connection.execute(query).fetchall() for query in queries] == [
        [(name, 40), ("b FS SIMD8", 1)], [("before", None, 50), ("after", None, 40)],
        [("b FS SIMD8", 9, 1, "WRONG"), (name, 50, 40, "helped")], [("", 1), ("game", 40)],
        [("before", 59), ("after", 41)], [("c", "crashed", "m")], [("b FS SIMD8", "w")],
        [("idle",)]]


def test_rules(store, command):
    store("plain", ONE)
    assert "no counts of rule firings" in command("rules").err
    store("a", ONE, firings={"rare": 1, "common": 50, "idle": 0})
    store("b", ONE, firings={"rare": 1, "common": 40, "idle": 0, "new": 3})
    assert command("rules", "a").out == ("Rule    Firings\ncommon       50\nrare          1\n"
                                         "2 of 3 rules fired; --idle lists the rest\n")
    assert command("rules", "--idle").out == "idle\n"
    assert command("rules", "a", "b").out == (
        "Rule         a   b  Change\ncommon      50  40     -10\nnew     absent   3      +3\n")
