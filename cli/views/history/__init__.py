"""Internal. How a run got there, step by step."""
