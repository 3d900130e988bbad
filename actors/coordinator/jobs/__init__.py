"""Jobs: their queue, their slots and the workspaces that they share."""
