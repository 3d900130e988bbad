"""A follow-up may mend what kept a task out of the integration. So the two are tried together, once."""

from ...protocol import coordinator_events as events
from ..context import Coordinator


def retry_followed_up(coordinator: Coordinator) -> None:
    """Only between batches. What was left out for building on the task is tried again too."""
    state = coordinator.state
    integration, follow_ups = state.begun_integration, state.follow_ups
    for id in follow_ups.added:
        if id in follow_ups.landings_retried or id not in integration.waiting:
            continue
        reached = integration.left_out.keys() & state.followed_up_by(state.tasks[id])
        for task in state.tally.completed:
            if not reached.isdisjoint(state.tasks[task].task.after):
                reached.add(task)
        if tasks := tuple(task for task in integration.left_out if task in reached):
            coordinator.emit(events.LandingRetried(id, tasks))
