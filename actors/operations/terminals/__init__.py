"""Internal. How a person looks at an agent's terminal."""
