"""What actors are told, by a driver or by each other."""

from msgspec import field

from ..plan.model import Agent, Permissions, Unit
from ..record import Record
from .commands import Command, Follow
from .forge import FollowingEnding, Request
from .repository import Merged, Place, Result
from .sessions import Output, Terminal
from .usage import Usage
from .values import (
    Claim,
    Evidence,
    Fault,
    Handover,
    HostNeed,
    Job,
    Note,
    Placement,
    Question,
    ReadyHost,
    RunWarning,
    SharedWorkspaceHistory,
    Source,
)

# From a driver.


class Start(Record, frozen=True, tag="start"):
    """A process has taken the run up, for the first time or again."""


class Steer(Record, frozen=True, tag="steer"):
    id: str
    command: Command
    dormant: bool = False
    """No process is driving the run, so nothing new may start."""
    error: str = ""
    """What the command raised when it was rehearsed. It is then only put on record."""


class Outcome(Record, frozen=True, tag="outcome"):
    ticket: str
    result: Output | Result


class Alarm(Record, frozen=True, tag="alarm"):
    key: str


# From the Coordinator to a Worker.


class Begin(Record, frozen=True, tag="begin"):
    job: Job
    placement: Placement = field(name="seat")


class TryAgain(Record, frozen=True, tag="try_again"):
    """Takes up a job that has ended. It has a slot again."""

    job: Job
    ready_host: ReadyHost = field(name="site")
    agent: str
    note: Note | None = None
    by_person: bool = field(default=False, name="revived")
    """By a person, perhaps long after it failed."""


class Revise(Record, frozen=True, tag="revise"):
    job: Job
    ready_host: ReadyHost = field(name="site")


class Tell(Record, frozen=True, tag="tell"):
    note: Note


class Settle(Record, frozen=True, tag="settle"):
    """A person's word on the Worker's question, other than text for the agent."""

    question: Question
    approved: bool | None = None
    """None: the person has seen to it, so look again."""
    text: str = ""


class Proceed(Record, frozen=True, tag="proceed"):
    """The job has a slot again."""


class WorkspaceLockGranted(Record, frozen=True, tag="gate_open"):
    """It is this job's turn to prepare a shared workspace, or to launch in it."""

    history: SharedWorkspaceHistory


class Permit(Record, frozen=True, tag="permit"):
    permissions: Permissions | None


class Freeze(Record, frozen=True, tag="freeze"):
    held: bool


class TakeClaim(Record, frozen=True, tag="take_claim"):
    claim: Claim | None
    """None takes a person's claim back."""


Order = Revise | Tell | Freeze | TakeClaim
"""Both sides count these, so that a verdict that has crossed one on its way is known to be stale."""


class Capped(Record, frozen=True, tag="capped"):
    """A budget is reached, or no longer. A new slot says the latter too."""

    capped: bool


class Stop(Record, frozen=True, tag="stop"):
    """Close the agent's terminal and end."""


class HandOver(Record, frozen=True, tag="hand_over"):
    """To the author of a completed task: say what a follow-up can take over."""


# From a Worker to the Coordinator.


class HandedOver(Record, frozen=True, tag="handed_over"):
    job: str
    handover: Handover


class WorkspaceLockWanted(Record, frozen=True, tag="gate_wanted"):
    job: str


class WorkspaceLockReleased(Record, frozen=True, tag="gate_passed"):
    job: str
    history: SharedWorkspaceHistory


class Conflicted(Record, frozen=True, tag="conflicted"):
    job: str
    merged: Merged


class Verified(Record, frozen=True, tag="verified"):
    job: str
    evidence: Evidence
    claim: Claim | None = None
    orders: int = 0


class Deferred(Record, frozen=True, tag="deferred"):
    """The job has ended with no verdict, and wants another turn."""

    job: str


class Rejected(Record, frozen=True, tag="rejected"):
    job: str
    fault: Fault


class Ask(Record, frozen=True, tag="ask"):
    job: str
    question: Question
    frees_slot: bool = False


