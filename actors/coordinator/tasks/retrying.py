"""Takes a failed task up again."""

from ...policy import retry
from ...protocol import coordinator_events as events
from ...protocol.values import Note
from ..context import Coordinator
from ..jobs.state import JobRow
from . import lifecycle
from .state import TaskRow, VerifiedWork


def retry_task(coordinator: Coordinator, row: TaskRow, text: str = "") -> None:
    """Gives the task a fresh set of attempts. `text` is for its agent."""
    state = coordinator.state
    _clear_failure(coordinator, row)
    job = state.jobs[row.current_job] if row.current_job else None
    if job is None or (job.is_author and not job.has_begun):
        lifecycle.make_ready(coordinator, row)
        return
    job, note = _next_turn(coordinator, row, job)
    task = state.task_of(job)
    coordinator.emit(events.JobTried(job.id, job.attempts + 1, job.attempts + task.attempts, task.agent))
    coordinator.queue(job, again=True, note=retry.from_person(text) if text else note, by_person=True)


def retry_verification(coordinator: Coordinator, row: TaskRow) -> None:
    _clear_failure(coordinator, row)
    job = lifecycle.author_of(coordinator, row)
    coordinator.emit(events.JobTried(job.id, job.attempts + 1, job.attempts + 1, job.agent))
    coordinator.queue(job, again=True, by_person=True)


def _clear_failure(coordinator: Coordinator, row: TaskRow) -> None:
    coordinator.emit(events.TaskRetried(row.task.id))
    lifecycle.touch_with_dependents(coordinator, row)


def _next_turn(coordinator: Coordinator, row: TaskRow, job: JobRow) -> tuple[JobRow, Note | None]:
    """After a failed review the work is verified again, and a new review follows today's plan."""
    author = lifecycle.author_of(coordinator, row)
    state = coordinator.state
    if job.repair is not None:
        job, repair = state.jobs[job.repair], state.repairs[job.repair]
        if not job.has_begun or state.task_of(job).agent != row.task.agent:
            return author, None  # It meets the conflict again, and gets a new repair.
        if note := _refusal(repair.reviews, repair.verified):
            return job, note
    elif job.role == "review":
        return author, _refusal(row.reviews, row.verified)
    if job.fault is None or job.fault.kind in ("setup", "broken"):
        return job, None
    return job, retry.feedback(job.fault, coordinator.state.task_of(job).attempts)


def _refusal(reviews: tuple[events.TaskReviewed, ...], work: VerifiedWork | None) -> Note | None:
    """What the last review asked of the latest work."""
    if reviews and work and not reviews[-1].approved and reviews[-1].commit == work.evidence.commit:
        return lifecycle.review_note(reviews[-1])
    return None
