"""Internal. How agents are reached, and what is known of each program. Pure."""
