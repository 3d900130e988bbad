"""Says what state an agent is in, from a capture of its terminal."""
