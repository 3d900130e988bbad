"""Tasks: from ready, through attempts and review, to completed or failed."""
