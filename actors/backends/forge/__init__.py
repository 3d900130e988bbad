"""The Forge port on GitHub's `gh`: a question becomes argv, and output a typed reply."""
