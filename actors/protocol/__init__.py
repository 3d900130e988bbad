"""Internal. Messages, events and effects: everything that a trace can hold. Pure."""
