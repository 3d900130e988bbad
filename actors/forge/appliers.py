"""How each event changes the Forge's state."""

from ..protocol import forge_events as events
from ..protocol.appliers import Appliers
from .state import ForgeState, Pace, Seen, Sight, Watch

MERGE_PREFIX = "merge:"

APPLIERS = Appliers[ForgeState]()
on = APPLIERS.on


@on(events.WatchBegun)
def watch_begun(state: ForgeState, event: events.WatchBegun) -> None:
    before = state.watch
    same = before is not None and before.consent.pull_request == event.consent.pull_request
    state.watch = Watch(
        event.consent, event.branch, before.pushed if before and same else event.consent.pushed
    )
    state.watch.pace.not_before_wall_ms = before.pace.not_before_wall_ms if before else 0


@on(events.WatchEnding)
def watch_ending(state: ForgeState, _: events.WatchEnding) -> None:
    state.current.is_ending = True


@on(events.WatchEnded)
def watch_ended(state: ForgeState, event: events.WatchEnded) -> None:
    state.current.ended, state.current.pace.waits = event, None


@on(events.OfferTaken)
def offer_taken(state: ForgeState, event: events.OfferTaken) -> None:
    watch = state.current
    watch.offered, watch.place, watch.sight = event.commit, event.place, None
    watch.pace.same_looks, watch.pace.waits = 0, None


@on(events.ForgeCalled)
def forge_called(state: ForgeState, event: events.ForgeCalled) -> None:
    state.current.call = event


@on(events.ForgeAnswered)
def forge_answered(state: ForgeState, _: events.ForgeAnswered) -> None:
    state.current.call = None


@on(events.ForgeFailed)
def forge_failed(state: ForgeState, event: events.ForgeFailed) -> None:
    pace = state.current.pace
    pace.failures, pace.refusals = pace.failures + 1, pace.refusals + event.refused
    pace.not_before_wall_ms = event.not_before_wall_ms


@on(events.PullRequestSeen)
def pull_request_seen(state: ForgeState, event: events.PullRequestSeen) -> None:
    watch, view = state.current, event.view
    watch.sight, seen = Sight(), watch.seen
    watch.pace.same_looks = 0 if view else watch.pace.same_looks + 1
    if view is None:
        return
    if seen is None or seen.view.head != view.head:
        earlier = frozenset(job.name for job in seen.view.jobs) if seen else frozenset[str]()
        watch.seen = Seen(view, event.at_ms, event.at_ms, earlier)
    else:
        seen.jobs_since_ms = seen.jobs_since_ms if seen.view.jobs == view.jobs else event.at_ms
        seen.view = view


@on(events.PermissionSeen)
def permission_seen(state: ForgeState, event: events.PermissionSeen) -> None:
    _sight(state).may_write[event.author] = event.may_write


@on(events.LogRead)
def log_read(state: ForgeState, event: events.LogRead) -> None:
    _sight(state).logs[event.job] = event.text


@on(events.BranchFetched)
def branch_fetched(state: ForgeState, event: events.BranchFetched) -> None:
    _sight(state).branches[event.branch] = event.fetched


@on(events.CommentsPassedOver)
def comments_passed_over(state: ForgeState, event: events.CommentsPassedOver) -> None:
    state.passed_over.update(event.ids)


@on(events.RoundBegun)
def round_begun(state: ForgeState, event: events.RoundBegun) -> None:
    watch = state.current
    watch.rounds, watch.offered, watch.sight, watch.pace = watch.rounds + 1, None, None, Pace()
    for signal in event.signals:
        (watch.merges if signal.startswith(MERGE_PREFIX) else state.answered).add(signal)


@on(events.CommitPushed)
def commit_pushed(state: ForgeState, event: events.CommitPushed) -> None:
    watch = state.current
    watch.pushed, watch.sight, watch.pace = event.commit, None, Pace()


@on(events.ForgeWaits)
def forge_waits(state: ForgeState, event: events.ForgeWaits) -> None:
    state.current.pace.waits = event


@on(events.ForgeRecovered)
def forge_recovered(state: ForgeState, _: events.ForgeRecovered) -> None:
    pace = state.current.pace
    pace.failures = pace.refusals = pace.not_before_wall_ms = 0


def _sight(state: ForgeState) -> Sight:
    assert state.current.sight is not None
    return state.current.sight
