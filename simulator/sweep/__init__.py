"""Hunts faults by seed: scenarios, a person, the invariants, and shrinking. Internal."""
