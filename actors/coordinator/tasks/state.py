"""What has happened to each task, and the moves that its status may make."""

from collections import Counter

import msgspec

from ...plan.model import Task
from ...protocol import coordinator_events as events
from ...protocol.values import Claim, Evidence, Handover, RunWarning, Source, Status

NEXT_STATUS: dict[Status, tuple[Status, ...]] = {
    "pending": ("ready", "running", "blocked", "failed"),
    "ready": ("running", "blocked", "failed", "pending"),
    "running": ("ready", "blocked", "completed", "failed"),
    "blocked": ("pending", "ready", "running", "completed", "failed"),
    "failed": ("pending", "ready", "running", "blocked"),
    "completed": (),
}

CANCELLED = "cancelled"
"""The reason of a task that a person has cancelled. Traces store it, so its spelling is permanent."""


class Node(msgspec.Struct):
    """A task's place in the plan's graph."""

    order: int = 0
    height: int = 1
    """The length of the longest chain of tasks that starts with it."""
    unmet: int = 0
    """How many of its dependencies are not completed."""
    children: list[str] = []


class VerifiedWork(msgspec.Struct, frozen=True):
    evidence: Evidence
    claim: Claim | None


class Completed(msgspec.Struct, frozen=True):
    commit: str
    output_commits: tuple[Source, ...]
    """What its dependents start from: its own commit or, for a read-only task, those that it started from."""
    at_wall_ms: int


class Failed(msgspec.Struct, frozen=True):
    reason: str
    signature: str
    """Equal for tasks that fail in the same way."""
    at_wall_ms: int

    @property
    def was_cancelled(self) -> bool:
        return self.reason == CANCELLED


class Timing(msgspec.Struct):
    started_wall_ms: int | None = None
    failed_ms: int = 0
    """From each failure to the next start."""
    failed_wall_ms: int | None = None
    """Of the failure that it has not started again from."""

    def move_on(self, wall_ms: int) -> None:
        if self.failed_wall_ms is not None:
            self.failed_ms, self.failed_wall_ms = self.failed_ms + wall_ms - self.failed_wall_ms, None


class TaskRow(msgspec.Struct):
    task: Task
    node: Node = msgspec.field(default_factory=Node)
    status: Status = "pending"
    reason: str | None = None
    held: bool = False
    author: str | None = None
    """The job that does the task's own work."""
    current_job: str | None = None
    """The job whose turn it is: the author, a reviewer, or a repair of its dependencies' conflict."""
    helpers_made: int = 0
    """Review and repair jobs, which are numbered."""
    base: Source | None = None
    """A repair's result, which takes the place of the run's base."""
    verified: VerifiedWork | None = None
    """The latest, which may yet be refused in review."""
    reviews: tuple[events.TaskReviewed, ...] = ()
    reviews_since_retry: int = 0
    warnings: tuple[RunWarning, ...] = ()
    timing: Timing = msgspec.field(default_factory=Timing)
    outcome: Completed | Failed | None = None

    @property
    def evidence(self) -> Evidence | None:
        return self.verified.evidence if self.verified else None

    @property
    def claim(self) -> Claim | None:
        return self.verified.claim if self.verified else None

    @property
    def commit(self) -> str | None:
        return self.outcome.commit if isinstance(self.outcome, Completed) else None

    @property
    def output_commits(self) -> tuple[Source, ...]:
        return self.outcome.output_commits if isinstance(self.outcome, Completed) else ()

    @property
    def failure(self) -> str | None:
        return self.outcome.reason if isinstance(self.outcome, Failed) else None

    @property
    def ended_wall_ms(self) -> int | None:
        return self.outcome.at_wall_ms if self.outcome else None


class FollowUps(msgspec.Struct):
    added: dict[str, events.FollowUpAdded] = {}
    """By task, oldest first."""
    handovers: dict[str, Handover | None] = {}
    """What each completed task's author has left. None until it has answered."""
    successors: dict[str, str] = {}
    """By the same author: the follow-up's job that got it."""
    landings_retried: set[str] = set()
    """The follow-ups that have given a left-out task its second chance to land."""


class Templates(msgspec.Struct):
    """Those whose items are found during the run."""

    waiting: tuple[str, ...] = ()
    expanded: set[str] = set()


class Tally(msgspec.Struct):
    """Counts over all tasks, kept up to date so that no step has to visit every task."""

    statuses: Counter[str] = msgspec.field(default_factory=Counter[str])
    held: int = 0
    editors: int = 0
    """Tasks that are not read-only."""
    completed: list[str] = []
    """In the order of completion."""
    signatures: Counter[str] = msgspec.field(default_factory=Counter[str])
    """Of the failed tasks."""
    accepted_signatures: set[str] = set()
    """A person knows of these failures, so they do not pause launches again."""

    @property
    def is_settled(self) -> bool:
        """Any tasks that are still pending wait for one that has failed."""
        return not (self.statuses["ready"] or self.statuses["running"] or self.statuses["blocked"])
