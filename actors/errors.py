"""The one error that is the user's to fix. Anything else that escapes is a bug in segue."""


class SegueError(Exception):
    """Bad input or set-up: what is wrong, and the way out."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem}\n{fix}" if fix else problem)
        self.problem = problem
        self.fix = fix
