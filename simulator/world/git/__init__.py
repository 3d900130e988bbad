"""Repositories in memory, what their files mean, and the commands that run in them."""
