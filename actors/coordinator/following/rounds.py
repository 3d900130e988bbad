"""Does the rounds of work that the Forge asks for, and offers it the checked commit when nothing is left.

A round's merges and follow-up tasks go one at a time, so that each starts from the one before. The run does
not end while the Forge is following.
"""

from ...errors import SegueError
from ...protocol import commands, messages
from ...protocol import coordinator_events as events
from ...protocol.forge import Request
from ...protocol.repository import InputFile
from ...protocol.values import FORGE, Source
from ..context import Coordinator
from ..hosts import availability
from ..integration import batches, catching_up
from ..run import reopening
from ..state import CoordinatorState
from ..tasks import follow_ups

_LOGS_FILE = "ci-failures.txt"


def begin(coordinator: Coordinator, consent: commands.Follow) -> None:
    """Given again while it holds, the consent changes nothing."""
    state = coordinator.state
    reopening.require_not_cancelling(state)
    if state.integration is None or state.integration.head is None:
        raise SegueError("Nothing has landed on the integration branch.", "`segue integrate` lands the work.")
    if state.run.is_following:
        return
    reopening.reopen(coordinator)
    coordinator.emit(events.FollowingBegun())
    coordinator.decision.send(FORGE, messages.BeginFollowing(consent, state.integration.branch))
    availability.discover(coordinator)


def cancel(coordinator: Coordinator) -> None:
    if coordinator.state.run.is_following:
        coordinator.decision.send(FORGE, messages.StopFollowing())


def advance(coordinator: Coordinator) -> bool:
    """True when it has begun some work."""
    state, following = coordinator.state, coordinator.state.run.following
    if following is None or following.ending is not None or state.run.cancelled:
        return False
    integration = state.begun_integration
    head = integration.head if _is_at_rest(state) else None
    if head is not None and following.to_do:
        _take_up(coordinator, following.to_do[0])
        coordinator.emit(events.RoundAdvanced())
        return True
    if (commit := head and head.commit) != following.offered:
        place = head and state.hosts.ready[integration.host].repository
        coordinator.emit(events.CommitOffered(commit))
        coordinator.decision.send(FORGE, messages.Offer(commit, place, following.rounds))
    return False


def _is_at_rest(state: CoordinatorState) -> bool:
    return state.tally.is_settled and batches.is_idle(state)


def _take_up(coordinator: Coordinator, item: Source | Request) -> None:
    if isinstance(item, Source):
        catching_up.request(coordinator, item, rewrite=False)
        return
    files = (InputFile(_LOGS_FILE, item.logs),) if item.logs else ()
    follow_ups.append(
        coordinator, None, follow_ups.Request(item.objective, item.comments, files, allow_empty=True)
    )
