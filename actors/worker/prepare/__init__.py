"""Internal. From the dependencies' commits to a workspace that is ready for an agent. Pure."""
