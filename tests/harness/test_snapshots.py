"""What a run keeps for `explain`: its files in the database, and its genc in the cache."""
import os
import pathlib
import shutil


def kept(fake, database="shaderstat.db"):
    return sorted(data for data, in fake.query("SELECT data FROM contents", database=database))


def test_contents_are_stored_once_and_go_with_their_last_run(fake, corpus):
    corpus(a="cost 1", b="cost 2", twin="cost 2")
    for name in "first", "second":
        fake("run", f"--name={name}", "corpus")
    assert len(fake.query("SELECT * FROM snapshots")) == 3
    corpus(a="cost 3")
    fake("run", "--name=third", "corpus")
    fake("remove", "first")
    assert kept(fake) == [b"cost 1\n", b"cost 2\n", b"cost 3\n"]
    fake("remove", "second")
    assert kept(fake) == [b"cost 2\n", b"cost 3\n"]
    corpus(a="cost 4")
    fake("run", "--name=third", "--replace", "corpus")
    assert kept(fake) == [b"cost 2\n", b"cost 4\n"]
    fake("remove", "third")
    assert not kept(fake) and not fake.query("SELECT * FROM snapshots")


def test_a_file_past_the_limit_is_left_out(fake, corpus):
    corpus(small="cost 1", large="cost 2" + " " * (16 << 20))
    fake("run", "corpus")
    assert fake.query("SELECT path FROM snapshots") == [("small.shader_test",)]


def test_merging_brings_the_files_of_every_shard(fake, corpus):
    corpus({f"s{number}": f"cost {number}" for number in range(8)})
    for shard in "1", "2":
        fake("run", "--name=all", f"--shard={shard}/2", f"--db={shard}.db", "corpus")
    fake("merge", "1.db", "2.db")
    assert len(kept(fake)) == 8 > len(kept(fake, "1.db"))


def test_only_the_latest_builds_are_kept(fake, corpus):
    corpus(a="cost 1")
    folder = pathlib.Path("cache/shaderstat-compilers")
    folder.mkdir(parents=True)
    for number in range(40):
        (folder / f"{number:016x}").touch()
        os.utime(folder / f"{number:016x}", (number, number))
    fake("run", "corpus")
    (build,), = fake.query("SELECT value FROM run_properties WHERE key = 'compiler hash'")
    assert set(os.listdir(folder)) == {build, *(f"{number:016x}" for number in range(9, 40))}
    assert (folder / build).read_bytes() == pathlib.Path(fake.program).with_name(
        "genc").read_bytes()
    shutil.rmtree("cache")
    pathlib.Path("cache").touch()  # A cache that cannot be written stops no run.
    assert "1 compiled" in fake("run", "corpus").stdout
