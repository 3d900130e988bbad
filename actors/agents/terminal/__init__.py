"""Internal. The channel to an agent in a terminal. Pure."""
