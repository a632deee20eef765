"""One module for each form of report, from comparisons to text."""
