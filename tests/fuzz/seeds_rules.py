"""Writes each built-in rule into a file of its own, as seeds for fuzz_rules.c."""

import re
import sys
from pathlib import Path

RULES = Path(__file__).resolve().parents[2] / "compiler" / "rules"

if __name__ == "__main__":
    for path in sorted(RULES.glob("*.rules")):
        for number, rule in enumerate(re.split(r"\n(?=[~\w]+:)", path.read_text())):
            Path(sys.argv[1], f"{path.stem}-{number}").write_text(rule)
