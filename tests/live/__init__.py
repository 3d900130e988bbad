"""Opt-in tests that run the real agent programs against a mock model."""
