"""Internal. What `segue demo` plays."""
