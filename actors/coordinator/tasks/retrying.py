"""Takes a failed task up again."""

from ...policy import retry
from ...protocol import coordinator_events as events
from ...protocol.values import Note
from ..context import Coordinator
from ..jobs.state import JobRow
from . import lifecycle
from .state import TaskRow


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
    if job.role == "review":
        last = row.reviews[-1] if row.reviews else None
        refused = last and not last.approved and row.evidence and last.commit == row.evidence.commit
        return author, lifecycle.review_note(last) if last and refused else None
    if not job.has_begun or (job.role == "repair" and coordinator.state.task_of(job).agent != row.task.agent):
        return author, None  # It meets the conflict again, and gets a new repair.
    if job.fault is None or job.fault.kind in ("setup", "broken"):
        return job, None
    return job, retry.feedback(job.fault, coordinator.state.task_of(job).attempts)
