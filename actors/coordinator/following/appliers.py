"""How events change the following of a pull request."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState
from .state import Following

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.FollowingBegun)
def following_begun(state: CoordinatorState, _: events.FollowingBegun) -> None:
    state.run.following = Following()


@on(events.RoundTaken)
def round_taken(state: CoordinatorState, event: events.RoundTaken) -> None:
    following = _following(state)
    following.rounds, following.offered = following.rounds + 1, None
    following.to_do += (*event.round.merges, *event.round.requests)


@on(events.RoundAdvanced)
def round_advanced(state: CoordinatorState, _: events.RoundAdvanced) -> None:
    del _following(state).to_do[0]


@on(events.CommitOffered)
def commit_offered(state: CoordinatorState, event: events.CommitOffered) -> None:
    _following(state).offered = event.commit


@on(events.FollowingEnded)
def following_ended(state: CoordinatorState, event: events.FollowingEnded) -> None:
    _following(state).ending = event.ending


def _following(state: CoordinatorState) -> Following:
    assert state.run.following is not None
    return state.run.following
