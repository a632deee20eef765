"""What bisect and the two-run experiments need of reports/."""
