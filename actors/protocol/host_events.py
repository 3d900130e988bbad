"""What happens to the HostManager's state."""

from typing import Literal

from msgspec import field

from ..record import Record
from .messages import Discover, HostDown, Watch
from .sessions import AgentInfo, Feature, Opening, Project
from .values import ReadyHost

CliPhase = Literal["new", "describe", "help", "account", "identity", "ready", "refused"]
HostPhase = Literal["new", "presence", "wake", "projects", "agents", "workspaces", Opening, "up", "unfit"]
PollMode = Literal["off", "resting", "hints", "agent", "tips"]


class NeedsSet(Record, frozen=True, tag="needs_set"):
    discover: Discover


class CliMoved(Record, frozen=True, tag="cli_moved"):
    phase: CliPhase
    index: int = 0
    tries: int = 0


class CliLearnt(Record, frozen=True, tag="cli_learnt"):
    features: tuple[Feature, ...] | None = None
    account: str | None = None
    this_host: str | None = None


class HostMoved(Record, frozen=True, tag="host_moved"):
    """Every move voids the call that was under way."""

    host: str
    phase: HostPhase
    resting: bool = False
    """A call has failed, and the next waits for an alarm."""


class HostLearnt(Record, frozen=True, tag="host_learnt"):
    host: str
    id: str | None = None
    label: str | None = None
    project: Project | None = None
    agents: dict[str, AgentInfo] | None = None
    opened: str | None = None
    """The workspace that was made for segue's commands."""


class HostWoken(Record, frozen=True, tag="host_woken"):
    host: str
    problem: str = ""


class HostFound(Record, frozen=True, tag="host_found"):
    ready_host: ReadyHost = field(name="site")


class HostLost(Record, frozen=True, tag="host_lost"):
    down: HostDown
    at_ms: int


class JobWatched(Record, frozen=True, tag="job_watched"):
    watch: Watch


class JobUnwatched(Record, frozen=True, tag="job_unwatched"):
    job: str


class JobStranded(Record, frozen=True, tag="job_stranded"):
    """It waits to hear that its host is back."""

    job: str
    host: str


class PollMoved(Record, frozen=True, tag="poll_moved"):
    host: str
    mode: PollMode
    job: str | None = None


class PollHeard(Record, frozen=True, tag="poll_heard"):
    host: str
    words: dict[str, str]
    """The jobs whose hint changed."""


class HintsRefused(Record, frozen=True, tag="hints_refused"):
    """The host is older than its CLI, so screens must do."""

    host: str


class Announced(Record, frozen=True, tag="announced"):
    event: str
    problem: str | None = None


HostEvent = (
    NeedsSet
    | CliMoved
    | CliLearnt
    | HostMoved
    | HostLearnt
    | HostWoken
    | HostFound
    | HostLost
    | JobWatched
    | JobUnwatched
    | JobStranded
    | PollMoved
    | PollHeard
    | HintsRefused
    | Announced
)
