"""The Sessions port on a private tmux server."""
