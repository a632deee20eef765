"""Files as people save them read like clean ones; damage and ambiguity are named."""
import re
import subprocess
import sys

import pytest

from reports.model import ReportError

pytestmark = pytest.mark.python_only


def each_line(before, after=""):
    return lambda text: "".join(f"{before}{line}{after}\n" for line in text.splitlines())


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mark": lambda text: "\ufeff" + text,
    "marked files joined": each_line("\ufeff"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip("\n"),
    "blank lines": each_line("", "\n"),
    "trailing spaces": each_line("", "  "),
    "github": each_line("2025-03-04T05:06:07.1234567Z "),
    "gitlab": each_line("2025-03-04T05:06:07.123456Z 01O "),
    "jenkins": each_line("[2025-03-04T05:06:07.123Z] "),
    "clock": each_line("[05:06:07] "),
    "ts": each_line("Mar 04 05:06:07 "),
    "colour": each_line("\x1b[0K\x1b[1;32m", "\x1b[0m"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "latin-1 title": lambda text: b"r\xe9sultats\n" + text.encode(),
}
SPREADSHEET = {
    "semicolons": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")),
    "tabs": lambda text: text.replace(",", "\t"),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "hint": lambda text: "sep=,\n" + text,
    "empty columns and rows": lambda text: each_line("", ",,")(text) + ",,,\n",
    "capital booleans": lambda text: text.replace("true", "TRUE"),
    "lost zeros": lambda text: text.replace("0000000000001234", "1234"),
    "joined": lambda text: text.replace("\nf/two", "\n" + text.split("\n")[0] + "\nf/two", 1),
}


@pytest.mark.parametrize("name", ["intel.log", "radeonsi.log", "nvc0.log", "ir3.log", "radv.csv"])
@pytest.mark.parametrize("variant", SAVED)
def test_saved_another_way(variant, name, samples, read, contents):
    run, clean = read(SAVED[variant](samples[name])), read(samples[name])
    assert (contents(run), run.unread, run.cpu_seconds) == (contents(clean), [], clean.cpu_seconds)


@pytest.mark.parametrize("name", ["radv.csv", "turnip.csv"])
@pytest.mark.parametrize("variant", SPREADSHEET)
def test_saved_by_a_spreadsheet(variant, name, samples, read, contents):
    run = read(SPREADSHEET[variant](samples[name]))
    assert (contents(run), run.unread) == (contents(read(samples[name])), [])


@pytest.mark.parametrize("path", ["my game/a - b.shader_test", "it's \"é\".frag", "1:2, 3.frag"])
def test_paths(path, read):
    assert read(f"{path} - FS SIMD8 shader: 1 inst\n").shaders == [(path, "FS SIMD8", 1)]


def test_spaces_around_a_path_are_not_part_of_it(read):
    assert read("a  -  FS shader: 1 inst\na - FS shader: 1 inst\n").shaders == [
        ("a", "FS", 1), ("a", "FS", 2)]


def test_comma_in_an_archive_path(samples, read, contents):
    run = read(samples["anv.csv"].replace("one.foz", "a,b/one.foz"))
    assert contents(run)["a,b/one.foz:00ab00000000c001", "SIMD16 fragment", 1]["Cycles"] == 2200


def test_joined_files_with_other_columns(samples, read):
    run = read(samples["anv.csv"] + samples["turnip.csv"])
    assert (run.measures["Instructions"], run.measures["Occupancy"]) == ([130, 88], [None, 0.625])


@pytest.mark.parametrize("cell, value", [('"1,234,567"', 1234567), ("2 200", 2200),
                                         ('"1,234.50"', 1234.5), ("1.125", 1.125), ("N/A", None),
                                         ("2.200E+03", 2200), ("6.25E-01", 0.625)])
def test_spelled_numbers(cell, value, samples, read):
    assert read(samples["anv.csv"].replace("2200", cell)).measures.get("Cycles", [None]) == [value]


def test_column_of_text(samples, read):
    run = read(samples["anv.csv"].replace("Source hash", "Remarks").replace("0x0000beef", "see "))
    assert run.labels["Remarks"] == ["see 00000003"] and "'Remarks' has no num" in run.remarks[0]


def test_ambiguous_number_is_refused(samples, read):
    with pytest.raises(ReportError, match="file:2: '2,200' may be a fraction or"):
        read(samples["anv.csv"].replace("2200", '"2,200"'))


@pytest.mark.parametrize("old, new, reason", [
    (",9000,", ",9.00001E+11,", "rounded a value"), (",9000,", ",9k,", "'9k' is not a number"),
    (",950,6", ",950,6,7", "18 cells"), (",0000000000001234,900,800,700,compute,64,0x0000000000"
                                         "000002,108,64", ",1.2E+15,,,,compute,,,,", "hash")])
def test_damaged_row(old, new, reason, samples, read):
    run = read(samples["radv.csv"].replace(old, new))
    assert len(run.shaders) == 3 and [line.line for line in run.unread] == [4]
    assert reason in run.unread[0].reason


def test_cut_off_row(samples, read):
    run = read(samples["radv.csv"][:-9])
    assert len(run.shaders) == 3 and "ends in the middle" in run.unread[0].reason


@pytest.mark.parametrize("ending", [
    ": 25 inst, 3", ": 25 inst, 3\n", ": 25 inst, 300 cyc", ": 25 inst,", ": 25 inst", ":", "",
    ": 25 inst, nan cycles\n", ": 25 inst, 3x0 cycles\n", ": 25 inst, 1:2:3 spills:fills\n",
    ": 25 inc.shader_test - FS shader: 4 inst, 9 cycles\n", ": 25 inst, 26 inst\n",
    f": {'9' * 19} inst\n"])
def test_damaged_line_is_left_out_and_not_lost(ending, command, log, tmp_path):
    log("before.log", "a FS: 10 inst, 80 cycles", "b FS: 25 inst, 300 cycles")
    (tmp_path / "after.log").write_text(
        "a.shader_test - FS shader: 9 inst, 80 cycles\nb.shader_test - FS shader" + ending)
    status, out, err = command("compare", "before.log", "after.log")
    assert status == 0 and err.startswith("warning: after.log:2: ") and err.count("\n") == 1
    assert "total cycles in shared programs: 80 -> 80" in out and "LOST:   0" in out
    assert "1 shader left out because a line could not be read:\n    b.shader_test FS" in out


def test_repeats_pair_in_order_past_a_damaged_line(compare):
    out = compare(["a VS: 10 inst", "a VS: 30 inst"], ["a VS: 1", "a VS: 31 inst"]).out
    assert "total instructions in shared programs: 30 -> 31" in out


def test_import_remembers_unread_lines(command, log):
    command("import", log("one.log", "a FS: 1 inst", "b FS: 2 inst"))
    assert "1 unread line" in command("import", log("two.log", "a FS: 1 inst", "b FS: 2")).out
    result = command("compare")
    assert "two.log:2" in result.err and "LOST:   0" in result.out


def test_warnings_between_lines_are_counted(compare):
    result = compare(["a FS: 2 inst"], ["MESA: warning: x", "a FS: 1 inst", "libEGL warning: y"])
    assert "2 -> 1" in result.out and "after.log:1: 'MESA: warning: x' is not stat" in result.err


@pytest.mark.parametrize("text, message", [
    ("", "no statistics found"), ("\x1f\x8b\x08\0junk", "no statistics found"),
    ("a - FS shader: " + "1 a, " * 3000 + "\n", "limit of 8192"),
    ("".join(f"a - FS shader: 1 m{n}\n" for n in range(300)), "limit of 256 measures"),
    ("Pipeline hash,Executable name,A,a\n", "two columns are called"),
], ids=["empty", "compressed", "long line", "many measures", "repeated column"])
def test_refusals(text, message, read):
    with pytest.raises(ReportError, match=message):
        read(text)


def test_fuzzer_finds_nothing_at_once(root, tmp_path):
    done = subprocess.run([sys.executable, root / "tests/fuzz/fuzz_logs.py", "--inputs", "150"],
                          cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "150 inputs" in done.stdout, done.stderr
