"""Internal. What a Worker knows, part by part, and how each event changes it."""
