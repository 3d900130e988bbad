"""Internal. The full-screen view of `segue watch`."""
