"""Decides whether a candidate still shows the fault, on every core."""
