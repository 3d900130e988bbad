"""The records of a run's overview. None is stored, so each can change with the views that read it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from ..coordinator.spending.state import Turn
from ..plan.model import Task
from ..protocol.coordinator_events import JobPhase, TaskReviewed
from ..protocol.forge import FollowingEnding
from ..protocol.repository import Kept
from ..protocol.sessions import Terminal, Workspace
from ..protocol.usage import Usage
from ..protocol.values import (
    CheckResult,
    Claim,
    Evidence,
    Job,
    Question,
    ReadyHost,
    Role,
    RunWarning,
    Source,
    Status,
)


class TaskFacts(msgspec.Struct, frozen=True):
    task: Task
    status: Status
    reason: str | None
    held: bool
    author: str | None
    """The job that does the task's own work."""
    job: str | None
    """The job whose turn it is: the author, a reviewer, or a repair of its dependencies' conflict."""
    evidence: Evidence | None
    """Of the latest work that was verified, which may yet be refused in review."""
    claim: Claim | None
    reviews: tuple[TaskReviewed, ...]
    warnings: tuple[RunWarning, ...]
    commit: str | None
    """Set once it is completed."""
    failure: str | None
    started_wall_ms: int | None
    ended_wall_ms: int | None
    failed_ms: int | None


class JobFacts(msgspec.Struct, frozen=True):
    """A job as the Coordinator sees it."""

    id: str
    task: str
    role: Role
    spec: Job | None
    """None for a task's author, whose job follows the plan as it is edited."""
    for_integration: bool
    """Then `task` only labels it."""
    phase: JobPhase
    host: str | None
    """None until it has begun."""
    agent: str
    attempts: int
    question: str | None
    limited: bool
    """It waits for a usage limit to reset."""


RepairStatus = Literal["running", "in_review", "accepted", "failed"]


class RepairFacts(msgspec.Struct, frozen=True):
    job: JobFacts
    spec: Job
    status: RepairStatus
    failure: str | None
    commit: str | None
    """Set once it is accepted."""
    reviews: tuple[TaskReviewed, ...]
    claim: Claim | None
    """Of the latest work that was verified."""


class AccountFacts(msgspec.Struct, frozen=True):
    usage: Usage
    turns: Mapping[Turn, Usage]


class QuestionFacts(msgspec.Struct, frozen=True):
    id: str
    question: Question
    tasks: list[str]
    asked_wall_ms: int


class IntegrationFacts(msgspec.Struct, frozen=True):
    host: str
    head: Source | None
    evidence: Evidence | None
    waiting: Sequence[str]
    landed: Sequence[str]
    left_out: Mapping[str, str]
    """By task: why."""
    job: str | None
    """The one that is landing a batch now."""
    onto: str | None
    """The latest commit that the branch was brought onto."""
    catch_up_failure: str | None


class FollowingFacts(msgspec.Struct, frozen=True):
    url: str
    state: Literal["following", FollowingEnding]
    detail: str
    """What it waits for, or why it gave up."""
    pushed: str
    """segue's latest commit on the pull request."""
    rounds: int
    rounds_max: int


class WorkspaceFacts(msgspec.Struct, frozen=True):
    current: Workspace | None
    made: bool
    """The job made `current`, and was not lent it."""
    being_made: bool
    """One may exist that is not on record yet."""
    dropped: Sequence[Workspace]
    """Those that it made and gave up."""
    branch: str | None
    start: str
    prepared: bool
    has_unowned_edits: bool


class AgentFacts(msgspec.Struct, frozen=True):
    handle: str | None
    """What its channel knows it by. None while there is no agent."""
    terminal: Terminal | None
    """None also for an agent that is reached another way."""
    launches: int
    token: str
    """Of the latest launch."""
    being_launched: bool
    """A terminal may exist that is not on record yet."""
    known_terminals: tuple[str, ...]
    """Those that were in the workspace before the latest launch, and its own earlier ones, oldest first."""
    retyped: bool
    """The latest message had to be typed again."""


class WorkFacts(msgspec.Struct, frozen=True):
    """The latest work, whether or not it has been accepted."""

    claim: Claim | None
    commit: str | None
    files: tuple[str, ...]
    checks: tuple[CheckResult, ...]
    findings: Kept | None


Stage = Literal["prepare", "agent", "verify", "ended"]


class WorkerFacts(msgspec.Struct, frozen=True):
    """A job as its Worker sees it."""

    job: Job
    ready_host: ReadyHost
    stage: Stage
    activity: str | None
    """The same in words, and finer."""
    waits_for_host: bool
    stopping: bool
    is_handed_over: bool
    """It is held, and no command of segue's is running in its workspace or being undone."""
    workspace: WorkspaceFacts
    agent: AgentFacts
    work: WorkFacts
