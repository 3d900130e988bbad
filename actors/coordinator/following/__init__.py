"""Following a pull request: does the rounds of work that the Forge asks for, and offers it the result."""
