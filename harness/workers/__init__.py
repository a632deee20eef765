"""The workers that are not genc."""
