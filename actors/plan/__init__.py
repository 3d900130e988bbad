"""Internal. The plan: its model, parsing and analysis. Pure."""
