"""Internal. What a run has to show, and its ways out: branches, a page, a pull request."""
