"""A run's result as people and programs read it: what `--json` prints, and what the Python API returns."""

from typing import Literal

import msgspec

from ..plan.model import Budget
from ..protocol import layout
from ..protocol.values import CheckResult, Claim, QuestionKind, RunWarning, Status
from .facts import FollowingFacts, QuestionFacts, RepairFacts, RepairStatus, TaskFacts, WorkFacts
from .ledger import Ledger
from .usage_summary import UNKNOWN, TurnUsage, UsageSummary, run_usage, usage_of

RunState = Literal["running", "waiting", "paused", "stopped", "completed", "failed", "cancelled"]


class Claimed(msgspec.Struct, frozen=True, omit_defaults=True):
    """The worker's word."""

    summary: str
    files: list[str]
    checks: str
    handoff: str
    by_person: bool = False


class CheckSummary(msgspec.Struct, frozen=True, omit_defaults=True):
    command: str
    exit: int
    flaky: bool = False
    timed_out: bool = False
    log: str | None = None
    """The path of a failure's whole output."""


class Verified(msgspec.Struct, frozen=True):
    """What segue saw, the last time that it looked."""

    files: list[str]
    checks: list[CheckSummary]


class Review(msgspec.Struct, frozen=True):
    reviewer: str
    commit: str
    approved: bool
    summary: str


class TaskSummary(msgspec.Struct, frozen=True):
    id: str
    status: Status
    reason: str | None
    after: list[str]
    attempts: int
    host: str | None
    workspace: str | None
    """Superset's id, or on the local backend the worktree's path."""
    terminal: str | None
    branch: str | None
    commit: str | None
    claimed: Claimed | None
    verified: Verified | None
    agent: str
    path: str | None
    activity: str | None
    findings: str | None
    """The path of the stored file."""
    reviews: list[Review]
    started_ms: int | None
    ended_ms: int | None
    warnings: list[RunWarning] = []
    held: bool = False
    start: str | None = None
    """The commit that its work starts from."""
    usage: UsageSummary = UNKNOWN
    """With its reviews, its repairs and its failed attempts."""
    turns: list[TurnUsage] = []
    budget: Budget | None = None
    items: list[str] | None = None
    """What it has listed, once it is completed."""
    items_from: list[str] = []
    """Not empty for a template, which gives way to one task for each item that these list."""
    item: str | None = None
    """The one that it was made for."""
    failed_ms: int | None = 0
    """How long it lay failed before it ran again. None while it waits to."""

    def time_ms(self, now_ms: int | None = None) -> int | None:
        end_ms = self.ended_ms if self.status in ("completed", "failed") else now_ms
        if not self.started_ms or not end_ms or self.failed_ms is None:
            return None
        return end_ms - self.started_ms - self.failed_ms


class RepairSummary(msgspec.Struct, frozen=True):
    id: str
    kind: Literal["conflict", "clash"]
    status: RepairStatus
    reason: str | None
    dependent: str | None
    """The task whose dependencies conflict. None for a repair of the integration."""
    tasks: list[str]
    """Those involved."""
    conflicts: list[str]
    agent: str | None
    """None when only generated files are rebuilt."""
    attempts: int
    branch: str | None
    commit: str | None
    claimed: Claimed | None
    verified: Verified | None
    reviews: list[Review]


class QuestionSummary(msgspec.Struct, frozen=True):
    id: str
    kind: QuestionKind
    tasks: list[str]
    text: str
    evidence: str
    remedy: str
    approvable: bool
    deniable: bool
    asked_ms: int


class Integration(msgspec.Struct, frozen=True):
    branch: str | None
    commit: str | None
    landed: list[str]
    left_out: dict[str, str]
    checks: list[CheckSummary]
    expected: int
    """How many tasks have work to land, which read-only ones do not."""
    host: str = "local"
    onto: str | None = None
    """The latest commit that the branch was brought onto."""
    usage: UsageSummary = UNKNOWN
    """Of its repairs."""
    turns: list[TurnUsage] = []


class MovedBase(msgspec.Struct, frozen=True):
    branch: str
    commit: str
    commits: int
    """How many of its commits the work lacks."""
    conflicts: list[str] | None
    """None when git is too old to tell."""


class StaleBranch(msgspec.Struct, frozen=True):
    """A branch that cannot be taken for its verified commit."""

    branch: str
    commit: str
    state: Literal["moved", "gone", "lost", "unknown"]
    """Lost is a commit that git has pruned, and unknown a branch that could not be read."""
    tip: str | None = None


class RunSummary(msgspec.Struct, frozen=True):
    run: str
    state: RunState
    trace: str | None
    integration: Integration | None
    tasks: list[TaskSummary]
    questions: list[QuestionSummary]
    backend: str
    simulated: bool
    base: str
    problem: str | None
    """Why the run could not start."""
    warnings: list[RunWarning] = []
    """Every task's, and those of the run as a whole."""
    stale_branches: list[StaleBranch] = []
    """The trace cannot know of any. `operations/report/offers.py` finds them."""
    moved_base: MovedBase | None = None
    """Found there too."""
    repairs: list[RepairSummary] = []
    following: FollowingFacts | None = None
    usage: UsageSummary = UNKNOWN
    budget: Budget | None = None
    merged_into: str | None = None
    """The branch that the run started from, once it has all the work. Found with `moved_base`."""


