"""The orders that a job has taken, and not yet carried out."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.messages import Settle
from ...protocol.values import Claim


class Orders(msgspec.Struct):
    heard: int = 0
    """The Coordinator counts them too, and so knows a verdict that has crossed an order on its way."""
    stop: bool = False
    held: bool = False
    claim: Claim | None = None
    """A person's word that the work is done."""
    answer: Settle | None = None
    preempted: e.SetAside | None = None


APPLIERS = Appliers[Orders]()
on = APPLIERS.on


@on(e.OrderHeard)
def heard(state: Orders, event: e.OrderHeard) -> None:
    state.heard += 1


@on(e.Ordered)
def ordered(state: Orders, event: e.Ordered) -> None:
    state.stop |= bool(event.stop)
    state.claim = event.claim or state.claim
    state.answer = event.settle or state.answer
    if event.held is not None:
        state.held = event.held


@on(e.Obeyed)
def obeyed(state: Orders, event: e.Obeyed) -> None:
    match event.order:
        case "stop":
            state.stop = False
        case "claim":
            state.claim = None
        case "settle":
            state.answer = None


@on(e.SetAside)
def preempted(state: Orders, event: e.SetAside) -> None:
    state.preempted = event


@on(e.ClaimDropped)
def claim_dropped(state: Orders, event: e.ClaimDropped) -> None:
    state.claim = None


@on(e.AgentGone)
def agent_gone(state: Orders, event: e.AgentGone) -> None:
    state.answer = None


@on(e.AttemptBegun)
def attempt_begun(state: Orders, event: e.AttemptBegun) -> None:
    state.stop = False


@on(e.Ended)
def ended(state: Orders, event: e.Ended) -> None:
    state.answer = state.preempted = None
