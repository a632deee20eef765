"""What a run needs of reports/."""
