"""The Forge's behaviour. It and the Coordinator take turns.

The Coordinator offers the integration's checked commit whenever it has nothing left to do. The Forge looks at
the pull request, and then pushes that commit, asks for a round of work, waits, or ends. During a round it
only looks for a merge or a close.

At most one call is under way, and everything follows from a look made just before. So a call that a crash cut
off is never made again as it was: the Forge looks anew, and finds whether a push arrived.
"""

from typing import assert_never

from ..backends.forge import calls, replies
from ..protocol import forge_events as events
from ..protocol import messages
from ..protocol.failure import Failure
from ..protocol.forge import PullRequestView, RateLimited
from ..protocol.repository import Fetched
from ..protocol.sessions import Output
from . import deciding, troubles
from .context import Forge

_Received = (
    messages.Start
    | messages.BeginFollowing
    | messages.Offer
    | messages.StopFollowing
    | messages.Outcome
    | messages.Alarm
)

_LOG_TRIES_MAX = 3


def handle(forge: Forge, message: messages.Message) -> None:
    assert isinstance(message, _Received), message
    if isinstance(message, messages.BeginFollowing):
        forge.emit(events.WatchBegun(message.consent, message.branch))
    elif not forge.state.is_watching:
        return
    match message:
        case messages.Outcome(_, result):
            _answered(forge, result)
        case messages.Offer(commit, place, rounds):
            if rounds == forge.watch.rounds:  # Any other has crossed a round on its way.
                forge.emit(events.OfferTaken(commit, place))
                _look(forge)
        case messages.StopFollowing():
            forge.emit(events.WatchEnding())
            _look(forge)
        case messages.Start():
            forge.emit(events.ForgeWaits("a first look"))  # What it waited for may have happened.
            _look(forge)
        case messages.BeginFollowing() | messages.Alarm():
            _look(forge, is_due=isinstance(message, messages.Alarm))
        case _:
            assert_never(message)


def _look(forge: Forge, is_due: bool = False) -> None:
    watch = forge.watch
    if watch.call is not None:
        return
    if watch.is_ending:
        forge.end("cancelled")
    elif not is_due and watch.pace.not_before_wall_ms > forge.decision.wall_ms:
        troubles.wait_out_limit(forge)
    else:
        forge.look()


def _answered(forge: Forge, result: object) -> None:
    watch, call = forge.watch, forge.watch.call
    assert call is not None
    forge.emit(events.ForgeAnswered())
    learnt = _learnt(forge, call, result)
    if isinstance(learnt, events.CommitPushed | events.PullRequestSeen):
        forge.emit(learnt)
    if watch.is_ending:
        if isinstance(learnt, RateLimited):
            troubles.note_limit(forge, learnt)  # It holds for the next watch too.
        forge.end("cancelled")
    elif call.call == "log" and isinstance(result, Output) and replies.is_from_old_gh(result):
        forge.ask(
            "log", call.subject, calls.log(watch.consent.pull_request, int(call.subject), for_old_gh=True)
        )
    elif isinstance(learnt, Failure | RateLimited):
        troubles.failed(forge, call.call, learnt)
    elif watch.sight is None:  # After a push, or an offer that came meanwhile.
        forge.look()
    else:
        if not isinstance(learnt, events.PullRequestSeen):
            forge.emit(learnt)
        deciding.decide(forge)


def _learnt(forge: Forge, call: events.ForgeCalled, result: object) -> events.ForgeEvent | replies.Trouble:
    if isinstance(result, Failure):
        return result
    if isinstance(result, Fetched):
        return events.BranchFetched(call.subject, result)
    if not isinstance(result, Output):
        return events.CommitPushed(call.subject)
    match call.call:
        case "look":
            view, seen = replies.view(result), forge.watch.seen
            if not isinstance(view, PullRequestView):
                return view
            return events.PullRequestSeen(forge.decision.now_ms, None if seen and seen.view == view else view)
        case "permission":
            may_write = replies.may_write(result)
            return (
                events.PermissionSeen(call.subject, may_write) if isinstance(may_write, bool) else may_write
            )
        case "log":
            log = replies.log(result)
            if (
                isinstance(log, Failure)
                and log.kind != "auth"
                and forge.watch.pace.failures >= _LOG_TRIES_MAX - 1
            ):
                log = f"The log could not be read: {log.detail}"
            return events.LogRead(int(call.subject), log) if isinstance(log, str) else log
        case "fetch" | "push":
            return Failure("unknown", result.stderr)
        case _:
            assert_never(call.call)
