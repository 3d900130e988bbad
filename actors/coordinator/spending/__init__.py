"""What the agents have used, and the budgets that cap it."""
