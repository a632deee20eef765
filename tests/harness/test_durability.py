"""Nothing is lost to a kill, a full disk, another run or a file that is not ours."""
import os
import pathlib
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def start_stuck_run(fake, corpus, until, *options):
    """The shortest file is compiled last, and waits for the gate."""
    corpus(a="1 and some more", b="2 and some more", stuck="3 wait")
    fake("run", "--name", "earlier", "corpus/a.shader_test", "corpus/b.shader_test")
    process = fake.start("run", "-j1", *options, "corpus")
    until(lambda: fake.query("SELECT count(*) FROM outcomes") == [(4,)])
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_is_marked_and_resumed(fake, corpus, until, trace, number):
    process = start_stuck_run(fake, corpus, until, "--name", "cut", "--skip", "flatten")
    assert "running" in fake("list").stdout
    assert "another process" in fake("remove", "cut", status=2).stderr
    assert "another process" in fake("import", "--replace", "--name=cut", "-", status=2,
                                     input="a - FS shader: 1 inst\n").stderr
    process.send_signal(number)
    errors = process.communicate()[1]
    assert process.returncode == -number
    assert ("run --resume --name cut" in errors) == (number == signal.SIGINT)
    assert "unfinished" in fake("list").stdout
    assert "'cut' is unfinished" in fake("compare").stderr
    assert "other options" in fake("run", "--resume", "--skip", "unroll", status=2).stderr

    pathlib.Path("gate").touch()
    trace()
    fake("run", "--resume", "--db", "../shaderstat.db", cwd="corpus")
    assert trace() == ["stuck"]
    fake("run", "--name", "whole", "--skip", "flatten", "corpus")
    assert fake.contents("cut") == fake.contents("whole")
    assert "unfinished" not in fake("list").stdout


def test_a_replaced_run_stays_until_its_successor_is_finished(fake, corpus, until):
    process = start_stuck_run(fake, corpus, until, "--name", "earlier", "--replace")
    process.kill()
    process.communicate()
    assert len(fake.costs("earlier")) == 2
    pathlib.Path("gate").touch()
    os.rename("corpus/a.shader_test", "aside")
    corpus(a="9 and some more")
    assert "other shaders" in fake("run", "--resume", "--name", "earlier", status=2).stderr
    os.rename("aside", "corpus/a.shader_test")
    fake("run", "--resume", "--name", "earlier")
    assert len(fake.costs("earlier")) == 3 and len(fake.query("SELECT * FROM runs")) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_neither_a_worker_nor_its_child_outlives_the_harness(fake, corpus, until, number):
    corpus(a="1 spawn")
    pids = pathlib.Path("corpus/a.shader_test.pids")
    process = fake.start("run", "corpus")
    until(lambda: pids.exists() and len(pids.read_text().split()) == 2)
    process.send_signal(number)
    process.communicate()
    until(lambda: not any(map(is_running, pids.read_text().split())))


def test_kills_at_random_moments(fake, corpus):
    corpus({f"p{number}": number + 1 for number in range(30)})
    started = time.monotonic()
    fake("run", "--name", "first", "corpus")
    duration, expected = time.monotonic() - started, fake.contents("first")
    moments = random.Random(1)
    for _ in range(50):
        process = fake.start("run", "-j1", "corpus")
        time.sleep(moments.uniform(0, duration))
        process.kill()
        process.communicate()
    assert fake.query("PRAGMA integrity_check") == [("ok",)]
    for name, in fake.query("SELECT name FROM runs WHERE NOT finished LIMIT 3"):
        fake("run", "--resume", "--name", name)
    for name, in fake.query("SELECT name FROM runs WHERE finished"):
        assert fake.contents(name) == expected


def test_a_full_disk_spares_earlier_runs(fake, corpus):
    corpus(a=1)
    fake("run", "--name", "earlier", "corpus")
    expected, room = fake.contents("earlier"), os.path.getsize("shaderstat.db") + 50_000
    corpus(b="2 bulky", c="3 bulky")
    result = fake("run", "--name", "big", "corpus", status=2,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "shaderstat.db: " in result.stderr and "--resume" in result.stderr
    assert fake.query("PRAGMA integrity_check") == [("ok",)]
    assert fake.contents("earlier") == expected
    fake("run", "--resume")
    assert len(fake.costs("big")) == 3
    assert "No space left" in fake("run", "--log", "/dev/full", "corpus", status=2).stderr


def test_runs_at_once_all_complete(fake, corpus):
    corpus({f"p{number}": number + 1 for number in range(30)})
    for process in [fake.start("run", "corpus") for _ in range(4)]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    names = [name for name, in fake.query("SELECT name FROM runs WHERE finished")]
    assert [len(fake.costs(name)) for name in names] == [30] * 4


@pytest.mark.parametrize("script, message", [
    (None, "not a shaderstat database"),
    ("CREATE TABLE notes (text)", "not a shaderstat database"),
    ("PRAGMA application_id = 1397248852; PRAGMA user_version = 2", "format 2"),
])
def test_other_files_are_refused_untouched(fake, corpus, script, message):
    corpus(a=1)
    path = pathlib.Path("shaderstat.db")
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_text("my notes\n")
    contents = path.read_bytes()
    for words in ["run", "corpus"], ["list"], ["remove", "x"], ["merge", "--db=new.db", path]:
        assert message in fake(*words, status=2).stderr
    assert path.read_bytes() == contents and not os.path.exists("new.db")
