"""`run` with a worker that fails on request, and the commands that read its results back."""
import json
import os
import pathlib
import pty
import re
import subprocess

import pytest

from reports import suffixes


def statuses(fake):
    return dict(fake.query("SELECT path, status FROM outcomes JOIN programs ON id = program"))


def test_a_run_is_stored_logged_and_read_back(fake, corpus):
    corpus({"game/a": 5, "game/b": "7 narrow", "other/c": "1 refuse"})
    result = fake("run", "--name", "first", "--log", "first.log", "corpus")
    assert result.stdout.startswith("first: 2 compiled, 1 refused, 0 crashed, 0 timed out; 3 sh")
    assert result.stderr == "refused: corpus/other/c.shader_test:1: not supported\n"
    assert pathlib.Path("first.log").read_text() == (
        "corpus/game/a.shader_test - FS SIMD8 shader: 5 inst, 0 loops, 95 max waves\n"
        "corpus/game/a.shader_test - FS SIMD16 shader: 5 inst, 0 loops, 95 max waves\n"
        "corpus/game/b.shader_test - FS SIMD8 shader: 7 inst, 0 loops, 93 max waves\n"
        "ERROR: corpus/other/c.shader_test: refused: corpus/other/c.shader_test:1: not supported\n")
    assert re.search(r"\nfirst +\S+ \S+ +fake 1 +- +3 +1 ", fake("list").stdout)
    shown = fake("show", "first").stdout
    assert re.search(r"b.shader_test FS SIMD8 +7 +0 +93 +0x\w{16} +0x0+7\n", shown)
    assert re.search(r"total of 3 shaders +17 ", shown) and "not supported" in shown
    assert fake("show", "--asm", "first", "b.shader_test").stdout.count("add r1 r2") == 7
    assert "%1 = fadd" in fake("show", "--ir", "first", "a.shader_test FS SIMD16").stdout
    assert "matches 'nothing'" in fake("show", "first", "nothing", status=2).stderr
    assert fake("rules", "--idle").stdout == "idle\n"
    assert fake.query("SELECT count FROM rule_firings WHERE rule = 'busy'") == [(6,)]


def test_a_log_gets_the_verdict_of_its_run(fake, corpus):
    corpus({"fine": 1, "breaks": 1, "dies": 1, "archive": ":a 1\n:b 2"})
    fake("run", "--name=before", "corpus")
    corpus({"breaks": "1 refuse", "dies": "1 crash", "archive": ":a 1\n:b 2 wrong"})
    fake("run", "--name=after", "--check", "--log=after.log", "corpus", status=1)
    for after in "after", "after.log":
        result = fake("compare", "--format=json", "before", after, status=1)
        report, = json.loads(result.stdout)["comparisons"]
        assert sorted((each["name"], each["detail"]) for each in report["wrong"]) == [
            (f"corpus/archive.shader_test:b FS SIMD{width}", "expected 1, got 2")
            for width in (16, 8)]
        note, = (note for note in report["notes"] if note["kind"] == "newly_failing")
        assert [item.split(": ")[:2] for item in note["items"]] == [
            ["corpus/breaks.shader_test", "refused"], ["corpus/dies.shader_test", "crashed"]]
        assert not result.stderr


def test_the_number_of_workers_changes_nothing(fake, corpus):
    corpus({f"p{number}": number + 1 for number in range(40)})
    for workers in "1", "3":
        fake("run", "--name", workers, "-j", workers, "corpus")
    assert fake.contents("1") == fake.contents("3") and len(fake.costs("1")) == 40


@pytest.mark.parametrize("fault, options, status, message", [
    ("crash", [], "crashed", "killed by signal 9 (Killed): assertion failed"),
    ("garble", [], "crashed", "reply was damaged"),
    ("hang", ["--timeout", "1.5"], "timed out", "limit of 1.5 s"),
    ("hog", ["--memory-limit", "80"], "refused", "limit of 80 MB of memory"),
])
def test_a_fault_costs_one_program(fake, corpus, fault, options, status, message):
    corpus({f"p{number}": f"1 {fault if number == 4 else 'fine':6}" for number in range(20)})
    result = fake("run", "-j1", *options, "corpus", status=int(status != "refused"))
    assert f"{status}: corpus/p4.shader_test: " in result.stderr and message in result.stderr
    assert statuses(fake) == {f"p{number}.shader_test": status if number == 4 else "compiled"
                              for number in range(20)}


def test_an_archive_goes_on_after_its_crashed_program(fake, corpus):
    corpus(many=":a 1\n:b 2 crash\n:c 3\n:c 4")
    fake("run", "--name", "r", "corpus", status=1)
    assert statuses(fake)["many.shader_test:b"] == "crashed"
    assert fake.costs("r") == {"many.shader_test:a": 1, "many.shader_test:c": 3,
                               "many.shader_test:c#2": 4}


