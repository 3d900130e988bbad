"""Whether each host is up: probes it, waits for it, and wakes it."""
