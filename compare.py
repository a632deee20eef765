#!/usr/bin/env python3
"""Prints what changed between two runs, logs or CSV files. See `compare.py --help`."""
import sys

from reports.command_line import main

sys.exit(main(["compare", *sys.argv[1:]]))
