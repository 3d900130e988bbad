"""Takes up a run that has ended or halted, because there is more to do."""

from ...errors import SegueError
from ...protocol import coordinator_events as events
from ..context import Coordinator
from ..hosts import availability
from ..state import CoordinatorState


def require_not_cancelling(state: CoordinatorState) -> None:
    if state.run.cancelled and state.run.ending is None:
        raise SegueError("The run is being cancelled.", "Try again once it has ended.")


def reopen(coordinator: Coordinator) -> None:
    state = coordinator.state
    halted = state.run.halted is not None
    if state.run.ending is not None or halted:
        coordinator.emit(events.RunReopened())
        if halted or state.hosts.down:  # The questions about those hosts were closed with the run.
            availability.discover(coordinator)
