"""What a Worker knows."""

from typing import Literal

import msgspec

from ...plan.model import Permissions
from ...protocol import worker_events as e
from ...protocol.messages import Settle
from ...protocol.repository import Kept, Saved
from ...protocol.sessions import Workspace
from ...protocol.values import CheckResult, Claim, Fault, Job, Note, Question, RoomHistory, Seat, Site, Slot
from ...screens.reading import State


class Session(msgspec.Struct):
    """One launched agent. Times are on the run's clock."""

    terminal: str
    launched_ms: int
    stirred_ms: int
    """When segue last launched, typed or pressed."""
    looked_ms: int
    changed_ms: int
    since_ms: int
    """When `state` began."""
    turn_wall_ms: int
    """When this turn began, by the wall clock."""
    state: State = "working"
    digest: str = ""
    counting: bool = True
    """Whether the time since the last look counts against the task's limit."""
    hint: str = ""
    unseen_hint: bool = False
    committed_ms: int | None = None
    scrolled: bool = False
    suspected: bool = False
    turn: int = 1
    floor: int = 1
    typed: e.Typed | None = None
    delivery: Literal["typing", "written", "unknown", "lost", "taken"] = "taken"
    retypes: int = 0
    echoed: bool = True
    old_reports: int = 0
    old_mark: str = ""
    pressed: e.Pressed | None = None
    presses: int = 0
    """On the same subject, with no change of screen between."""


class WorkerState(msgspec.Struct):
    job: Job
    seat: Seat
    site: Site
    agent: str
    permissions: Permissions | None

    phase: str = "ended"
    index: int = 0
    tries: int = 0
    resting: bool = True
    moves: int = 0
    stalled: str | None = None
    slot: Slot = "seated"
    question: Question | None = None
    waiting_ms: int = 0

    gate: bool = False
    room: RoomHistory = RoomHistory()
    script_failed: bool = False
    soiled: bool = False
    start: str = ""
    workspace: Workspace | None = None
    made: bool = False
    dropped: list[Workspace] = []
    confirmed: bool = False
    branch: str | None = None
    advanced: bool = False
    """It has brought a shared workspace to `start`, and the next job there does not know yet."""
    restoring: bool = False
    renewing: bool = False
    """It was prepared once, and is being prepared again."""
    prepared: bool = False
    furnishing: object = None

    launches: int = 0
    token: str = ""
    known_terminals: tuple[str, ...] = ()
    abandoned: tuple[str, ...] = ()
    abandoned_ms: int = 0
    strangers: tuple[str, ...] = ()
    listed_ms: int = 0
    session: Session | None = None
    leaving: e.AgentLeaving | None = None
    free_launches: int = 0
    activity: str = ""
    worked_ms: int = 0
    interrupted_ms: int | None = None
    limited_wall_ms: int | None = None

    notes: list[Note] = []
    enclosed: int = 0
    told: int = 0
    nudges: int = 0

    orders: int = 0
    set_aside: e.SetAside | None = None
    stop: bool = False
    held: bool = False
    ordered_claim: Claim | None = None
    settle: Settle | None = None

    claim: Claim | None = None
    claim_stands: bool = False
    commit: str = ""
    files: tuple[str, ...] = ()
    collections: int = 0
    attributed: tuple[str, ...] | None = None
    owners: dict[str, bool] = {}
    saved: tuple[Saved, ...] = ()
    audited: bool = True
    checks: tuple[CheckResult, ...] = ()
    reruns: int = 0
    hook_refusals: int = 0
    findings: Kept | None = None
    diff: Kept | None = None
    published: bool = False
    fault: Fault | None = None

    @classmethod
    def of(cls, event: e.Assigned) -> "WorkerState":
        return cls(event.job, event.seat, event.seat.site, event.seat.agent, event.seat.permissions)

    @property
    def ticket(self) -> str:
        return f"{self.phase}.{self.moves}"

    @property
    def outbox(self) -> list[Note]:
        return self.notes[self.told :]

    @property
    def talk(self) -> Session:
        assert self.session is not None
        return self.session
