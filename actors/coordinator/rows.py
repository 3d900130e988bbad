"""The rows of the Coordinator's tables, and the moves that a task may make."""

import msgspec

from ..plan.model import Task
from ..protocol.coordinator_events import BranchChange, Inspection, JobPhase, TaskReviewed
from ..protocol.values import (
    Claim,
    Evidence,
    Fault,
    Job,
    Note,
    Question,
    Role,
    RoomHistory,
    RunWarning,
    Source,
    Status,
)

NEXT_STATUS: dict[Status, tuple[Status, ...]] = {
    "pending": ("ready", "running", "blocked", "failed"),
    "ready": ("running", "blocked", "failed", "pending"),
    "running": ("ready", "blocked", "completed", "failed"),
    "blocked": ("pending", "ready", "running", "completed", "failed"),
    "failed": ("pending", "ready", "running", "blocked"),
    "completed": (),
}

BRANCH_IN_USE_KEY = "branch"
"""Of the question that is open while the integration branch cannot move."""

Lane = tuple[tuple[str, ...], str, str | None, str | None, bool]
"""Hosts, agent, fallback, shared workspace, and whether the job is new. What stops one job stops its lane."""
Rank = tuple[int, int, int, str]


class TaskRow(msgspec.Struct):
    task: Task
    order: int
    height: int = 1
    children: list[str] = []
    unmet: int = 0
    """How many of its dependencies are not completed."""
    status: Status = "pending"
    reason: str | None = None
    author: str | None = None
    job: str | None = None
    """The job whose turn it is: the author, a reviewer, or a repair of its dependencies' conflict."""
    helpers: int = 0
    held: bool = False
    base: Source | None = None
    evidence: Evidence | None = None
    claim: Claim | None = None
    reviews: tuple[TaskReviewed, ...] = ()
    rounds: int = 0
    warnings: tuple[RunWarning, ...] = ()
    commit: str | None = None
    carry: tuple[Source, ...] = ()
    failure: str | None = None
    signature: str = ""
    started_wall_ms: int | None = None
    ended_wall_ms: int | None = None


class JobRow(msgspec.Struct):
    id: str
    task: str
    role: Role
    spec: Job | None
    landing: bool
    phase: JobPhase = "ended"
    queued_as: tuple[Lane, Rank] | None = None
    again: bool = False
    note: Note | None = None
    revived: bool = False
    host: str | None = None
    """None until it has begun."""
    agent: str = ""
    port: int = 0
    folder: str = ""
    orders: int = 0
    attempts: int = 0
    allowance: int = 0
    fault: Fault | None = None
    question: str | None = None
    limited: bool = False

    @property
    def manned(self) -> bool:
        return self.spec is None or self.spec.manned


class OpenQuestion(msgspec.Struct):
    id: str
    question: Question
    at_wall_ms: int
    jobs: list[str] = []


class Room(msgspec.Struct):
    """A shared workspace. Its occupants are one editor, or readers that start from the same commits."""

    occupants: list[str] = []
    folder: str = ""
    history: RoomHistory = RoomHistory()
    gate: str | None = None
    waiting: list[str] = []


class Batch(msgspec.Struct):
    """The tasks that are being landed together."""

    tasks: tuple[str, ...]
    job: str
    base: Source | None = None
    """A repair's result, from which the merge is tried again."""
    repairs: int = 0
    passed: Evidence | None = None
    refusals: int = 0
    """Of the branch's move, with no cause found."""


class Landing(msgspec.Struct):
    branch: str
    host: str
    head: Source | None = None
    evidence: Evidence | None = None
    waiting: list[str] = []
    """Completed and not yet landed, in the order of completion, which respects dependencies."""
    landed: list[str] = []
    left_out: dict[str, str] = {}
    batch: Batch | None = None
    size_max: int | None = None
    base_passes: bool | None = None
    jobs: int = 0
    last_job: str = ""
    tip: str | None = None
    """Where the branch was last seen."""
    change: BranchChange | None = None
    """What someone else has done to it since the last landing."""
    inspection: Inspection | None = None

    @property
    def extension(self) -> Source | None:
        """Someone else's commits on top of `head`, which have not passed the checks."""
        return Source(self.tip, self.branch) if self.tip and self.change == "extended" else None
