"""Internal. The Worker: one job, from workspace to verified commit. Pure."""
