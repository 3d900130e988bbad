"""Internal. The trace's lines. Pure."""
