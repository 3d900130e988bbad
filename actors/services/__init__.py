"""Internal. What commands do outside a run's actors, such as `doctor`, `clean` and reports."""
