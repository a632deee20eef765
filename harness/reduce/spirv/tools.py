"""Has spirv-opt and spirv-reduce propose modules. Either may find a module too new to read."""
from __future__ import annotations

import os
import pathlib
import select
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import Callable

from harness.workers.client import TICK_SECONDS
from reports.model import ReportError

TOOLS = ("spirv-opt", "spirv-reduce")
OPTIMISATIONS = (
    ("--merge-return", "--inline-entry-points-exhaustive", "--eliminate-dead-functions"),
    ("--private-to-local", "--scalar-replacement", "--convert-local-access-chains", "--ssa-rewrite",
     "--eliminate-dead-code-aggressive"),
    ("--freeze-spec-const", "--fold-spec-const-op-composite"), ("--simplify-instructions",),
    ("--eliminate-dead-members",), ("--remove-duplicates", "--unify-const"))
OPTIMISER_SECONDS = 60
MOST_STEPS = 2000
# spirv-reduce runs this for each of its tries, which passes the question on to our warm workers.
TEST = 'echo "$1" >questions; read -r status <answers; exit "$status"'


def require() -> None:
    for tool in TOOLS:
        if not shutil.which(tool):
            raise ReportError(f"reducing SPIR-V needs {tool}; install the package spirv-tools")


def optimised(module: bytes, passes: tuple[str, ...]) -> bytes:
    """Empty if spirv-opt fails."""
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(["spirv-opt", "--skip-block-layout", *passes, "-", "-o", "-"],
                              input=module, capture_output=True, timeout=OPTIMISER_SECONDS)
        return b"" if done.returncode else done.stdout
    return b""


def run_spirv_reduce(module: bytes, scratch: str, is_interesting: Callable[[bytes], bool],
                     poll: Callable[[], None]) -> None:
    folder = pathlib.Path(tempfile.mkdtemp(dir=scratch))
    (folder / "input.spv").write_bytes(module)
    (folder / "test").write_text(TEST)
    for name in "questions", "answers":
        os.mkfifo(folder / name)
    # Opened both ways, a FIFO neither blocks nor ends while no test is running.
    with (open(folder / "questions", "r+b", 0) as questions,
          open(folder / "answers", "r+b", 0) as answers,
          subprocess.Popen(["spirv-reduce", "--skip-block-layout", f"--step-limit={MOST_STEPS}",
                            "input.spv", "-o", "output.spv", "--", "sh", "test"],
                           cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL, start_new_session=True) as child):
        try:
            while child.poll() is None:
                poll()
                if select.select([questions], [], [], TICK_SECONDS)[0]:
                    path = folder / os.fsdecode(questions.readline().strip())
                    data = path.read_bytes()
                    path.unlink()
                    answers.write(b"0\n" if is_interesting(data) else b"1\n")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
