"""Runs the production actors in virtual time."""
