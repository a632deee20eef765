"""Runs each cmocka program from the project's root, where it finds its data files."""
import pathlib
import subprocess

import pytest

TESTS = pathlib.Path(__file__).resolve().parent
PROGRAMS = sorted(str(path.relative_to(TESTS).with_suffix("")) for path in TESTS.rglob("test_*.c"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_program_passes(program, build, root):
    result = subprocess.run([build / "tests" / program], cwd=root, capture_output=True, text=True,
                            errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr
