"""Internal. The Repository port on real git, here or through a terminal, and what commands ask of git."""
