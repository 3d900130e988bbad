"""Internal. Takes the orders of people and of the Coordinator. Pure."""
