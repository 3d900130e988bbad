"""One poll for each host, which tells its Workers when to look."""
