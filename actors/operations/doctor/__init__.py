"""Internal. Finds out whether a run could start."""
