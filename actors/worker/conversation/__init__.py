"""Internal. What the Worker does about each event of its agent. Pure."""
