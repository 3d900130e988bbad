"""Internal. The segue command."""
