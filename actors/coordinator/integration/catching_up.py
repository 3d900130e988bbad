"""Brings the integration onto a commit that it lacks, such as a base branch that has moved.

It is a batch with no tasks and that commit as its source, so it is merged, repaired and checked like any
other. It goes after the tasks that wait. If it fails, the branch stays where it was.
"""

from ...protocol import coordinator_events as events
from ...protocol.values import Source
from ..context import Coordinator
from . import branch


def request(coordinator: Coordinator, source: Source, rewrite: bool = False) -> None:
    """With `rewrite`, a linear branch is made again on top of the commit. Otherwise it only moves forward."""
    coordinator.emit(events.CatchUpRequested(source, rewrite))


def give_up(coordinator: Coordinator, reason: str) -> None:
    catch_up = coordinator.state.begun_integration.current_batch.catch_up
    assert catch_up is not None
    coordinator.emit(events.CatchUpFailed(reason))
    onto = f"{catch_up.source.branch or 'the commit'} at {catch_up.source.commit[:10]}"
    branch.warn(
        coordinator, "not-caught-up", f"could not be brought onto {onto}, and stays as it was. {reason}"
    )
