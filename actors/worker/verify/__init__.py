"""Internal. segue's own look at the work. Pure."""
