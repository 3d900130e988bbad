"""One step of one actor. The live, the simulated and the replaying driver all come through `Behaviours`.

Live actors each keep their own state. `System` is for the drivers that have one thread: it keeps every
actor's state in a ledger.
"""

from typing import Any

import msgspec

from ..backends.choice import backend_for
from ..protocol.decision import Decision
from ..protocol.effects import Exec, Operate
from ..protocol.messages import Alarm, Message, Outcome, Start
from ..protocol.sessions import Output
from ..protocol.step import Step
from ..protocol.values import COORDINATOR, RunEnvironment
from .ledger import Ledger
from .table import ACTORS

UNKNOWN_OUTCOME = Output(-9, stderr="segue stopped while this call was under way.")


class Delivery(msgspec.Struct, frozen=True, gc=False):
    actor: str
    message: Message
    cause: str | None = None


class Behaviours:
    """Holds nothing that changes, so threads can share it."""

    def __init__(self, environment: RunEnvironment) -> None:
        backend = backend_for(environment)
        self._kinds = {key: (kind, kind.behaviour(environment, backend)) for key, kind in ACTORS.items()}

    def step(self, state: Any, delivery: Delivery, seq: int, now_ms: int, wall_ms: int) -> tuple[Any, Step]:
        """Gives the actor's state with the step. It is the same object, unless the message begins it anew."""
        actor, message, cause = delivery.actor, delivery.message, delivery.cause
        kind, behaviour = self._kinds[actor.partition(":")[0]]
        if type(message) in kind.begun_by:
            state = kind.new_state(message)
        decision = Decision(kind.appliers, state, now_ms, wall_ms)
        behaviour(state, decision, message)
        events, sends, effects = tuple(decision.events), tuple(decision.sends), tuple(decision.effects)
        return state, Step(seq, now_ms, wall_ms, actor, cause, message, events, sends, effects)


class System:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._behaviours = Behaviours(ledger.header.environment)

    def step(self, delivery: Delivery, now_ms: int, wall_ms: int) -> Step | None:
        """None for an alarm whose timer has been replaced: that is no step."""
        ledger = self.ledger
        if delivery.cause is not None and not ledger.is_owed(delivery.cause):
            assert isinstance(delivery.message, Alarm), delivery
            return None
        before = ledger.state_of(delivery.actor)
        state, step = self._behaviours.step(before, delivery, ledger.seq + 1, max(now_ms, ledger.t), wall_ms)
        if state is not before:
            ledger.set_state(delivery.actor, state)
        ledger.account(step)
        return step


def resumption(ledger: Ledger) -> tuple[list[Delivery], dict[str, Exec | Operate]]:
    """What a new process delivers first, in this order, and the calls that it makes again.

    A call that is not safe to repeat gets an unknown outcome instead, which its actor then probes.
    Timers need nothing: the run's clock stood still, so none is overdue.
    """
    deliveries = [Delivery(send.to, send.message, id) for id, send in ledger.sends.items()]
    repeats: dict[str, Exec | Operate] = {}
    for id, owed in ledger.calls.items():
        actor, call = owed.actor, owed.call
        if ledger.awaits(actor, call.ticket) and (isinstance(call, Operate) or call.repeatable):
            repeats[id] = call
        else:
            deliveries.append(Delivery(actor, Outcome(call.ticket, UNKNOWN_OUTCOME), id))
    starting = ledger.actors_at_work() if ledger.seq else (COORDINATOR,)
    return [*deliveries, *(Delivery(actor, Start()) for actor in starting)], repeats
