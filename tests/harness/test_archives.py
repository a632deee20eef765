"""Workers and shards share the programs of one archive."""
import pathlib
import signal

import pytest

COUNT = 200
NAMES = [f":{number:03}" for number in range(COUNT)]
COSTS = {f"a.foz{name}": number % 7 + 1 for number, name in enumerate(NAMES)}


@pytest.fixture
def archive(monkeypatch):
    monkeypatch.setenv("SHARES", "1")

    def write(**words):
        """Each key is a program's word, and its value the program's number."""
        added = {number: word for word, number in words.items()}
        pathlib.Path("a.foz").write_text("".join(
            f"{name} {number % 7 + 1} {added.get(number, '')}".ljust(100) + "\n"
            for number, name in enumerate(NAMES)))

    return write


def compiled_so_far():
    return pathlib.Path("trace").read_text().split()


def test_two_workers_are_in_one_archive_at_once(fake, archive, trace, until):
    archive(wait=0)
    run = fake.start("run", "--name=a", "-j2", "a.foz")
    until(lambda: NAMES[-1] in compiled_so_far())
    assert run.poll() is None
    pathlib.Path("gate").touch()
    run.communicate()
    assert run.returncode == 0 and trace() == NAMES and fake.costs("a") == COSTS


def test_a_crash_or_a_hang_costs_one_program(fake, archive, trace):
    archive(crash=63, hang=100)
    fake("run", "--name=a", "-j2", "--timeout=3", "a.foz", status=1)
    assert sorted(fake.query("SELECT path, status FROM failures")) == [
        ("a.foz:063", "crashed"), ("a.foz:100", "timed out")]
    assert trace() == NAMES and len(fake.costs("a")) == COUNT - 2


def test_resuming_fills_the_gaps(fake, archive, trace, until):
    archive(wait=5)
    run = fake.start("run", "--name=a", "-j2", "a.foz")
    until(lambda: NAMES[-1] in compiled_so_far())
    run.send_signal(signal.SIGINT)
    run.communicate()
    stored = {path.removeprefix("a.foz") for path in fake.costs("a")}
    assert ":005" not in stored and max(stored) > ":100"
    trace()
    pathlib.Path("gate").touch()
    fake("run", "--resume", "-j1")
    assert trace() == sorted(set(NAMES) - stored) and fake.costs("a") == COSTS
    assert not fake.query("SELECT * FROM run_properties WHERE key GLOB 'done *'")


@pytest.mark.parametrize("shares, sizes", [(True, [128, 72]), (False, [COUNT, 0])])
def test_shards_divide_an_archive_if_the_compiler_can(fake, archive, monkeypatch, shares, sizes):
    archive()
    if not shares:
        monkeypatch.delenv("SHARES")
    for shard in 1, 2:
        fake("run", "--name=a", f"--shard={shard}/2", f"--db={shard}.db", "a.foz")
    assert [len(fake.costs("a", f"{shard}.db")) for shard in (1, 2)] == sizes
    fake("merge", "1.db", "2.db")
    assert fake.costs("a") == COSTS


def test_an_archive_that_cannot_be_read_is_refused_once(real):
    pathlib.Path("a.foz").write_text("not an archive, but long enough to be taken for one")
    for shard, status in (1, 1), (2, 0):
        real("run", "--name=a", f"--shard={shard}/2", f"--db={shard}.db", "a.foz", status=status)
    real("merge", "1.db", "2.db", status=1)
    assert real.query("SELECT path, status FROM failures") == [("a.foz", "refused")]
