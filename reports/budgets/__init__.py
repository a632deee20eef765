"""Limits on a shader's own values: `--budget` and `--budgets`."""