class Withdraw(Record, frozen=True, tag="withdraw"):
    """The job waits for no answer or limit any more, and wants its slot back if it gave it up."""

    job: str


class LimitHit(Record, frozen=True, tag="limit_hit"):
    job: str
    agent: str
    until_wall_ms: int
    moved_to: str | None = None
    frees_slot: bool = False


class Spent(Record, frozen=True, tag="spent"):
    """A meter's new total, in this turn of this launch of the job's."""

    job: str
    meter: str
    total: Usage
    agent: str
    launch: int
    turn: int


class Unmeasured(Record, frozen=True, tag="unmeasured"):
    """What is not known of an agent under a budget. It replaces the job's earlier word."""

    job: str
    agent: str
    units: tuple[Unit, ...]


class SlotReturned(Record, frozen=True, tag="slot_returned"):
    """At a budget. The job wants another."""

    job: str


class Warn(Record, frozen=True, tag="warn"):
    job: str
    warning: RunWarning


class Stopped(Record, frozen=True, tag="stopped"):
    job: str


# To the HostManager.


class Discover(Record, frozen=True, tag="discover"):
    needs: tuple[HostNeed, ...]
    agents: dict[str, Agent] = {}
    guarded: bool = False


class Watch(Record, frozen=True, tag="watch"):
    job: str
    host: str
    terminal: Terminal
    branch: str


class Unwatch(Record, frozen=True, tag="unwatch"):
    job: str


class Unreachable(Record, frozen=True, tag="unreachable"):
    job: str
    host: str
    detail: str


class Recheck(Record, frozen=True, tag="recheck"):
    host: str


class Announce(Record, frozen=True, tag="announce"):
    event: str
    text: str
    command: str | None = None
    task: str | None = None
    question: str | None = None
    answer: str | None = None
    """The command that settles the question."""


# From the HostManager.


class HostUp(Record, frozen=True, tag="host_up"):
    ready_host: ReadyHost = field(name="site")


class HostDown(Record, frozen=True, tag="host_down"):
    host: str
    reason: str
    remedy: str = ""
    """Set when the host will not come back without a person."""
    unfit: bool = False
    """It is the set-up that is wrong, not the host that is away."""


class Hint(Record, frozen=True, tag="hint"):
    word: str


class Reachable(Record, frozen=True, tag="reachable"):
    reachable: bool


# Between the Coordinator and the Forge.


class BeginFollowing(Record, frozen=True, tag="begin_following"):
    consent: Follow
    branch: str


class Offer(Record, frozen=True, tag="offer"):
    """The integration's checked commit once nothing is left to do, and None when work begins again."""

    commit: str | None
    place: Place | None
    rounds: int
    """How many the Coordinator has been given."""


class StopFollowing(Record, frozen=True, tag="stop_following"):
    pass


class Round(Record, frozen=True, tag="round"):
    """What the pull request calls for, in order. The merges' commits have been fetched."""

    merges: tuple[Source, ...]
    requests: tuple[Request, ...]


class DoneFollowing(Record, frozen=True, tag="done_following"):
    ending: FollowingEnding
    reason: str = ""


Message = (
    Start
    | Steer
    | Outcome
    | Alarm
    | Begin
    | TryAgain
    | Revise
    | Tell
    | Settle
    | Proceed
    | WorkspaceLockGranted
    | Permit
    | Freeze
    | TakeClaim
    | Stop
    | HandOver
    | HandedOver
    | WorkspaceLockWanted
    | WorkspaceLockReleased
    | Conflicted
    | Verified
    | Deferred
    | Rejected
    | Ask
    | Withdraw
    | LimitHit
    | Spent
    | Unmeasured
    | SlotReturned
    | Capped
    | Warn
    | Stopped
    | Discover
    | Watch
    | Unwatch
    | Unreachable
    | Recheck
    | Announce
    | HostUp
    | HostDown
    | Hint
    | Reachable
    | BeginFollowing
    | Offer
    | StopFollowing
    | Round
    | DoneFollowing
)
