"""The parts of the harness that are Python, because they build on reports/."""
