"""What the Forge knows of the pull request that it follows."""

import msgspec

from ..protocol import forge_events as events
from ..protocol.commands import Follow
from ..protocol.forge import PullRequestView
from ..protocol.repository import Fetched, Place


class Sight(msgspec.Struct):
    """What has been asked since the latest look. It holds for that look and one offer alone."""

    may_write: dict[str, bool] = {}
    """By login."""
    logs: dict[int, str] = {}
    """By their ids."""
    branches: dict[str, Fetched] = {}


class Pace(msgspec.Struct):
    same_looks: int = 0
    """In a row, that found nothing new."""
    failures: int = 0
    refusals: int = 0
    """Those of the failures that would happen again."""
    not_before_wall_ms: int = 0
    waits: events.ForgeWaits | None = None


class Seen(msgspec.Struct):
    view: PullRequestView
    head_since_ms: int
    jobs_since_ms: int
    """When a job last changed its state."""
    earlier_jobs: frozenset[str]
    """Those of the head before, which are to be expected again."""


class Watch(msgspec.Struct):
    """One consent to follow, from its beginning to its end."""

    consent: Follow
    branch: str
    pushed: str
    """The latest commit of segue's that is known to be on the remote's branch."""
    offered: str | None = None
    """The integration's checked commit. None while work is under way."""
    place: Place | None = None
    """The repository that has it."""
    rounds: int = 0
    merges: set[str] = set()
    """The signals of the commits that a round has tried to bring in."""
    call: events.ForgeCalled | None = None
    seen: Seen | None = None
    sight: Sight | None = None
    pace: Pace = msgspec.field(default_factory=Pace)
    is_ending: bool = False
    ended: events.WatchEnded | None = None


class ForgeState(msgspec.Struct):
    watch: Watch | None = None
    answered: set[str] = set()
    """The failures and comments that have had their round. It outlasts a watch."""
    passed_over: set[str] = set()
    """Comments from people without write access."""

    @property
    def is_watching(self) -> bool:
        return self.watch is not None and self.watch.ended is None

    @property
    def current(self) -> Watch:
        assert self.watch is not None
        return self.watch
