"""Internal. Creates, drives, steers and waits for a run."""
