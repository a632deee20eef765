"""The reader of project files."""
