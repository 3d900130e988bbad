"""What happens to a Worker's state."""

from typing import Literal

from msgspec import field

from ..plan.model import Permissions, Unit
from ..record import Record
from .acp import Order
from .messages import Settle
from .reports import State
from .repository import Differences, Judges, Kept, PathQuery, Saved
from .sessions import Workspace
from .usage import Usage
from .values import (
    CheckResult,
    Claim,
    Fault,
    Job,
    Note,
    OpenAgent,
    Placement,
    Question,
    ReadyHost,
    RunWarning,
    SharedWorkspaceHistory,
    Slot,
)

NoteCause = Literal[
    "feedback",
    "person",
    "reminder",
    "denial",
    "error",
    "limit",
    "handover",
    "edit",
    "follow_up",
    "background",
    "budget",
]
Verdict = Literal["trust", "allow", "deny", "approved", "denied", "interrupt", "submit", "probe"]
Round = Literal["borrowed", "starting", "with_new", "base"]
Departure = Literal["exited", "lost", "replaced", "stopped"]


class Assigned(Record, frozen=True, tag="assigned"):
    job: Job
    placement: Placement = field(name="seat")


class Revised(Record, frozen=True, tag="revised"):
    job: Job
    ready_host: ReadyHost = field(name="site")


class Permitted(Record, frozen=True, tag="permitted"):
    permissions: Permissions | None


class OrderHeard(Record, frozen=True, tag="order_heard"):
    pass


class SetAside(Record, frozen=True, tag="set_aside"):
    """An order has overtaken the set-up or the verification, whose call was under way in `path`."""

    path: str
    call: str


class Unprepared(Record, frozen=True, tag="unprepared"):
    """The plan's `setup` or `copy` has been edited since they were carried out."""


class Moved(Record, frozen=True, tag="moved"):
    """Every move voids the call that was under way."""

    phase: str
    index: int = 0
    tries: int = 0
    """How often this phase's call has failed in a row."""
    resting: bool = False
    """The phase's call waits for an alarm or a message."""


class Stalled(Record, frozen=True, tag="stalled"):
    """The host is away, or is back. The task's clock does not count the time between."""

    stalled: bool
    detail: str = ""


class Ended(Record, frozen=True, tag="ended"):
    claim_stands: bool = False
    """The agent is not to blame, so another try verifies the same report."""


class WorkspaceLockChanged(Record, frozen=True, tag="gate_met"):
    history: SharedWorkspaceHistory | None
    """None gives the lock up."""


class StartChosen(Record, frozen=True, tag="start_chosen"):
    commit: str


class WorkspaceFound(Record, frozen=True, tag="workspace_found"):
    workspace: Workspace
    made: bool
    """Whether segue made it, and so may trust it and, on request, delete it."""


class WorkspaceConfirmed(Record, frozen=True, tag="workspace_confirmed"):
    commit: str
    branch: str | None = None


class WorkspaceTakenOver(Record, frozen=True, tag="workspace_taken_over"):
    """It is that of the task which this one follows up."""


class WorkspaceDropped(Record, frozen=True, tag="workspace_dropped"):
    """No agent has worked in it. The job starts afresh on another branch."""

    why: str


class WorkspaceLost(Record, frozen=True, tag="workspace_lost"):
    """It has been deleted. Its branch is still there, and gets a new one."""


class ScriptFailed(Record, frozen=True, tag="script_failed"):
    """The project's set-up script cannot be run again in a shared workspace, so another try goes on."""


class UnownedEditsFound(Record, frozen=True, tag="soiled"):
    """The shared workspace holds edits that are nobody's, so checks run in a fresh checkout."""


class Prepared(Record, frozen=True, tag="prepared"):
    pass


class Waiting(Record, frozen=True, tag="waiting"):
    """A bounded wait has begun: for the project's set-up, or for a launch's terminal to show."""

    since_ms: int


class LaunchIntended(Record, frozen=True, tag="launch_intended"):
    token: str
    existing: tuple[str, ...] = ()
    at_wall_ms: int | None = None
    """The agent's first turn may begin from then on, however late segue learns of it."""


class SessionNamed(Record, frozen=True, tag="session_named"):
    """The id under which the agent's program keeps this conversation. A later launch resumes it."""

    id: str
    agent: str


