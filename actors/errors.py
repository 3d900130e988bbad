"""The one error that is the user's to fix. Anything else that escapes is a bug in segue."""

from shlex import quote


class SegueError(Exception):
    """Bad input or set-up: what is wrong, and the way out."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem}\n{fix}" if fix else problem)
        self.problem = problem
        self.fix = fix


def repository_moved(path: str, now_at: str | None = None) -> SegueError:
    """A run knows its repository by its path, and so does each worktree that the run made."""
    link = f"ln -s {quote(now_at) if now_at else 'NEW_PLACE'} {quote(path)}"
    fix = f"Move it back, or leave a link there: `{link}`."
    return SegueError(f"The run's repository is no longer at {path}.", fix)
