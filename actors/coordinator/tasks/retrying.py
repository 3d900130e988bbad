"""Takes a failed task up again."""

from ...policy import retry
from ...protocol import coordinator_events as e
from ...protocol.values import Note
from ..context import Coordinator
from ..rows import JobRow, TaskRow
from . import lifecycle


def revive(c: Coordinator, row: TaskRow, text: str = "") -> None:
    """Gives the task its attempts again."""
    s = c.s
    _clear_failure(c, row)
    job = s.jobs[row.job] if row.job else None
    if job is None or (job.host is None and job.spec is None):
        lifecycle.make_ready(c, row)
        return
    job, note = _next_turn(c, row, job)
    task = s.task_of(job)
    c.emit(e.JobTried(job.id, job.attempts + 1, job.attempts + task.attempts, task.agent))
    c.queue(job, again=True, note=retry.from_person(text) if text else note, revived=True)


def revive_to_verify(c: Coordinator, row: TaskRow) -> None:
    _clear_failure(c, row)
    job = lifecycle.author_of(c, row)
    c.emit(e.JobTried(job.id, job.attempts + 1, job.attempts + 1, job.agent))
    c.queue(job, again=True, revived=True)


def _clear_failure(c: Coordinator, row: TaskRow) -> None:
    c.emit(e.TaskRevived(row.task.id))
    lifecycle.touch_with_dependents(c, row)


def _next_turn(c: Coordinator, row: TaskRow, job: JobRow) -> tuple[JobRow, Note | None]:
    """After a failed review the work is verified again, and a new review follows today's plan."""
    if job.role == "review":
        last = row.reviews[-1] if row.reviews else None
        refused = last and not last.approved and row.evidence and last.commit == row.evidence.commit
        return lifecycle.author_of(c, row), lifecycle.review_note(last) if last and refused else None
    if job.host is None or (job.role == "repair" and c.s.task_of(job).agent != row.task.agent):
        return lifecycle.author_of(c, row), None  # It meets the conflict again, and gets a new repair.
    if job.fault is None or job.fault.kind in ("setup", "broken"):
        return job, None
    return job, retry.feedback(job.fault)
