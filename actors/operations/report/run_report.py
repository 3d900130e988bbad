"""All that a report says of a run: its summary, the evidence and the findings, with secrets masked."""

import contextlib
import re
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict

from ...engine.facts import TaskFacts
from ...engine.ledger import Ledger
from ...engine.summary import RunSummary, TaskSummary
from ...policy.masking import Secrets
from ...protocol.repository import Kept
from ...protocol.values import CheckResult
from ...runtime.known_secrets import run_secrets
from .offers import current_summary

Checking = Literal["passed", "failed", "unfinished", "unchecked"]

_DIGEST = re.compile(r"[0-9a-f]{64}")


class Findings(msgspec.Struct, frozen=True):
    text: str
    size_bytes: int
    whole: bool
    """False when the stored file is not at hand, and `text` is the beginning that the trace holds."""


class Proof(msgspec.Struct, frozen=True):
    """What segue saw of a task's latest work."""

    checking: Checking
    commit: str | None
    checks: list[CheckResult]


class TaskReport(TaskSummary, frozen=True, kw_only=True):
    objective: str
    acceptance: list[str]
    read_only: bool
    proof: Proof
    blockers: list[str]
    found: Findings | None
    review_findings: list[Findings | None]
    """One for each of `reviews`."""


class Landable(msgspec.Struct, frozen=True):
    task: str
    branch: str | None
    commit: str
    host: str | None
    landed: bool
    left_out: str | None


class RunReport(RunSummary, frozen=True, kw_only=True):
    tasks: list[TaskReport]  # pyright: ignore[reportIncompatibleVariableOverride]
    name: str
    started_ms: int
    order: list[Landable]
    """The completed tasks that changed files, each after its dependencies."""


def compile_report(ledger: Ledger, trace: Path, live: bool) -> RunReport:
    summary, run = current_summary(ledger, trace, live), ledger.overview
    stores = (trace.parent / "store", Path(run.environment.folder) / "store")
    tasks = {task.id: _task(ledger, task, stores) for task in summary.tasks}
    landed = set(run.integration.landed if run.integration else ())
    left_out = run.integration.left_out if run.integration else dict[str, str]()
    order = [
        Landable(task.id, task.branch, task.commit, task.host, task.id in landed, left_out.get(task.id))
        for task in map(tasks.__getitem__, run.completed)
        if task.commit and not task.read_only and task.verified and task.verified.files
    ]
    fields: dict[str, Any] = asdict(summary) | {"tasks": list(tasks.values())}
    run_report = RunReport(**fields, name=run.plan.name, started_ms=ledger.header.started_ms, order=order)
    # A plan and a person's words are traced as written, and may hold secrets.
    return secrets_of(ledger).mask_record(run_report)


def secrets_of(ledger: Ledger) -> Secrets:
    return run_secrets(ledger.header.environment, ledger.overview.plan)


def proof_of(ledger: Ledger, row: TaskFacts) -> Proof:
    worker = ledger.overview.workers.get(row.author or "")
    if row.commit is not None and row.evidence is not None:
        return Proof("passed" if row.evidence.checks else "unchecked", row.commit, list(row.evidence.checks))
    commit, checks = (worker.work.commit, list(worker.work.checks)) if worker else (None, [])
    if any(check.exit or check.timed_out for check in checks):
        return Proof("failed", commit, checks)
    if not row.task.checks:
        return Proof("unchecked", commit, checks)
    accepted = row.evidence is not None and row.evidence.commit == commit and checks
    return Proof("passed" if accepted else "unfinished", commit, checks)


def _task(ledger: Ledger, summary: TaskSummary, stores: tuple[Path, ...]) -> TaskReport:
    row = ledger.overview.tasks[summary.id]
    worker = ledger.overview.workers.get(row.author or "")
    kept = row.evidence.findings if row.commit and row.evidence else worker and worker.work.findings
    return TaskReport(
        **asdict(summary),
        objective=row.task.objective,
        acceptance=list(row.task.acceptance),
        read_only=row.task.read_only,
        proof=proof_of(ledger, row),
        blockers=_blockers(ledger, row),
        found=_findings(kept, stores),
        review_findings=[_findings(Kept(review.findings), stores) for review in row.reviews],
    )


def _blockers(ledger: Ledger, row: TaskFacts) -> list[str]:
    run = ledger.overview
    if row.commit is not None:
        left_out = run.integration and run.integration.left_out.get(row.task.id)
        return [f"Left out of the integration: {left_out}"] if left_out else []
    if row.status == "pending" and row.reason is None:
        unmet = [parent for parent in row.task.after if run.tasks[parent].commit is None]
        return [f"Waits for {', '.join(unmet)}."] if unmet else []
    job = run.jobs.get(row.job or "")
    if job is not None and job.question is not None:
        question = run.questions[job.question].question
        needs = question.evidence if question.kind == "blocked" else ""
        return [text for text in (question.text, needs, question.remedy) if text]
    reason = row.failure or row.reason
    away = job is not None and job.host in run.hosts_down
    return [reason] if reason and (away or row.status not in ("running", "ready")) else []


def _findings(kept: Kept | None, stores: tuple[Path, ...]) -> Findings | None:
    if kept is None or kept.digest is None:
        return None
    # A trace may come from anyone, so it can name only a file whose content it already knows.
    for store in stores if _DIGEST.fullmatch(kept.digest) else ():
        with contextlib.suppress(OSError, ValueError):
            path = store / kept.digest
            if path.is_file() and sha256(content := path.read_bytes()).hexdigest() == kept.digest:
                return Findings(content.decode(errors="replace"), len(content), whole=True)
    whole = kept.size_bytes > 0 and sha256(kept.text.encode()).hexdigest() == kept.digest
    return Findings(kept.text, kept.size_bytes, whole)
