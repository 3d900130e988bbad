"""Internal. Where a run stands now, and what a person can do next."""
