"""What happens to the Coordinator's state."""

from typing import Literal

from msgspec import field

from ..plan.model import Budget, Plan, Task
from ..record import Record
from .forge import FollowingEnding
from .messages import HostDown, Round, Spent, Unmeasured
from .repository import InputFile
from .values import (
    Claim,
    Evidence,
    Fault,
    Handover,
    Job,
    Note,
    Question,
    ReadyHost,
    Role,
    RunWarning,
    SharedWorkspaceHistory,
    Source,
    Status,
)

Ending = Literal["completed", "failed", "cancelled"]
Inspection = Literal["due", "running", "retrying", "in_use"]
BranchChange = Literal["deleted", "extended", "rewound", "rewritten", "returned"]
JobPhase = Literal["queued", "active", "parked", "stopping", "ended"]


class RunStarted(Record, frozen=True, tag="run_started"):
    pass


class RunPaused(Record, frozen=True, tag="run_paused"):
    paused: bool


class RunCancelled(Record, frozen=True, tag="run_cancelled"):
    pass


class RunHalted(Record, frozen=True, tag="run_halted"):
    """The set-up is wrong, and nothing has started."""

    problem: str
    fix: str


class RunEnded(Record, frozen=True, tag="run_ended"):
    ending: Ending


class RunReopened(Record, frozen=True, tag="run_reopened"):
    pass


class Steered(Record, frozen=True, tag="steered"):
    id: str
    refusal: str | None = None


class Ignored(Record, frozen=True, tag="ignored"):
    """Late news, which changes nothing."""

    why: str


class Warned(Record, frozen=True, tag="warned"):
    """It takes the place of an earlier warning with the same kind and text."""

    warning: RunWarning
    task: str | None = None
    """None when it is about the run as a whole."""


class PlanAmended(Record, frozen=True, tag="plan_amended"):
    plan: Plan


class RuleAdded(Record, frozen=True, tag="rule_added"):
    rule: str


class Publishing(Record, frozen=True, tag="publishing"):
    """Of the oldest commit that other hosts need, and that no Worker has pushed."""

    state: Literal["pushing", "failed", "done", "dropped"]


class HostCameUp(Record, frozen=True, tag="site_opened"):
    ready_host: ReadyHost = field(name="site")


class HostWentDown(Record, frozen=True, tag="site_closed"):
    down: HostDown


class AgentLimited(Record, frozen=True, tag="agent_limited"):
    host: str
    agent: str
    until_wall_ms: int | None
    """None lifts the limit."""


class FollowUpAdded(Record, frozen=True, tag="follow_up_added"):
    """A task that is in no plan file. It adds to completed work."""

    task: str
    spec: Task
    job: str
    """The id that its author will have."""
    first: str
    """The task that its series of follow-ups began with. That of the integration branch begins one."""
    base: Source | None = None
    input_files: tuple[InputFile, ...] = ()
    cause: str = ""
    """The id of the command, or of the signal, that asked for it."""


class ItemsAdded(Record, frozen=True, tag="items_added"):
    """These tasks, one for each listed item, take the template's place."""

    template: str
    tasks: tuple[Task, ...] = ()


class HandoverAsked(Record, frozen=True, tag="handover_asked"):
    job: str


class HandoverReceived(Record, frozen=True, tag="handover_received"):
    job: str
    handover: Handover


class TaskMoved(Record, frozen=True, tag="task_moved"):
    task: str
    status: Status
    reason: str | None = None


class TaskHeld(Record, frozen=True, tag="task_held"):
    task: str
    held: bool


class TaskRebased(Record, frozen=True, tag="task_rebased"):
    """A repair job has merged the task's conflicting dependencies."""

    task: str
    base: Source


class TaskVerified(Record, frozen=True, tag="task_verified"):
    task: str
    evidence: Evidence
    claim: Claim | None = None


class TaskReviewed(Record, frozen=True, tag="task_reviewed"):
    task: str
    reviewer: str
    commit: str
    approved: bool
    summary: str = ""
    findings: str | None = None


class RepairVerified(Record, frozen=True, tag="repair_verified"):
    """`TaskRebased` or `BatchRepaired` follows, once every reviewer has approved."""

    job: str
    evidence: Evidence
    claim: Claim | None = None


