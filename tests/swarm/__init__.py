"""Seeded runs on real git and tmux, with messy workers and an outside judge. See docs/swarm.md."""
