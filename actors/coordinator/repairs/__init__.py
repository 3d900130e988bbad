"""Repairs: jobs that bring completed tasks together when they conflict or clash."""
