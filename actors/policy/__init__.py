"""Internal. Permission, retry and secrecy rules, as functions. Pure."""