def test_names_are_kept_safe(fake, corpus):
    corpus(a=1)
    fake("run", "--name", "r", "corpus")
    corpus(a=2)
    assert "--replace" in fake("run", "--name", "r", "corpus", status=2).stderr
    failed = fake("run", "--name", "r", "--replace", "--skip", "absent", "corpus", status=2)
    assert "no pass or rule called 'absent'" in failed.stderr
    assert fake.costs("r") == {"a.shader_test": 1}
    fake("run", "--name", "r", "--replace", "corpus")
    fake("run", "corpus")
    assert fake.costs("r") == fake.costs("run-3") == {"a.shader_test": 2}
    assert "no run called 'q'" in fake("remove", "r", "q", status=2).stderr
    fake("remove", "r")
    assert fake.query("SELECT name FROM runs") == [("run-3",)]
    assert fake.query("SELECT hash FROM listings ORDER BY hash") == [(-2,), (2,)]


def test_odd_paths_stay_what_they_are(fake, corpus):
    names = ["a b/it's \"x\"", "x - y", "é/$(touch hit)", "-j", "50%s"]
    corpus(dict.fromkeys(names, 3))
    fake("run", "--name", "it's", "--log", "odd.log", "corpus")
    assert fake.costs("it's") == {f"{name}.shader_test": 3 for name in names}
    report = fake("compare", "it's", "odd.log")
    assert "instructions in shared programs: 30 -> 30" in report.stdout and not report.stderr


def test_linked_folders_are_read_once_and_loops_end(fake, corpus):
    corpus({"real/a": 1, "../outside/b": 2})
    for link, target in {"alias": "real", "linked": "../outside", "real/loop": ".."}.items():
        os.symlink(target, f"corpus/{link}")
    fake("run", "--name", "r", "corpus")
    assert fake.costs("r") == {"real/a.shader_test": 1, "linked/b.shader_test": 2}


def test_check_ends_with_the_count_of_wrong_shaders(fake, corpus):
    corpus(a=1, b="1 wrong narrow")
    result = fake("run", "--check", "corpus", status=1)
    assert result.stdout.endswith(
        "2 right, 1 wrong, 0 unchecked; 75.0% of instructions reached\nWRONG: 1\n")
    assert "corpus/b.shader_test FS SIMD8: expected 1, got 2" in result.stderr
    assert fake("run", "--check", "corpus/a.shader_test").stdout.endswith("\nWRONG: 0\n")


def test_env_gives_two_runs_of_one_compiler(fake, corpus):
    corpus(a=10)
    fake("run", "corpus")
    fake("run", "--env", "EXTRA=5", "corpus")
    assert "10 -> 15" in fake("compare").stdout and "EXTRA=5" in fake("list").stdout


def test_only_changed_compiles_what_differed(fake, corpus, trace):
    corpus(same=1, grows=1, fails=1, narrows=1)
    fake("run", "--name", "before", "corpus")
    corpus(grows=2, fails="1 refuse", narrows="1 narrow")
    fake("run", "--name", "after", "corpus")
    trace()
    fake("run", "--only-changed", "before", "after")
    assert trace() == ["fails", "grows", "narrows"]
    assert "nothing differs" in fake("run", "--only-changed", "after", "after").stdout


def test_without_reports_what_a_pass_gains(fake, corpus):
    corpus(a=10)
    report = fake("run", "--without", "flatten", "corpus").words
    assert "instructions helped: corpus/a.shader_test FS SIMD8: 12 -> 10" in report


@pytest.mark.parametrize("name, finding", [("good", "proved"), ("bad", "refuted"),
                                           ("slow", "unproved")])
def test_a_tried_rule_is_measured_whatever_its_proof(fake, corpus, name, finding):
    corpus(a=10, b=10)
    report = fake("run", "--try-rule", f"{name}: a -> b", "--check", "corpus",
                  status=int(name == "bad")).stdout
    assert report.startswith(f"{name}: {finding}\n") and f"{name} fired 6 times" in report
    assert ("NOT PROVED" in report) == (name != "good")
    assert ("helped: 4" in report) == report.endswith("WRONG: 0\n") == (name != "bad")


