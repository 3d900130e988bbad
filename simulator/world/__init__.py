"""Internal. The model of everything outside segue: Superset, git and agents."""
