"""Random shaders with sized types, subgroups and device addresses, under --check."""
import re
import subprocess

import pytest

from tests.check.random_kernels import write_kernels


@pytest.mark.parametrize("option, seeds", [
    ("registers=128", range(24)), ("robust=1", range(24, 30)), ("registers=48", range(30, 36))])
def test_random_kernels_are_compiled_right(build, tmp_path, option, seeds):
    done = subprocess.run([build / "genc", "--check", "--option", "validate=1", "--option", option,
                           *write_kernels(tmp_path, seeds)], capture_output=True, text=True)
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    assert done.stdout.count(" - CS SIMD") >= len(seeds)
    assert len(re.findall(r"^unchecked: ", done.stderr, re.MULTILINE)) <= len(seeds) // 6
