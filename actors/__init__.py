"""Plans, actors, traces and backends."""
