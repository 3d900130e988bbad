"""A repair's way from its verdict to its use.

Every reviewer of a task involved must approve the verified commit: the agents first, one at a time, then a
person. A person is also asked when the repair erases work, or when a reviewer cannot be launched on its host.
A refusal sends the repairer back, for as many rounds as the tasks allow. Only an accepted repair is built on.
"""

from ...plan.model import HUMAN
from ...policy.verdicts import approves
from ...protocol import coordinator_events as events
from ...protocol.values import ERASED, Claim, Evidence, Fault
from ...text import first_few
from .. import job_specs, review_briefs
from ..context import Coordinator
from ..integration import batches
from ..jobs.state import JobRow
from ..state import CoordinatorState
from ..tasks import lifecycle
from . import specs


def verified(coordinator: Coordinator, job: JobRow, evidence: Evidence, claim: Claim | None) -> None:
    """`job` is the repair, or a review of it."""
    if job.role == "repair":
        coordinator.emit(events.RepairVerified(job.id, evidence, claim))
        _seek_approval(coordinator, job, job)
        return
    assert claim is not None
    findings = evidence.findings and evidence.findings.digest
    reviewed(coordinator, job, job.agent, approves(claim.report), claim.report.summary, findings)
    coordinator.close_agent(job)


def reviewed(
    coordinator: Coordinator,
    latest: JobRow,
    reviewer: str,
    approved: bool,
    summary: str,
    findings: str | None = None,
) -> None:
    state = coordinator.state
    job = _repair_job(state, latest)
    repair = state.repairs[job.id]
    assert repair.verified is not None and job.spec is not None
    review = events.TaskReviewed(
        job.task, reviewer, repair.verified.evidence.commit, approved, summary, findings
    )
    coordinator.emit(events.RepairReviewed(job.id, review))
    rounds = max(state.tasks[work.task].task.review_rounds for work in job.spec.involved)
    if approved:
        _seek_approval(coordinator, job, latest)
    elif repair.refusals_since_retry < rounds:
        coordinator.queue(job, again=True, note=lifecycle.review_note(review))
    else:
        reason = f"Not approved after {repair.refusals_since_retry} rounds of review: {summary}"
        _fail(coordinator, job, Fault("answer", reason, signature="review"))


def rejected(coordinator: Coordinator, latest: JobRow, fault: Fault) -> None:
    """For a repair, or a review of one, that has no attempt left."""
    if latest.role == "review":
        coordinator.close_agent(latest)
        fault = Fault(fault.kind, f"The review could not be done. {fault.reason}", signature=fault.signature)
    _fail(coordinator, _repair_job(coordinator.state, latest), fault)


def _repair_job(state: CoordinatorState, job: JobRow) -> JobRow:
    assert job.repair is not None
    return state.jobs[job.repair]


def _fail(coordinator: Coordinator, job: JobRow, fault: Fault) -> None:
    coordinator.emit(events.RepairFailed(job.id, fault.reason))
    if job.for_integration:  # A task's repair goes on with `retry`.
        coordinator.close_agent(job)
    (batches.rejected if job.for_integration else lifecycle.rejected)(coordinator, job, fault)


def _seek_approval(coordinator: Coordinator, job: JobRow, latest: JobRow) -> None:
    """A question is put on the `latest` job, since the status of a task follows that one."""
    state, work = coordinator.state, specs.submission(coordinator.state, job)
    reviewer = next(iter(_awaited(state, job, work)), None)
    if reviewer is None:
        _accept(coordinator, job, work.evidence)
    elif reviewer == HUMAN:
        assert job.spec is not None
        tasks = [each.task for each in job.spec.involved]
        what = (
            f"the repair of a {'conflict' if job.spec.conflicts else 'clash'} between {first_few(tasks, 8)}"
        )
        coordinator.ask(review_briefs.question(work, what, state.environment.folder), latest)
    else:
        made = (
            state.begun_integration.jobs_made if job.for_integration else state.tasks[job.task].helpers_made
        )
        spec = specs.review(state, f"{job.id}.review{made + 1}", job, reviewer)
        coordinator.start_job(spec, job.task, job.for_integration)


def _awaited(state: CoordinatorState, job: JobRow, work: review_briefs.Submission) -> list[str]:
    assert job.spec is not None and job.host is not None
    if not job.has_agent:
        return []  # Only the plan's own commands have run.
    named = filter(None, (state.tasks[each.task].task.review for each in job.spec.involved))
    reviewers = [name if name in state.hosts.ready[job.host].agents else HUMAN for name in named]
    if any(warning.kind == ERASED for warning in work.evidence.warnings):
        reviewers.append(HUMAN)
    stands = {each.reviewer: each.approved for each in work.reviews if each.commit == work.evidence.commit}
    return sorted((name for name in reviewers if not stands.get(name)), key=lambda name: name == HUMAN)


def _accept(coordinator: Coordinator, job: JobRow, evidence: Evidence) -> None:
    for warning in evidence.warnings:
        coordinator.warn(warning, None if job.for_integration else job.task)
    result = job_specs.published(coordinator.state, job.id, evidence.commit)
    coordinator.close_agent(job)
    if job.for_integration:
        batches.repaired(coordinator, result)
    else:
        lifecycle.repaired(coordinator, coordinator.state.tasks[job.task], result)
