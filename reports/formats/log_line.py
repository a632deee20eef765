"""The words of the log lines that both C and Python handle; docs/user/formats.md shows them.

The reader and the writer here use them, and so do the workers, through a generated header.
"""
# PATH - STAGE shader: 180 inst, 2:5 spills:fills
BEFORE_STAGE = " - "
AFTER_STAGE = " shader: "
# As Mesa words them, since scripts look for `inst` and `spills:fills`.
LONG_NAME, SHORT_NAME = "instructions", "inst"
JOINED_FIRST, JOINED_SECOND = "spills", "fills"
# Mesa's Intel compiler has two items that begin with a word, and these are their measures.
PROMOTED, PROMOTED_NAME = "Promoted ", "promoted constants"
COMPACTED, COMPACTED_FROM_NAME, COMPACTED_TO_NAME = "compacted ", "uncompacted bytes", "bytes"

# How the other lines begin.
ERROR = "ERROR: "
WRONG = "WRONG: "
UNCHECKED = "unchecked: "
SKIP = "SKIP: "
SHARD = "SHARD: "
UNREAD = "UNREAD: "
UNFINISHED = "UNFINISHED: "

LEFT_OUT = "left out by --only-changed"  # The reason in a SKIP line of ours.
