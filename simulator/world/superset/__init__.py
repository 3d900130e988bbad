"""The `superset` program, modelled at the level of argv and output."""
