"""What happens to the Forge's state."""

from typing import Literal

from ..record import Record
from .commands import Follow
from .forge import FollowingEnding, PullRequestView
from .repository import Fetched, Place

Call = Literal["look", "permission", "log", "fetch", "push"]


class WatchBegun(Record, frozen=True, tag="watch_begun"):
    consent: Follow
    branch: str


class WatchEnding(Record, frozen=True, tag="watch_ending"):
    """The run is cancelled. A call that is under way is waited for, and no other is made."""


class WatchEnded(Record, frozen=True, tag="watch_ended"):
    ending: FollowingEnding
    reason: str = ""


class OfferTaken(Record, frozen=True, tag="offer_taken"):
    commit: str | None
    place: Place | None = None


class ForgeCalled(Record, frozen=True, tag="forge_called"):
    call: Call
    subject: str = ""


class ForgeAnswered(Record, frozen=True, tag="forge_answered"):
    pass


class ForgeFailed(Record, frozen=True, tag="forge_failed"):
    refused: bool = False
    not_before_wall_ms: int = 0
    """Set by a rate limit."""


class ForgeRecovered(Record, frozen=True, tag="forge_recovered"):
    pass


class PullRequestSeen(Record, frozen=True, tag="pull_request_seen"):
    at_ms: int
    view: PullRequestView | None = None
    """None when it is as it was."""


class PermissionSeen(Record, frozen=True, tag="permission_seen"):
    author: str
    may_write: bool


class LogRead(Record, frozen=True, tag="log_read"):
    job: int
    text: str


class BranchFetched(Record, frozen=True, tag="branch_fetched"):
    branch: str
    fetched: Fetched


class CommentsPassedOver(Record, frozen=True, tag="comments_passed_over"):
    """Their author has no write access."""

    author: str
    ids: tuple[str, ...]


class RoundBegun(Record, frozen=True, tag="forge_round_begun"):
    signals: tuple[str, ...]
    """Their keys. None of them is acted on again."""
    reason: str


class CommitPushed(Record, frozen=True, tag="commit_pushed"):
    commit: str


class ForgeWaits(Record, frozen=True, tag="forge_waits"):
    reason: str
    for_person: bool = False


ForgeEvent = (
    WatchBegun
    | WatchEnding
    | WatchEnded
    | OfferTaken
    | ForgeCalled
    | ForgeAnswered
    | ForgeFailed
    | ForgeRecovered
    | PullRequestSeen
    | PermissionSeen
    | LogRead
    | BranchFetched
    | CommentsPassedOver
    | RoundBegun
    | CommitPushed
    | ForgeWaits
)
