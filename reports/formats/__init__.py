"""The files that drivers write: their readers, and the writers that `export` uses."""
