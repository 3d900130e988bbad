"""Internal. Plans on disk: loading one, previewing it, and having an agent write one."""
