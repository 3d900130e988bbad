"""A task's status and reason follow from its row and its current job, and are set once a step."""

from ...protocol import coordinator_events as e
from ...protocol.values import Status
from ..context import Coordinator
from ..rows import NEXT_STATUS, TaskRow
from ..state import CoordinatorState

_REASON_CHARS_MAX = 500
_HELD = "Held by a person."
_DOING = {"review": "In review.", "repair": "Repairing a conflict between its dependencies."}


def refresh(c: Coordinator) -> None:
    s = c.s
    causes: dict[str, str | None] = {}
    for id in c.touched:
        if (row := s.tasks.get(id)) is None:
            continue
        status, reason = _status(s, row, causes)
        reason = reason and reason[:_REASON_CHARS_MAX]
        if (status, reason) != (row.status, row.reason):
            assert status == row.status or status in NEXT_STATUS[row.status], (id, row.status, status)
            c.emit(e.TaskMoved(id, status, reason))
    c.touched.clear()


def _status(s: CoordinatorState, row: TaskRow, causes: dict[str, str | None]) -> tuple[Status, str | None]:
    if row.commit is not None:
        return "completed", None
    if row.failure is not None:
        return "failed", row.failure
    if row.unmet or row.job is None:
        cause = _failed_ancestor(s, row, causes)
        if cause is not None:  # Not blocked, even when held: no release could let the run end.
            return "pending", f"{_HELD} " * row.held + f"Waits for {cause}, which has failed."
        return ("blocked", _HELD) if row.held else ("pending", None)
    job = s.jobs[row.job]
    if row.held:
        return "blocked", _HELD
    if job.question is not None:
        return "blocked", s.questions[job.question].question.text
    if job.limited:
        return "blocked", f"Waits for the usage limit of {job.agent} to reset."
    if job.phase == "parked":
        return "blocked", None
    if job.phase == "active" and job.manned:
        away = s.down.get(job.host or "")
        return "running", f"Its host is away: {away.reason}" if away else _DOING.get(job.role)
    return "ready", _DOING.get(job.role)


def _failed_ancestor(s: CoordinatorState, row: TaskRow, causes: dict[str, str | None]) -> str | None:
    """Without recursion, since a chain can be thousands of tasks long."""
    stack = [row.task.id]
    while stack:
        top = s.tasks[stack[-1]]
        open_parents = [parent for parent in top.task.after if s.tasks[parent].commit is None]
        if top.failure is not None:
            causes[stack.pop()] = top.task.id
        elif unknown := [parent for parent in open_parents if parent not in causes]:
            stack += unknown
        else:
            causes[stack.pop()] = next(filter(None, map(causes.get, open_parents)), None)
    return causes[row.task.id]
