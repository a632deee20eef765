"""Prints, as a JSON object, the later names of the programs that have others in an earlier version
of the shaders. Bisect follows programs by it.

usage: renamed DATABASE EARLIER_RUN_ID LATER_RUN_ID
"""
from __future__ import annotations

import json
import pathlib
import sys
from contextlib import closing

from reports.database import Database
from reports.pairing import pair


def main(path: str, earlier: str, later: str) -> None:
    with closing(Database(pathlib.Path(path))) as database:
        before, after = database.load_by_id(int(earlier)), database.load_by_id(int(later))
    move, programs = pair(before, after).move, after.programs()
    print(json.dumps({old.removeprefix(before.prefix): new.removeprefix(after.prefix)
                      for old in before.programs() - programs
                      if (new := move.path(old)) in programs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