class RepairReviewed(Record, frozen=True, tag="repair_reviewed"):
    job: str
    review: TaskReviewed


class RepairAwaited(Record, frozen=True, tag="repair_awaited"):
    """The job's merge has met a conflict that another repair deals with."""

    job: str
    repair: str
    waits: bool = True


class RepairFailed(Record, frozen=True, tag="repair_failed"):
    job: str
    reason: str


class TaskCompleted(Record, frozen=True, tag="task_completed"):
    task: str
    commit: str
    at_wall_ms: int
    output_commits: tuple[Source, ...] = field(default=(), name="carry")
    """What its dependents start from."""


class TaskFailed(Record, frozen=True, tag="task_failed"):
    task: str
    reason: str
    at_wall_ms: int
    signature: str = ""


class FailuresAccepted(Record, frozen=True, tag="failures_accepted"):
    """A person knows of these failures, so they do not pause launches again."""

    signature: str


class TaskRetried(Record, frozen=True, tag="task_revived"):
    task: str


class JobMade(Record, frozen=True, tag="job_made"):
    job: str
    task: str
    role: Role
    spec: Job | None = None
    """None for a task's author, whose job follows the plan."""
    for_integration: bool = field(default=False, name="landing")
    """It belongs to integration, not to the task's own life."""


class JobQueued(Record, frozen=True, tag="job_queued"):
    job: str
    again: bool = False
    """It has ended, and is to be taken up again."""
    note: Note | None = None
    by_person: bool = field(default=False, name="revived")


class JobPlaced(Record, frozen=True, tag="job_seated"):
    job: str
    host: str
    agent: str
    port: int
    folder: str
    at_wall_ms: int


class JobMoved(Record, frozen=True, tag="job_moved"):
    job: str
    phase: JobPhase


class JobOrdered(Record, frozen=True, tag="job_ordered"):
    job: str


class JobTried(Record, frozen=True, tag="job_tried"):
    job: str
    attempts: int
    attempts_max: int = field(name="allowance")
    agent: str


class AttemptsEdited(Record, frozen=True, tag="attempts_edited"):
    job: str
    attempts_max: int


class JobLimited(Record, frozen=True, tag="job_limited"):
    job: str
    limited: bool


class UsageCounted(Record, frozen=True, tag="usage_counted"):
    spent: Spent


class UsageMissed(Record, frozen=True, tag="usage_missed"):
    gap: Unmeasured


class GapAccepted(Record, frozen=True, tag="gap_accepted"):
    """A person lets this agent work, though no budget can see it."""

    agent: str


class BudgetReached(Record, frozen=True, tag="budget_reached"):
    task: str | None
    """None is the run."""
    budget: Budget
    blind_to: str | None = None
    """It is not used up, but cannot see what this agent uses."""


class BudgetLifted(Record, frozen=True, tag="budget_lifted"):
    task: str | None


class JobFaulted(Record, frozen=True, tag="job_faulted"):
    job: str
    fault: Fault


class WorkspaceLockMoved(Record, frozen=True, tag="gate_moved"):
    job: str
    position: Literal["waiting", "holding", "passed", "left"]
    history: SharedWorkspaceHistory | None = None


class QuestionOpened(Record, frozen=True, tag="question_opened"):
    id: str
    question: Question
    at_wall_ms: int


class QuestionJoined(Record, frozen=True, tag="question_joined"):
    id: str
    job: str


class QuestionLeft(Record, frozen=True, tag="question_left"):
    id: str
    job: str


class QuestionClosed(Record, frozen=True, tag="question_closed"):
    id: str
    by_person: bool = False
    approved: bool = False


class IntegrationBegun(Record, frozen=True, tag="integration_begun"):
    """Begun again, it gives the tasks that were left out another chance."""

    branch: str
    host: str


class IntegrationRenamed(Record, frozen=True, tag="integration_renamed"):
    """An older segue gave the branch's name to a task too. The task keeps it."""

    branch: str


class BatchTried(Record, frozen=True, tag="batch_tried"):
    job: str
    tasks: tuple[str, ...]
    """Empty when the base alone is being checked, or caught up."""
    catches_up: bool = False