class SessionDropped(Record, frozen=True, tag="session_dropped"):
    """It cannot be resumed, or should not be. The next launch starts afresh, with the whole prompt."""

    why: str


class Resumed(Record, frozen=True, tag="resumed_session"):
    """What the terminal shows from now on is the present, and not the session's history."""


class LaunchAbandoned(Record, frozen=True, tag="launch_abandoned"):
    token: str
    at_ms: int


class TerminalsListed(Record, frozen=True, tag="terminals_listed"):
    unknown_terminals: tuple[str, ...] = field(name="strangers")
    at_ms: int


class Launched(Record, frozen=True, tag="launched"):
    terminal: str
    agent: str
    at_ms: int
    at_wall_ms: int
    adopted: bool = False
    turn: int = 1
    """That of its prompt. A resumed session counts on, so that no earlier report passes for a new one."""


class AgentTakenOver(Record, frozen=True, tag="agent_taken_over"):
    """In place of a launch: the agent of the task which this one follows up."""

    agent: OpenAgent
    at_ms: int
    at_wall_ms: int


class AgentLeaving(Record, frozen=True, tag="agent_leaving"):
    why: Departure
    successor: str | None = None
    fault: Fault | None = None
    """To be reported once the agent has gone."""
    free: bool = False
    """It is started again with no attempt spent, which is bounded."""


class AgentGone(Record, frozen=True, tag="agent_gone"):
    pass


class Looked(Record, frozen=True, tag="looked"):
    state: State
    digest: str
    at_ms: int
    worked_ms: int
    counting: bool = False
    activity: str | None = None
    """None when it has not changed."""
    background: bool = False
    """The agent has stopped, and something that it started goes on."""


class Metered(Record, frozen=True, tag="metered"):
    meter: str
    total: Usage


class UnitsMissed(Record, frozen=True, tag="units_missed"):
    units: tuple[Unit, ...]


class CapMoved(Record, frozen=True, tag="cap_moved"):
    capped: bool


class TurnStopping(Record, frozen=True, tag="turn_stopping"):
    """At a budget. It is said again with each further try."""

    at_ms: int


class TurnStopped(Record, frozen=True, tag="turn_stopped"):
    pass


class GaveWay(Record, frozen=True, tag="gave_way"):
    """The job has given its slot back, at a budget."""


class Hinted(Record, frozen=True, tag="hinted"):
    word: str
    at_ms: int


class Scrolled(Record, frozen=True, tag="scrolled"):
    """The whole scrollback has been read for this screen."""


class Suspected(Record, frozen=True, tag="suspected"):
    pass


class Interrupted(Record, frozen=True, tag="interrupted"):
    at_ms: int


class Noted(Record, frozen=True, tag="noted"):
    note: Note
    cause: NoteCause


class NotesWritten(Record, frozen=True, tag="enclosed"):
    """The files of this many notes are in the workspace."""

    notes: int


class Typed(Record, frozen=True, tag="typed"):
    line: str
    turn: int
    oldest_valid_turn: int = field(name="floor")
    """The earliest turn whose report still counts."""
    at_ms: int
    at_wall_ms: int
    reports: int = 0
    mark: str = ""
    """The report that was on the screen, and how many there were: these are not new."""


class Sent(Record, frozen=True, tag="sent"):
    outcome: Literal["written", "unknown", "lost", "taken", "echoed"]
    """An "echoed" line was seen to be taken, so whatever follows it is new."""


class Pressed(Record, frozen=True, tag="pressed"):
    keys: tuple[str, ...]
    subject: str
    verdict: Verdict
    at_ms: int
    why: str = ""


class PressLost(Record, frozen=True, tag="press_lost"):
    """The keys did not arrive, so they may be pressed again."""


class PathsSought(Record, frozen=True, tag="paths_sought"):
    """A rule approves the open request if these lead nowhere else. With none, that request has gone."""

    queries: tuple[PathQuery, ...] = ()


class PathsFound(Record, frozen=True, tag="paths_found"):
    paths: dict[str, tuple[str, ...]] = {}


class HolderOrdered(Record, frozen=True, tag="holder_ordered"):
    """For the holder of an ACP agent. It is sent until `Sent` says that it was taken."""

    order: Order
    at_ms: int


class Reported(Record, frozen=True, tag="reported"):
    claim: Claim


