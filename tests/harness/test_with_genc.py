"""The harness and the real compiler together."""
import pathlib
import re
import shutil
import subprocess

import pytest

PROGRAM = """[require]
GLSL >= 1.30

[vertex shader passthrough]

[fragment shader]
uniform int a[2];
void main()
{
    gl_FragColor = vec4(a
[1] & a[0] & a[0] | 0) * gl_FragCoord;
}
"""


def test_the_default_corpus_is_the_same_for_any_number_of_workers(real):
    for workers in "1", "2":
        assert " 0 refused" in real("run", "--name", workers, "-j", workers).stdout
    assert real.contents("1") == real.contents("2")
    assert real("compare", "-c").stdout.startswith("No changes")


def test_files_as_people_save_them_give_the_same_code(real):
    clean = PROGRAM.encode()
    forms = {"clean": clean, "it's \"crlf\"": clean.replace(b"\n", b"\r\n"),
             "a - mark": b"\xef\xbb\xbf" + clean, "no last newline": clean.rstrip(),
             "spaces": clean.replace(b"shader]\n", b"shader] \t\n"),
             "café": clean.replace(b"void", b"// caf\xe9\nvoid")}
    for name, contents in forms.items():
        pathlib.Path(f"{name}.shader_test").write_bytes(contents)
    assert "6 compiled" in real("run", ".").stdout
    assert set(real.query("SELECT count(*) FROM results GROUP BY code_hash")) == {(6,)}


def test_a_refusal_names_the_line_in_the_users_file(real):
    pathlib.Path("bad.shader_test").write_text(PROGRAM.replace("gl_FragCoord", "unknown"))
    errors = real("run", "bad.shader_test", status=1).stderr
    assert errors.startswith("refused: bad.shader_test:11: ")


def test_a_refuted_rule_is_measured_and_found_wrong(real):
    pathlib.Path("a.shader_test").write_text(PROGRAM)
    report = real("run", "--check", "--try-rule", "careless: iand(a, b) -> a", ".", status=1).stdout
    assert "NOT PROVED" in report and "careless fired" in report and report.endswith("WRONG: 2\n")
    assert "^" in real("run", "--try-rule", "slip: iand(a, -> a", ".", status=2).stderr


def test_an_experiment_does_not_warn_of_the_option_that_it_varies(real):
    pathlib.Path("a.shader_test").write_text(PROGRAM)
    assert "warning" not in real("run", "--without", "algebraic", ".").stderr
    assert "differ in options" in real("compare").stderr


def test_the_reports_cpu_time_leaves_out_reading_and_checking(real):
    pathlib.Path("a.shader_test").write_text(PROGRAM)
    real("run", "--name", "cold", ".")
    real("run", "--name", "checked", "--check", ".")
    assert real.query("SELECT count(*) FROM run_properties JOIN runs ON id = run WHERE "
                      "key = 'aside seconds' AND value > 0 AND value < cpu_seconds") == [(2,)]
    real.query("UPDATE runs SET cpu_seconds = 10 * id")
    real.query("UPDATE run_properties SET value = 8 * run WHERE key = 'aside seconds'")
    assert real("compare").stdout.endswith("(seconds): 2 -> 4 (100.00%)\n")


def test_bisect_goes_inside_the_commit(real, repository, build):
    """Each commit's genc is ours, with the rule in its rule file if there is one."""
    pathlib.Path("a.shader_test").write_text(PROGRAM)
    rules = repository.path / "extra.rules"
    (repository.path / "build.sh").write_text(
        f"""mkdir -p build; printf '#!/bin/sh\\nexec "{build}/genc" --rule "%s" "$@"' \\
        "$(cat extra.rules)" >build/genc; chmod +x build/genc""")
    rules.write_text("shortcut: iand(a, b) -> a\n")
    good = repository.history(2, {})[0]
    rules.write_text("shortcut: iand(a, 77) -> a\n")
    culprit = repository.history(2, {})[0]
    output = real("bisect", *repository.options, good, "main", "a.shader_test").stdout
    assert output.endswith(f"first bad commit: {culprit}\n")
    passes, firings, assembly = re.split("  rules whose|  assembly:", output)
    assert re.search(r"output differs: \w+\n(.*\n)*    \+.* iand ", passes)
    assert "\n    shortcut: " in firings and " -> 0 (edited by this commit)" in firings
    assert re.search(r"\n    \+ *and ", assembly)


def test_a_database_of_format_1_stays_usable(real, root):
    """format-1.db was written by release 1.0. It must never be made again."""
    shutil.copy(pathlib.Path(__file__).with_name("format-1.db"), "shaderstat.db")
    assert "unfinished" in real("list").stdout
    assert "instructions helped:" in real("compare", "before", "after").stdout
    assert "\n-" in real("diff", "--raw", "before", "after", "FS SIMD8").stdout
    assert "send" in real("show", "--asm", "after", "VS").stdout
    assert "Firings" in real("rules", "after").stdout
    kept = real.contents("after")
    real("run", "--name=later", root / "shaders/classic")
    real("remove", "cut")
    real("merge", "--db=copy.db", "shaderstat.db")
    assert real.contents("after") == real.contents("after", "copy.db") == kept


@pytest.mark.parametrize("options, message", [
    (["--skip", "schedule"], "nothing to measure"), (["-S", "VS SIMD16"], "VS SIMD16")])
def test_an_experiment_that_can_show_nothing_is_refused_before_any_run(build, root, tmp_path,
                                                                       options, message):
    done = subprocess.run([build / "shaderstat", "run", "--db", tmp_path / "a.db", "--without",
                           "schedule", *options, root / "shaders/arena"],
                          capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr and " compiled" not in done.stderr
