"""The Forge: watches a run's pull request, says what work it calls for, and pushes the checked result."""
