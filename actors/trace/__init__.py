"""Internal. The trace's lines, and the file that holds them."""
