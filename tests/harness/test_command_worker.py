"""`--compiler COMMAND`."""
import os
import pathlib

import pytest

COMPILER = """echo $# >>calls
for file; do
    read -r cost word <"$file"
    case $word in
    crash) kill -SEGV $$ ;;
    wrong) echo "WRONG: $file VS SIMD8: 0 for 1" >&2 ;;
    hang) sleep 600 ;;
    refuse) echo "cannot compile this" >&2; status=1; continue ;;
    esac
    printf '%s - VS SIMD8 shader: %d inst, 4 threads\\n' "$file" $((cost + ${EXTRA:-0}))
done
exit ${status:-0}
"""


@pytest.fixture
def run(real):
    pathlib.Path("my compiler").write_text(COMPILER)
    return lambda *words, **options: real("run", "--name=r", "-j1", "--compiler",
                                          "sh 'my compiler'", *words, **options)


def test_files_go_in_batches_as_arguments(run, real, corpus):
    names = ["it's a - b", "$(touch hit); `touch hit`", *(f"p{number}" for number in range(60))]
    corpus(dict.fromkeys(names, 3))
    run("--env=EXTRA=1", "corpus")
    assert real.costs("r") == {f"{name}.shader_test": 4 for name in names}
    assert len(pathlib.Path("calls").read_text().split()) < 10 and not os.path.exists("hit")


@pytest.mark.parametrize("fault, status, message", [
    ("crash", "crashed", "signal 11"), ("refuse", "refused", "cannot compile this"),
    ("hang", "timed out", "limit of 1 s")])
def test_a_batch_is_split_to_find_the_program(run, real, corpus, fault, status, message):
    corpus({f"p{number:02}": f"1 {fault if number == 5 else 'fine':6}" for number in range(24)})
    run(f"--timeout={1 if fault == 'hang' else 60}", "corpus", status=int(fault != "refuse"))
    (path, found, text), = real.query("SELECT path, status, message FROM failures")
    assert (path, found) == ("p05.shader_test", status) and message in text
    assert len(real.costs("r")) == 23


def test_a_command_that_cannot_run_leaves_no_run(real, corpus):
    corpus(a=1)
    assert "cannot run `./absent`" in real("run", "--compiler=./absent", "corpus", status=2).stderr
    assert real.query("SELECT * FROM runs") == []


def test_a_wrong_result_that_the_command_reports_is_kept(run, real, corpus):
    corpus(a=1, b="1 wrong")
    run("corpus", status=1)
    assert real.query("SELECT shader, detail FROM wrong_shaders") == [
        ("b.shader_test VS SIMD8", "0 for 1")]


@pytest.mark.parametrize("command", ["bin/stats", "EXTRA=1 stats", "sh 'bin/stats' 2>&1"])
def test_a_rebuilt_command_does_not_resume_a_run(command, real, corpus, monkeypatch, tmp_path):
    corpus(a=1)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    program = pathlib.Path("bin/stats")
    program.parent.mkdir()
    program.write_text("#!/bin/sh\n" + COMPILER)
    program.chmod(0o755)
    words = "run", "--resume", "--name=r", "--compiler", command, "corpus"
    real(*words)
    real.query("UPDATE runs SET finished = 0")
    real(*words)
    program.write_text(program.read_text() + "# Patched.\n")
    assert "another build" in real(*words, status=2).stderr