def summarize(ledger: Ledger, trace: str | None, live: bool) -> RunSummary:
    """`live` says that a process is driving the run."""
    run, environment = ledger.overview, ledger.header.environment
    folder = trace.rpartition("/")[0] if trace else environment.folder
    return RunSummary(
        environment.run,
        state_of(ledger, live),
        trace,
        _integration(ledger, folder),
        [summarize_task(ledger, row, folder) for row in run.tasks.values()],
        open_questions(ledger),
        environment.backend,
        environment.simulated,
        environment.base,
        run.halted and f"{run.halted.problem} {run.halted.fix}".strip(),
        list(run.warnings),
        repairs=summarize_repairs(ledger, folder),
        following=run.following,
        usage=run_usage(run),
        budget=run.plan.budget,
    )


def state_of(ledger: Ledger, live: bool) -> RunState:
    run = ledger.overview
    if run.ending is not None:
        return run.ending
    if run.halted is not None:
        return "failed"
    if not live:
        return "stopped"
    return "paused" if run.paused else "waiting" if run.needs_person else "running"


def summarize_task(ledger: Ledger, row: TaskFacts, folder: str) -> TaskSummary:
    run, task = ledger.overview, row.task
    job = run.jobs[row.author] if row.author else None
    worker = run.workers.get(row.author or "")
    workspace = worker and worker.workspace.current
    local = ledger.header.environment.backend == "local"
    current = worker if row.job == row.author else run.workers.get(row.job or "")
    findings = row.evidence and row.evidence.findings
    return TaskSummary(
        task.id,
        row.status,
        row.reason,
        list(task.after),
        job.attempts if job else 0,
        None if job is None or job.host is None else job.host or "local",
        workspace and (workspace.path if local else workspace.id),
        worker and worker.agent.handle,
        worker and worker.workspace.branch,
        row.commit,
        _claimed(row.claim if row.commit or worker is None else worker.work.claim),
        _verified(row, worker and worker.work, folder),
        (job and job.agent) or task.agent,
        workspace and workspace.path,
        current.activity if current and row.status in ("running", "blocked") else None,
        findings and layout.stored(folder, findings.digest or ""),
        [Review(each.reviewer, each.commit, each.approved, each.summary) for each in row.reviews],
        row.started_wall_ms,
        row.ended_wall_ms,
        list(row.warnings),
        row.held and row.commit is None,
        row.evidence.start if row.commit and row.evidence else (worker and worker.workspace.start) or None,
        *usage_of(run, row),
        task.budget,
        list(row.evidence.items or ()) if task.lists_items and row.commit and row.evidence else None,
        list(task.items_from),
        task.item,
        row.failed_ms,
    )


def summarize_repairs(ledger: Ledger, folder: str) -> list[RepairSummary]:
    return [summarize_repair(ledger, repair, folder) for repair in ledger.overview.repairs.values()]


def summarize_repair(ledger: Ledger, repair: RepairFacts, folder: str) -> RepairSummary:
    job, spec, worker = repair.job, repair.spec, ledger.overview.workers.get(repair.job.id)
    work = worker and worker.work
    return RepairSummary(
        job.id,
        "conflict" if spec.conflicts else "clash",
        repair.status,
        repair.failure,
        None if job.for_integration else job.task,
        [each.task for each in spec.involved],
        list(spec.conflicts),
        (job.agent or spec.task.agent) if spec.has_agent else None,
        job.attempts,
        worker and worker.workspace.branch,
        repair.commit,
        _claimed((repair.claim if repair.commit else None) or (work and work.claim)),
        Verified(list(work.files), _checks(work.checks, folder)) if work and work.commit else None,
        [Review(each.reviewer, each.commit, each.approved, each.summary) for each in repair.reviews],
    )


def _claimed(claim: Claim | None) -> Claimed | None:
    if claim is None or claim.report.kind != "done":
        return None
    report = claim.report
    return Claimed(report.summary, list(report.files), report.checks, report.handoff, claim.by_person)


def _verified(row: TaskFacts, work: WorkFacts | None, folder: str) -> Verified | None:
    if row.commit is not None and row.evidence is not None:
        return Verified(list(row.evidence.files), _checks(row.evidence.checks, folder))
    return Verified(list(work.files), _checks(work.checks, folder)) if work and work.commit else None


def _checks(results: tuple[CheckResult, ...], folder: str) -> list[CheckSummary]:
    return [
        CheckSummary(
            each.command, each.exit, each.flaky, each.timed_out, each.log and layout.stored(folder, each.log)
        )
        for each in results
    ]


def open_questions(ledger: Ledger) -> list[QuestionSummary]:
    return [summarize_question(asked) for asked in ledger.overview.questions.values()]


def summarize_question(asked: QuestionFacts) -> QuestionSummary:
    question = asked.question
    return QuestionSummary(
        asked.id,
        question.kind,
        asked.tasks,
        question.text,
        question.evidence,
        question.remedy,
        question.approvable,
        question.deniable,
        asked.asked_wall_ms,
    )


def _integration(ledger: Ledger, folder: str) -> Integration | None:
    integration = ledger.overview.integration
    if integration is None:
        return None
    head, evidence = integration.head, integration.evidence
    return Integration(
        head and head.branch,
        head and head.commit,
        list(integration.landed),
        dict(integration.left_out),
        _checks(evidence.checks, folder) if evidence else [],
        ledger.overview.editors,
        integration.host or "local",
        integration.onto,
        *usage_of(ledger.overview, None),
    )
