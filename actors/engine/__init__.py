"""Internal. One step of the actor system, shared by every driver. Pure."""
