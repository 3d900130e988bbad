"""The Sessions port on the `superset` CLI."""
