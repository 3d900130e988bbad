"""Publishing: pushes the commits that other hosts need."""
