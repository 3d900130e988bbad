"""Fails the tasks that wait for a shared workspace which a failed task will never leave."""

from ..context import Coordinator
from ..state import CoordinatorState
from . import lifecycle


def fail_tasks(coordinator: Coordinator) -> None:
    """A workspace that holds a failed editor's work is no place to start from."""
    state = coordinator.state
    if not state.shared_workspaces:
        return
    for lane, ranks in list(state.queue.lanes.items()):
        blockers = [_failed_occupant(state, host, lane.workspace) for host in lane.hosts]
        if all(blockers):
            work = f"the unverified work of {blockers[0]}, which has failed"
            reason = f"The workspace {lane.workspace} holds {work}."
            for rank in list(ranks):
                lifecycle.cancel(coordinator, state.tasks[state.jobs[rank.job].task], reason)


def _failed_occupant(state: CoordinatorState, host: str, workspace: str | None) -> str | None:
    shared = state.shared_workspaces.get((host, workspace or ""))
    row = state.tasks[state.jobs[shared.occupants[0]].task] if shared and shared.occupants else None
    return row.task.id if row is not None and row.failure is not None else None
