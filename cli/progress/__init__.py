"""Internal. Shows a run, or a sweep, while it goes on."""
