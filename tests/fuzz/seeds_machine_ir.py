"""Writes each section of the tests in machine IR text as a seed into the folder that is named."""
import pathlib
import re
import sys

for path in sorted(pathlib.Path(__file__).resolve().parents[1].rglob("*.mir")):
    for number, section in enumerate(re.split(r"(?m)^--- .*\n", path.read_text())):
        if section.strip():
            pathlib.Path(sys.argv[1], f"{path.stem}-{number}").write_text(section)
