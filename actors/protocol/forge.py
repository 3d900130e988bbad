"""The Forge port: what segue asks about a pull request, and what it makes of the answers. It only reads."""

from typing import Literal

from ..record import Record

TICKET_PREFIX = "forge."
"""Of every call that the Forge makes."""

FollowingEnding = Literal["green", "merged", "closed", "cancelled", "gave_up"]


class PullRequestAddress(Record, frozen=True):
    host: str
    owner: str
    repository: str
    number: int

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.owner}/{self.repository}/pull/{self.number}"


class CiJob(Record, frozen=True):
    """The latest run of one check, at the pull request's head."""

    name: str
    state: Literal["pending", "passed", "failed", "stopped"]
    """Stopped is a job that was cancelled or waits for leave to run, which no commit can mend."""
    log: int | None = None
    """The id under which the forge has its log."""
    summary: str = ""


class Comment(Record, frozen=True):
    """From anyone, bots aside. Nothing in it says that its author may be obeyed."""

    id: str
    author: str
    text: str
    is_current: bool
    """It is about the head: on lines that are still there, or made since the head was."""
    thread: str | None = None
    place: str = ""
    """The file and line that its thread is on."""


class PullRequestView(Record, frozen=True):
    state: Literal["open", "merged", "closed"]
    branch: str | None
    """None when it comes from a fork."""
    head: str
    base_branch: str
    merge: Literal["clean", "conflicts", "unknown"]
    jobs: tuple[CiJob, ...] = ()
    comments: tuple[Comment, ...] = ()
    """Without those that are resolved, hidden, dismissed or still drafts."""
    awaits_review: bool = False
    """A review is requested or required, or a request for changes stands."""


class RateLimited(Record, frozen=True):
    wait_ms: int = 0
    until_wall_ms: int = 0
    """Each is 0 when the forge does not say."""


class Request(Record, frozen=True):
    """Work that the pull request calls for: one follow-up task."""

    objective: str
    """In segue's own words. The other two are other people's."""
    comments: str = ""
    logs: str = ""
