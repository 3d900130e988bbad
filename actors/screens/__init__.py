"""Internal. What agent programs show and how to drive them. Pure."""
