"""Internal. The HostManager: discovery, health and polling. Pure."""
