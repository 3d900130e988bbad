"""Internal. The report as one HTML page, which is a trace viewer too."""
