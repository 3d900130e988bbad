"""Integration: merges completed tasks, checks them together, and moves the run's branch."""
