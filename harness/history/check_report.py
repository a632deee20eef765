"""Tries a report's options on one trivial shader, so that a slip is found before the real runs.

usage: rehearse GENC OPTION...

With an empty GENC the compiler's measures are not known, so only the options' form is checked.
"""
from __future__ import annotations

import os
import pathlib
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from typing import Sequence

from reports.command_line import execute

SHADER = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = gl_FragCoord; }\n"


def main(genc: str, options: Sequence[str]) -> int:
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as nowhere:
        shader, log = pathlib.Path(folder, "trivial.frag"), pathlib.Path(folder, "trivial.log")
        shader.write_text(SHADER)
        lines = genc and subprocess.run([genc, "trivial.frag"], cwd=folder, capture_output=True,
                                        text=True, errors="replace", check=False).stdout
        log.write_text(lines)
        # The parser checks each option as it comes to it, and stops at --help.
        rest = [f"--db={folder}/none.db", str(log), str(log)] if lines else ["--help"]
        with redirect_stdout(nowhere):
            return execute(["compare", *options, *rest])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] and os.path.abspath(sys.argv[1]), sys.argv[2:]))
