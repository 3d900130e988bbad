"""A task's life, from the Coordinator's side.

A task is worked on by jobs, one at a time. Its author is queued once its dependencies are completed. If
their commits conflict, a repair job goes first. When the author's work is verified, a review job or a
person may be asked for approval, and a refusal sends the author back to work. The task is completed at the
commit that was verified and approved, or fails when a job has no attempt left.
"""

from typing import assert_never

from msgspec.structs import replace

from ...plan.model import HUMAN
from ...policy import retry
from ...policy.verdicts import approves
from ...protocol import coordinator_events as events
from ...protocol import messages
from ...protocol.layout import author_job
from ...protocol.repository import Involved, Merged
from ...protocol.values import Claim, Evidence, Fault, Handover, Note, Source
from .. import job_specs, review_briefs
from ..context import Coordinator
from ..jobs.state import JobRow
from ..repairs import involvement, sharing, specs
from ..state import CoordinatorState
from . import handover, repeated_failures
from .state import CANCELLED, TaskRow


def make_ready(coordinator: Coordinator, row: TaskRow) -> None:
    coordinator.stale_statuses[row.task.id] = None
    if row.node.unmet or row.outcome is not None or row.task.items_from:
        return
    if handover.is_awaited(coordinator, row):
        return
    if row.author is None:
        role = "planning" if row.task.planning else "work"
        added = coordinator.state.follow_up_of(row)
        id = added.job if added else author_job(row.task.id)
        coordinator.emit(events.JobMade(id, row.task.id, role))
    job = author_of(coordinator, row)
    if not job.has_begun and job.phase == "ended":
        coordinator.queue(job)


def handed_over(coordinator: Coordinator, job: JobRow, left: Handover) -> None:
    tasks = coordinator.state.tasks
    coordinator.emit(events.HandoverReceived(job.id, left))
    for child in tasks[job.task].node.children:
        if child in coordinator.state.follow_ups.added:
            make_ready(coordinator, tasks[child])


def author_of(coordinator: Coordinator, row: TaskRow) -> JobRow:
    assert row.author is not None
    return coordinator.state.jobs[row.author]


def verified(coordinator: Coordinator, job: JobRow, evidence: Evidence, claim: Claim | None) -> None:
    state = coordinator.state
    row = state.tasks[job.task]
    match job.role:
        case "work" | "planning":
            coordinator.emit(events.TaskVerified(job.task, evidence, claim))
            _seek_review(coordinator, row)
        case "review":
            assert claim is not None
            findings = evidence.findings and evidence.findings.digest
            reviewed(coordinator, row, job.agent, approves(claim.report), claim.report.summary, findings)
            coordinator.close_agent(job)
        case "repair" | "merge":
            raise AssertionError(f"The job {job.id} is no task's own work, nor its review.")
        case _:
            assert_never(job.role)


def repaired(coordinator: Coordinator, row: TaskRow, result: Source) -> None:
    coordinator.emit(events.TaskRebased(row.task.id, result))
    coordinator.queue(author_of(coordinator, row), again=True)


def _seek_review(coordinator: Coordinator, row: TaskRow) -> None:
    state = coordinator.state
    evidence, job = row.evidence, author_of(coordinator, row)
    assert evidence is not None and job.host is not None
    if row.task.review is None:
        complete(coordinator, row)
    elif row.task.review == HUMAN:
        work = job_specs.submission(row)
        coordinator.ask(review_briefs.question(work, "the change", state.environment.folder), job)
    else:
        coordinator.start_job(job_specs.review(state, row, job.host), row.task.id)


def is_in_review(state: CoordinatorState, row: TaskRow) -> bool:
    if row.current_job is None or row.outcome is not None:
        return False
    job = state.jobs[row.current_job]
    return job.repair is None and (
        job.role == "review" or (job.phase == "ended" and job.question is not None)
    )


def recall_from_review(coordinator: Coordinator, row: TaskRow) -> None:
    """Takes a task back from its review, for its work to be verified again."""
    assert row.current_job is not None
    stop(coordinator, coordinator.state.jobs[row.current_job])
    coordinator.leave_question(author_of(coordinator, row))
    coordinator.queue(author_of(coordinator, row), again=True)


def reviewed(
    coordinator: Coordinator,
    row: TaskRow,
    reviewer: str,
    approved: bool,
    summary: str,
    findings: str | None = None,
) -> None:
    assert row.evidence is not None
    coordinator.emit(
        events.TaskReviewed(row.task.id, reviewer, row.evidence.commit, approved, summary, findings)
    )
    if approved:
        complete(coordinator, row)
    elif reviewer != HUMAN and row.reviews_since_retry >= row.task.review_rounds:
        reason = f"Not approved after {row.reviews_since_retry} rounds of review: {summary}"
        fail(coordinator, row, reason, "review")
    else:
        job = author_of(coordinator, row)
        if (agent := retry.agent_for(row.task, job.agent)) != job.agent:
            coordinator.emit(events.JobTried(job.id, job.attempts, job.attempts_max, agent))
        coordinator.queue(job, again=True, note=review_note(row.reviews[-1]))


def review_note(review: events.TaskReviewed) -> Note:
    note = retry.from_person(review.summary or "No reason was given.", "The reviewer asks for changes:")
    return replace(note, findings=review.findings)


