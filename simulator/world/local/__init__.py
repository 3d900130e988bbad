"""The local backend's tmux and scripts, modelled at the level of argv and output."""