class Asked(Record, frozen=True, tag="asked"):
    question: Question | None
    """None withdraws it."""


class SlotMoved(Record, frozen=True, tag="slot_moved"):
    slot: Slot


class Limited(Record, frozen=True, tag="limited"):
    until_wall_ms: int | None


class Ordered(Record, frozen=True, tag="ordered"):
    """An order that waits for a safe moment. Exactly one field is set."""

    stop: bool | None = None
    held: bool | None = None
    claim: Claim | None = None
    settle: Settle | None = None


class Obeyed(Record, frozen=True, tag="obeyed"):
    order: Literal["stop", "claim", "settle"]


class ClaimDropped(Record, frozen=True, tag="claim_dropped"):
    """A person's claim no longer counts."""


class AttemptBegun(Record, frozen=True, tag="attempt_begun"):
    pass


class Gathered(Record, frozen=True, tag="gathered"):
    commit: str
    files: tuple[str, ...] = ()
    uncommitted: tuple[str, ...] = ()


class Attributed(Record, frozen=True, tag="attributed"):
    """In a workspace of the user's: the changed paths that are the worker's."""

    paths: tuple[str, ...]


class OwnerNamed(Record, frozen=True, tag="owner_named"):
    """A person has said whose these changes are."""

    paths: tuple[str, ...]
    workers: bool


class Audited(Record, frozen=True, tag="audited"):
    saved: tuple[Saved, ...] = ()


class Checked(Record, frozen=True, tag="checked"):
    result: CheckResult
    again: bool = False
    """It failed, and has a retry left."""
    setup: bool = False
    starting: bool = False
    """It ran with the starting versions of the tests, so it is no verdict on the commit."""


class Compared(Record, frozen=True, tag="compared"):
    differences: Differences


class JudgesFound(Record, frozen=True, tag="judges_found"):
    judges: Judges


class RoundBegun(Record, frozen=True, tag="round_begun"):
    """The checks run once more, in a scratch checkout."""

    round: Round


class Remarked(Record, frozen=True, tag="remarked"):
    """A warning about the collected commit. People are shown it if the task completes there."""

    warning: RunWarning


class SentBack(Record, frozen=True, tag="sent_back"):
    """The agent gets a turn that costs no attempt. A job has one for each `about`."""

    about: str


class Stored(Record, frozen=True, tag="stored"):
    findings: Kept | None = None
    diff: Kept | None = None
    published: bool = False


class Listed(Record, frozen=True, tag="listed"):
    items: tuple[str, ...]
    digest: str
    """Of the file, as it was written."""


class Linearised(Record, frozen=True, tag="linearised"):
    commit: str


class Concluded(Record, frozen=True, tag="concluded"):
    """Verification has failed. The fault is reported once the scratch checkout is removed."""

    fault: Fault


WorkerEvent = (
    Assigned
    | Revised
    | Permitted
    | OrderHeard
    | SetAside
    | Unprepared
    | Moved
    | Stalled
    | Ended
    | WorkspaceLockChanged
    | StartChosen
    | WorkspaceFound
    | WorkspaceConfirmed
    | WorkspaceTakenOver
    | WorkspaceDropped
    | WorkspaceLost
    | ScriptFailed
    | UnownedEditsFound
    | Prepared
    | Waiting
    | LaunchIntended
    | SessionNamed
    | SessionDropped
    | Resumed
    | LaunchAbandoned
    | TerminalsListed
    | Launched
    | AgentTakenOver
    | AgentLeaving
    | AgentGone
    | Looked
    | Metered
    | UnitsMissed
    | CapMoved
    | TurnStopping
    | TurnStopped
    | GaveWay
    | Hinted
    | Scrolled
    | Suspected
    | Interrupted
    | Noted
    | NotesWritten
    | Typed
    | Sent
    | Pressed
    | PressLost
    | PathsSought
    | PathsFound
    | HolderOrdered
    | Reported
    | Asked
    | SlotMoved
    | Limited
    | Ordered
    | Obeyed
    | ClaimDropped
    | AttemptBegun
    | Gathered
    | Attributed
    | OwnerNamed
    | Audited
    | Checked
    | Compared
    | JudgesFound
    | RoundBegun
    | Remarked
    | SentBack
    | Stored
    | Listed
    | Linearised
    | Concluded
)