def complete(coordinator: Coordinator, row: TaskRow) -> None:
    state, job = coordinator.state, author_of(coordinator, row)
    assert row.evidence is not None
    commit = row.evidence.commit
    outputs = (
        job_specs.sources_of(state, row.task)
        if row.task.read_only
        else (job_specs.published(state, job.id, commit),)
    )
    for warning in row.evidence.warnings:
        coordinator.add_warning(warning, row.task.id)
    coordinator.emit(events.TaskCompleted(row.task.id, commit, coordinator.decision.wall_ms, outputs))
    coordinator.stale_statuses[row.task.id] = None
    if state.plan.close_terminals:
        coordinator.close_agent(job)
    for child in row.node.children:
        if not state.tasks[child].node.unmet:
            make_ready(coordinator, state.tasks[child])


def try_again(coordinator: Coordinator, job: JobRow, fault: Fault) -> bool:
    """Queues the job's next attempt, if it has one."""
    coordinator.emit(events.JobFaulted(job.id, fault))
    agent = retry.next_agent(coordinator.state.task_of(job), job.agent, job.attempts, job.attempts_max, fault)
    if agent is not None:
        note = retry.feedback(fault, job.attempts_max - job.attempts)
        coordinator.emit(events.JobTried(job.id, job.attempts + 1, job.attempts_max, agent))
        coordinator.queue(job, again=True, note=note)
    return agent is not None


def rejected(coordinator: Coordinator, job: JobRow, fault: Fault) -> None:
    """For a job that has no attempt left."""
    row = coordinator.state.tasks[job.task]
    match job.role:
        case "work" | "planning":
            fail(coordinator, row, fault.reason, fault.signature)
        case "review":
            fail(coordinator, row, f"The review could not be done. {fault.reason}", fault.signature)
            coordinator.close_agent(job)
        case "repair" if job.spec is not None and not job.has_agent:
            merged = Merged(job.spec.base.commit, job.spec.conflicts)
            _repair(coordinator, row, merged, job.spec.involved, has_agent=True)
        case "repair":
            reason = f"Its dependencies conflict, and the repair failed. {fault.reason}"
            fail(coordinator, row, reason, fault.signature)
        case "merge":
            raise AssertionError(f"The merge job {job.id} belongs to no task.")
        case _:
            assert_never(job.role)


def conflicted(coordinator: Coordinator, job: JobRow, merged: Merged) -> None:
    state = coordinator.state
    generated = all(job_specs.is_generated(state.plan, path) for path in merged.conflicts)
    involved = involvement.in_conflict(state, merged, involvement.merged_for(state, job.task))
    if not sharing.waits(coordinator, job, merged, involved):
        _repair(coordinator, state.tasks[job.task], merged, involved, has_agent=not generated)


def _repair(
    coordinator: Coordinator, row: TaskRow, merged: Merged, involved: tuple[Involved, ...], has_agent: bool
) -> None:
    job = author_of(coordinator, row)
    assert job.host is not None
    id = f"{job.id}.repair{row.helpers_made + 1}"
    spec = specs.for_conflict(coordinator.state, id, row.task, merged, involved, job.host, has_agent)
    coordinator.start_job(spec, row.task.id)


def fail(coordinator: Coordinator, row: TaskRow, reason: str, signature: str = "") -> None:
    coordinator.emit(events.TaskFailed(row.task.id, reason, coordinator.decision.wall_ms, signature))
    touch_with_dependents(coordinator, row)
    if signature:
        repeated_failures.pause_if_repeated(coordinator, signature)


def touch_with_dependents(coordinator: Coordinator, row: TaskRow) -> None:
    rows, seen = [row], {row.task.id}
    for each in rows:
        coordinator.stale_statuses[each.task.id] = None
        for child in each.node.children:
            if child not in seen:
                seen.add(child)
                rows.append(coordinator.state.tasks[child])


def cancel(coordinator: Coordinator, row: TaskRow, reason: str = CANCELLED) -> None:
    if row.current_job is not None:
        stop(coordinator, coordinator.state.jobs[row.current_job])
    if row.author is not None and (author := author_of(coordinator, row)).has_begun:
        coordinator.leave_question(author)
        coordinator.tell(author, messages.TakeClaim(None))
    fail(coordinator, row, reason)


def stop(coordinator: Coordinator, job: JobRow) -> None:
    """A job that has begun keeps a slot until its agent is known to have gone."""
    repair = coordinator.state.repairs.get(job.repair or "")
    if job.repair and repair and repair.commit is None and repair.failure is None:
        coordinator.emit(events.RepairFailed(job.repair, CANCELLED))
    if job.phase in ("ended", "stopping"):
        coordinator.leave_question(job)  # Its work may wait for a person's review.
        return
    if not job.has_begun or (job.phase == "queued" and job.restart is not None):
        if job.restart is not None and job.restart.note is not None and job.fault is None:
            coordinator.tell(job, messages.Tell(job.restart.note))  # A reviewer's words are kept for a retry.
        coordinator.end_job(job)
    else:
        coordinator.end_job(job, "stopping")
        coordinator.tell(job, messages.Stop())
