"""The HTML pages. Python writes what must be read at once, and scripts/ draws the rest."""
