"""A modelled GitHub, with one pull request, its CI and the people around it, behind `gh api`."""
