"""Internal. A run's folder: its trace file, its lock and its queue of commands."""
