"""What no check is asked about, and nobody wants merged. Pure rules, shared by real git and its model."""
