"""Internal. Starts, bounds and ends programs, within what this machine allows."""
