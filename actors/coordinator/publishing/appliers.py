"""How events change what is to be pushed."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.Publishing)
def publishing(state: CoordinatorState, event: events.Publishing) -> None:
    state.publishing.is_busy = event.state in ("pushing", "failed")
    state.publishing.failures = (
        0 if event.state == "done" else state.publishing.failures + (event.state == "failed")
    )
    if event.state == "done":
        state.publishing.unpublished.popleft()