@pytest.mark.parametrize("words, message", [
    (["run", "absent"], "absent: No such file"),
    (["run", "empty"], "no shaders in empty"),
    (["run", "--shard", "4/3"], "K/N"),
    (["run", "-j0"], "a whole number"),
    (["run", "--timeout", "soon"], "a number of seconds"),
    (["run", "--env", "DEBUG"], "NAME=VALUE"),
    (["run", "--nmae", "x"], "--nmae is not an option"),
    (["run", "--driver", "amd"], "no driver 'amd'"),
    (["run", "--driver", "mesa", "corpus"], "scripts/install-packages mesa"),
    (["run", "--try-rule", "a -> b", "corpus"], "column 1"),
    (["run", "--log", "shaderstat.db", "corpus"], "overwrite the database"),
    (["list"], "shaderstat.db: No such file"),
    (["rnu"], "not a command"),
])
def test_mistakes_are_named(fake, corpus, words, message):
    corpus(a=1)
    os.mkdir("empty")
    result = fake(*words, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_progress_is_drawn_on_a_terminal(fake, corpus, no_colour):
    corpus(a=1)
    screen, terminal = pty.openpty()
    subprocess.run([fake.program, "run", "corpus"], stderr=terminal, stdout=subprocess.DEVNULL,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour}, check=True)
    drawn = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"0/1 files" in drawn and (b"\x1b[" in drawn) != bool(no_colour)


def test_a_run_without_a_shader_fails(fake, corpus):
    corpus(a="1 refuse", modules="modules")
    assert "no shader was compiled" in fake("run", "corpus", status=1).stdout
    assert "0 refused" in fake("run", "corpus/modules.shader_test", status=1).stdout
    for index, status in (1, 1), (2, 1), (3, 0):  # The last shard is dealt no file.
        fake("run", f"--db={index}.db", f"--shard={index}/3", "corpus", status=status)
    fake("merge", "--name=merged", "1.db", "2.db", "3.db", status=1)
    corpus(b=1)
    assert "1 compiled, 1 refused" in fake("run", "corpus").stdout


def test_skipped_files_are_counted_in_the_closing_lines(fake, corpus):
    corpus(a=1)
    for name in "x.hlsl", "y.hlsl", "z.txt":
        pathlib.Path("corpus", name).touch()
    lines = fake("run", "--check", "corpus").stdout.splitlines()
    assert (lines[1], lines[-1]) == ("skipped 3 files: 2 .hlsl, 1 .txt", "WRONG: 0")
    assert "\nskipped:  3 files" in fake("show").stdout


@pytest.mark.parametrize("words, message", [
    (["--log=corpus/a.shader_test"], "overwrite the shader"),
    (["--log=hard.log"], "overwrite the shader"),
    (["--log=hard.log", "--shard=2/2"], "overwrite the shader"),
    (["--log=corpus/new.frag"], "name of a shader"),
    (["--log=included"], "overwrite a shader"),
    (["--log=other.db"], "overwrite a database"),
    (["--db=empty.frag"], "name of a shader"),
    (["--db=soft.db"], "name of a shader"),
    (["--db=included"], "not a shaderstat database"),
])
def test_nothing_is_written_over_a_shader_or_a_database(fake, corpus, words, message):
    corpus(a=1)
    fake("run", "--db=other.db", "corpus")
    pathlib.Path("included").write_text("#define LIGHTS 4\n")
    pathlib.Path("empty.frag").touch()
    os.link("corpus/a.shader_test", "hard.log")
    os.symlink("empty.frag", "soft.db")

    def files():
        return {path: path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}

    before = files()
    assert message in fake("run", *words, "corpus", status=2).stderr
    assert files() == before


def test_a_log_holds_no_exponent(fake, corpus):
    corpus(a=1)
    fake("run", "--name=r", "corpus")
    fake.query("UPDATE measurements SET value = iif(value = 1, 2e16, 0.00001) WHERE value < 2")
    fake("run", "--resume", "--name=r", "--log=r.log", "corpus")
    report = fake("compare", "-c", "r", "r.log")
    assert report.stdout.startswith("No changes") and not report.stderr


def test_a_log_has_the_paths_as_they_were_typed(fake, corpus):
    corpus({"game/a": ":1 1 narrow", "other/b": "2 narrow", "other/c/d": "3 narrow"})
    os.chdir("corpus/game")
    log = fake("run", "--log=/dev/stdout", "a.shader_test", "../other/").stdout.splitlines()
    assert [line.partition(" - ")[0] for line in log[:3]] == [
        "a.shader_test:1", "../other/b.shader_test", "../other/c/d.shader_test"]


def test_genc_knows_each_suffix_that_a_run_looks_for(real):
    os.mkdir("corpus")
    names = [*suffixes.CONTAINERS, *suffixes.STAGES, ".FRAG" + suffixes.GLSL]
    for name in names:
        pathlib.Path("corpus", f"a{name}").write_text("?")
    result = real("run", "corpus", status=1)
    assert f" {len(names)} refused" in result.stdout and "unknown kind" not in result.stderr