class CatchUpRequested(Record, frozen=True, tag="catch_up_requested"):
    """It takes the place of an earlier request that has not begun."""

    source: Source
    rewrite: bool = False


class CatchUpFailed(Record, frozen=True, tag="catch_up_failed"):
    reason: str


class BatchNarrowed(Record, frozen=True, tag="batch_narrowed"):
    """The batch is given up. The next takes at most this many tasks, or, with 0, all that wait."""

    size: int


class BaseChecked(Record, frozen=True, tag="base_checked"):
    passes: bool


class BatchRepairing(Record, frozen=True, tag="batch_repairing"):
    job: str


class BatchRepaired(Record, frozen=True, tag="batch_repaired"):
    source: Source


class BatchPassed(Record, frozen=True, tag="batch_passed"):
    evidence: Evidence


class BatchLanded(Record, frozen=True, tag="batch_landed"):
    commit: str
    tasks: tuple[str, ...]


class MoveRefused(Record, frozen=True, tag="move_refused"):
    pass


class BatchGathering(Record, frozen=True, tag="batch_gathering"):
    """The short wait for more tasks to land with those that are completed."""

    stage: Literal["begun", "over"]


class BranchInspection(Record, frozen=True, tag="branch_inspection"):
    """A look at the integration branch, for what others have done to it. None ends it."""

    stage: Inspection | None


class BranchChanged(Record, frozen=True, tag="branch_changed"):
    """Someone else has changed the integration branch. "returned" is back to where segue had it."""

    change: BranchChange
    tip: str | None


class LandingLost(Record, frozen=True, tag="landing_lost"):
    """Git has pruned the commit that segue had checked, so every task lands again."""


class LandingRetried(Record, frozen=True, tag="landing_retried"):
    """Tasks that were left out wait again, since a follow-up may have mended them."""

    follow_up: str
    tasks: tuple[str, ...]


class LeftOut(Record, frozen=True, tag="left_out"):
    reasons: dict[str, str]
    ends_batch: bool = True


class FollowingBegun(Record, frozen=True, tag="following_begun"):
    pass


class RoundTaken(Record, frozen=True, tag="round_taken"):
    round: Round


class RoundAdvanced(Record, frozen=True, tag="round_advanced"):
    """The next of its merges and requests has been taken up."""


class CommitOffered(Record, frozen=True, tag="commit_offered"):
    commit: str | None


class FollowingEnded(Record, frozen=True, tag="following_ended"):
    ending: FollowingEnding


CoordinatorEvent = (
    RunStarted
    | FollowingBegun
    | RoundTaken
    | RoundAdvanced
    | CommitOffered
    | FollowingEnded
    | RunPaused
    | RunCancelled
    | RunHalted
    | RunEnded
    | RunReopened
    | Steered
    | Ignored
    | Warned
    | PlanAmended
    | RuleAdded
    | Publishing
    | HostCameUp
    | HostWentDown
    | AgentLimited
    | FollowUpAdded
    | ItemsAdded
    | HandoverAsked
    | HandoverReceived
    | TaskMoved
    | TaskHeld
    | TaskRebased
    | TaskVerified
    | TaskReviewed
    | RepairVerified
    | RepairReviewed
    | RepairAwaited
    | RepairFailed
    | TaskCompleted
    | TaskFailed
    | FailuresAccepted
    | TaskRetried
    | JobMade
    | JobQueued
    | JobPlaced
    | JobMoved
    | JobOrdered
    | JobTried
    | AttemptsEdited
    | JobLimited
    | JobFaulted
    | UsageCounted
    | UsageMissed
    | GapAccepted
    | BudgetReached
    | BudgetLifted
    | WorkspaceLockMoved
    | QuestionOpened
    | QuestionJoined
    | QuestionLeft
    | QuestionClosed
    | IntegrationBegun
    | IntegrationRenamed
    | BatchTried
    | CatchUpRequested
    | CatchUpFailed
    | BatchNarrowed
    | BaseChecked
    | BatchRepairing
    | BatchRepaired
    | BatchPassed
    | BatchLanded
    | MoveRefused
    | BatchGathering
    | BranchInspection
    | BranchChanged
    | LandingLost
    | LandingRetried
    | LeftOut
)
