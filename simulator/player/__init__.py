"""Internal. Plays recorded superset calls to the actors."""
