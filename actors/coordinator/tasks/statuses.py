"""A task's status and reason follow from its row and its current job, and are set once a step."""

from ...protocol import coordinator_events as events
from ...protocol.values import Status
from ..context import Coordinator
from ..repairs import sharing
from ..spending.scopes import is_capped
from ..state import CoordinatorState
from .state import NEXT_STATUS, Completed, Failed, TaskRow

_REASON_CHARS_MAX = 500
_CAPPED = "Stopped by the budget."
_HELD = "Held by a person."
_REPAIR_IN_REVIEW = "The repair of its dependencies' conflict is in review."
_AWAITS_REPAIR = "Its dependencies conflict, and a repair is under way."
_DOING = {"review": "In review.", "repair": "Repairing a conflict between its dependencies."}


def refresh(coordinator: Coordinator) -> None:
    state = coordinator.state
    causes: dict[str, str | None] = {}
    for id in coordinator.stale_statuses:
        if (row := state.tasks.get(id)) is None:
            continue
        status, reason = _status(state, row, causes)
        reason = reason and reason[:_REASON_CHARS_MAX]
        if (status, reason) != (row.status, row.reason):
            assert status == row.status or status in NEXT_STATUS[row.status], (id, row.status, status)
            coordinator.emit(events.TaskMoved(id, status, reason))
    coordinator.stale_statuses.clear()


def _status(
    state: CoordinatorState, row: TaskRow, causes: dict[str, str | None]
) -> tuple[Status, str | None]:
    if isinstance(row.outcome, Completed):
        return "completed", None
    if isinstance(row.outcome, Failed):
        return "failed", row.outcome.reason
    if row.node.unmet or row.current_job is None:
        cause = _failed_ancestor(state, row, causes)
        if cause is not None:  # Not blocked, even when held: no release could let the run end.
            return "pending", f"{_HELD} " * row.held + f"Waits for {cause}, which has failed."
        if row.held:
            return "blocked", _HELD
        awaits_handover = not row.node.unmet and state.follow_up_of(row) is not None
        return ("ready" if awaits_handover else "pending"), None
    job = state.jobs[row.current_job]
    if row.held:
        return "blocked", _HELD
    if job.question is not None:
        return "blocked", state.questions.open[job.question].question.text
    if job.phase == "queued" and (job.has_begun or not job.is_author) and is_capped(state, job):
        return "blocked", _CAPPED
    if job.limited:
        return "blocked", f"Waits for the usage limit of {job.agent} to reset."
    if job.phase == "parked":
        return "blocked", None
    doing = _REPAIR_IN_REVIEW if job.role == "review" and job.repair else _DOING.get(job.role)
    if job.phase == "active" and job.has_agent:
        away = state.hosts.down.get(job.host or "")
        return "running", f"Its host is away: {away.reason}" if away else doing
    return "ready", _AWAITS_REPAIR if job.phase == "ended" and sharing.is_waiting(state, job) else doing


def _failed_ancestor(state: CoordinatorState, row: TaskRow, causes: dict[str, str | None]) -> str | None:
    """Without recursion, since a chain can be thousands of tasks long."""
    stack = [row.task.id]
    while stack:
        top = state.tasks[stack[-1]]
        open_parents = [parent for parent in top.task.after if state.tasks[parent].commit is None]
        if top.failure is not None:
            causes[stack.pop()] = top.task.id
        elif unknown := [parent for parent in open_parents if parent not in causes]:
            stack += unknown
        else:
            causes[stack.pop()] = next(filter(None, map(causes.get, open_parents)), None)
    return causes[row.task.id]
