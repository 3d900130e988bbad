"""The run as a whole: its start and end, a person's commands, and edits to its plan."""
