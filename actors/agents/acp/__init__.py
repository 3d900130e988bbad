"""The channel to an agent that speaks the Agent Client Protocol. `account/` is its holder's half."""
