"""Passes a completed task's workspace and agent on to its follow-up.

Only the task's Worker knows them, so it is asked before the follow-up is queued. They go to the first
follow-up that begins. Any other, such as one that comes after a failed one, starts afresh.
"""

from ...protocol import coordinator_events as events
from ...protocol import messages
from ..context import Coordinator
from .state import TaskRow


def is_awaited(coordinator: Coordinator, row: TaskRow) -> bool:
    """Asks for it, the first time."""
    before, handovers = coordinator.state.predecessor_of(row), coordinator.state.follow_ups.handovers
    if before is None or handovers.get(before.id) is not None:
        return False
    if before.id not in handovers:
        coordinator.emit(events.HandoverAsked(before.id))
        coordinator.tell(before, messages.HandOver())
    return True
