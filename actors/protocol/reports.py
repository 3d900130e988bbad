"""What an agent reports, and the states in which segue can find it."""

from typing import Literal

from ..record import Record

State = Literal[
    "working", "idle", "done", "blocked", "permission", "trust", "dialog", "auth", "limit", "error", "exited"
]


class Report(Record, frozen=True):
    """The last envelope that is this task's."""

    kind: Literal["done", "blocked", "malformed", "none"]
    summary: str = ""
    files: tuple[str, ...] = ()
    checks: str = ""
    handoff: str = ""
    reason: str = ""
    needs: str = ""
    turn: str | None = None
    count: int = 0
    """How many done or blocked envelopes of this task the text holds."""
    verdict: str = ""
    """A reviewer's, as it was written."""
    subject: str = ""
    """What the worker offers as the subject of the task's commit."""


NO_REPORT = Report("none")
