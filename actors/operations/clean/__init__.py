"""Internal. Removes what a run has left behind, and loses no work."""
