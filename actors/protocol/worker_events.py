"""What happens to a Worker's state."""

from typing import Literal

from ..plan.model import Permissions
from ..record import Record
from ..screens.reading import State
from .messages import Settle, TryAgain
from .repository import Kept
from .sessions import Workspace
from .values import CheckResult, Claim, Job, Note, Question, Seat, Site


class Assigned(Record, frozen=True, tag="assigned"):
    job: Job
    seat: Seat


class Revised(Record, frozen=True, tag="revised"):
    job: Job | None = None
    site: Site | None = None
    permissions: Permissions | None = None


class Moved(Record, frozen=True, tag="moved"):
    """Every move voids the call that was under way."""

    phase: str
    index: int = 0
    tries: int = 0


class Stalled(Record, frozen=True, tag="stalled"):
    """The host is away, or is back. The task's clock does not count the time between."""

    stalled: bool
    detail: str = ""
    calling: bool = False
    """The phase's call is to be made again."""


class Ended(Record, frozen=True, tag="ended"):
    resume_at: str | None = None
    """The phase that another try takes up, if the agent is not to blame."""


class GateOpened(Record, frozen=True, tag="gate_opened"):
    prepared: bool


class StartChosen(Record, frozen=True, tag="start_chosen"):
    commit: str


class WorkspaceFound(Record, frozen=True, tag="workspace_found"):
    workspace: Workspace
    made: bool
    """Whether segue made it, and so may trust it and, on request, delete it."""


class Prepared(Record, frozen=True, tag="prepared"):
    pass


class Waiting(Record, frozen=True, tag="waiting"):
    """A bounded wait has begun: for the project's set-up, or for a launch's terminal to show."""

    since_ms: int


class LaunchIntended(Record, frozen=True, tag="launch_intended"):
    token: str
    turn: int
    existing: tuple[str, ...] = ()


class LaunchAbandoned(Record, frozen=True, tag="launch_abandoned"):
    token: str
    at_ms: int


class TerminalsListed(Record, frozen=True, tag="terminals_listed"):
    strangers: tuple[str, ...]
    at_ms: int


class Launched(Record, frozen=True, tag="launched"):
    terminal: str
    agent: str
    at_ms: int
    adopted: bool = False


class AgentGone(Record, frozen=True, tag="agent_gone"):
    why: Literal["exited", "lost", "replaced", "closed"]
    agent: str | None = None
    """Who takes over."""


class Looked(Record, frozen=True, tag="looked"):
    state: State
    digest: str
    at_ms: int
    worked_ms: int
    counting: bool
    activity: str | None = None
    """None when it has not changed."""


class Hinted(Record, frozen=True, tag="hinted"):
    word: str
    at_ms: int


class Scrolled(Record, frozen=True, tag="scrolled"):
    """The whole scrollback, or the transcript, has been read for this screen."""

    whole: bool


class Suspected(Record, frozen=True, tag="suspected"):
    pass


class Interrupted(Record, frozen=True, tag="interrupted"):
    at_ms: int


class Noted(Record, frozen=True, tag="noted"):
    note: Note
    cause: Literal["feedback", "person", "reminder", "denial", "error", "limit", "handover"]


class Enclosed(Record, frozen=True, tag="enclosed"):
    notes: int


class Typed(Record, frozen=True, tag="typed"):
    line: str
    turn: int
    floor: int
    at_ms: int
    reports: int = 0
    mark: str | None = None


class Sent(Record, frozen=True, tag="sent"):
    outcome: Literal["written", "taken", "again", "entered"]
    at_ms: int


class Pressed(Record, frozen=True, tag="pressed"):
    keys: tuple[str, ...]
    subject: str
    verdict: Literal["trust", "allow", "deny", "approved", "denied", "interrupt", "submit"]
    at_ms: int
    why: str = ""


class Reported(Record, frozen=True, tag="reported"):
    claim: Claim
    mark: str = ""


class Asked(Record, frozen=True, tag="asked"):
    question: Question | None
    """None withdraws it."""
    frees_slot: bool = False


class Seated(Record, frozen=True, tag="seated"):
    pass


class Limited(Record, frozen=True, tag="limited"):
    until_wall_ms: int | None


class Ordered(Record, frozen=True, tag="ordered"):
    """An order that waits for a safe moment. Exactly one field is set."""

    stop: bool | None = None
    held: bool | None = None
    claim: Claim | None = None
    settle: Settle | None = None
    again: TryAgain | None = None


class Obeyed(Record, frozen=True, tag="obeyed"):
    order: Literal["stop", "claim", "settle", "again"]


class AttemptBegun(Record, frozen=True, tag="attempt_begun"):
    pass


class Gathered(Record, frozen=True, tag="gathered"):
    commit: str
    files: tuple[str, ...] = ()


class Checked(Record, frozen=True, tag="checked"):
    result: CheckResult
    again: bool = False
    """It failed, and has a retry left."""


class Stored(Record, frozen=True, tag="stored"):
    findings: Kept | None = None
    diff: Kept | None = None


WorkerEvent = (
    Assigned
    | Revised
    | Moved
    | Stalled
    | Ended
    | GateOpened
    | StartChosen
    | WorkspaceFound
    | Prepared
    | Waiting
    | LaunchIntended
    | LaunchAbandoned
    | TerminalsListed
    | Launched
    | AgentGone
    | Looked
    | Hinted
    | Scrolled
    | Suspected
    | Interrupted
    | Noted
    | Enclosed
    | Typed
    | Sent
    | Pressed
    | Reported
    | Asked
    | Seated
    | Limited
    | Ordered
    | Obeyed
    | AttemptBegun
    | Gathered
    | Checked
    | Stored
)
