"""Internal. The Sessions port: requests to argv, and output to replies. Pure."""
