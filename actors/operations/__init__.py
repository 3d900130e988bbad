"""Internal. What commands do outside a run's actors."""
