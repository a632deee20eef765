"""Reads statistics from databases, logs and CSV files, and reports what changed."""
