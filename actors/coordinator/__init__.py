"""Internal. The Coordinator: tasks, admission, questions and integration. Pure."""
