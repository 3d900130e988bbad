"""Takes one step of one actor. The live, the simulated and the replaying driver all come through here."""

from collections.abc import Iterator
from typing import NamedTuple

from ..backends.backend import Backend
from ..backends.choice import backend_for
from ..coordinator import behaviour as coordinator
from ..coordinator.appliers import APPLIERS as COORDINATOR_APPLIERS
from ..coordinator.context import Coordinator
from ..hosts import behaviour as hosts
from ..hosts.appliers import APPLIERS as HOSTS_APPLIERS
from ..hosts.context import HostManager
from ..protocol import messages as m
from ..protocol.decision import Decision
from ..protocol.effects import Exec, Operate
from ..protocol.sessions import Output
from ..protocol.step import Step
from ..protocol.values import COORDINATOR, HOSTS, WORKER_PREFIX
from ..protocol.worker_events import Assigned
from ..worker import behaviour as worker
from ..worker.state.appliers import APPLIERS as WORKER_APPLIERS
from ..worker.state.root import WorkerState
from .ledger import Ledger

UNKNOWN_OUTCOME = Output(-9, stderr="segue stopped while this call was under way.")


class Delivery(NamedTuple):
    actor: str
    message: m.Message
    cause: str | None = None


class System:
    def __init__(self, ledger: Ledger, backend: Backend | None = None) -> None:
        self.ledger = ledger
        self.backend = backend or backend_for(ledger.header.setting)

    def step(self, delivery: Delivery, now_ms: int, wall_ms: int) -> Step | None:
        """None for an alarm whose timer has been replaced: that is no step."""
        ledger, setting = self.ledger, self.ledger.header.setting
        actor, message, cause = delivery
        if cause is not None and not ledger.is_owed(cause):
            assert isinstance(message, m.Alarm), delivery
            return None
        now_ms = max(now_ms, ledger.t)
        if actor == COORDINATOR:
            d = Decision(COORDINATOR_APPLIERS, ledger.coordinator, now_ms, wall_ms)
            coordinator.handle(Coordinator(ledger.coordinator, d), message)
        elif actor == HOSTS:
            d = Decision(HOSTS_APPLIERS, ledger.hosts, now_ms, wall_ms)
            hosts.handle(HostManager(ledger.hosts, d, setting, self.backend), message)
        else:
            job = actor[len(WORKER_PREFIX) :]
            if isinstance(message, m.Begin):
                ledger.workers[job] = WorkerState.of(Assigned(message.job, message.seat))
            state = ledger.workers[job]
            d = Decision(WORKER_APPLIERS, state, now_ms, wall_ms)
            worker.handle(state, d, setting, self.backend, message)
        step = Step(
            ledger.seq + 1, now_ms, wall_ms, actor, cause, message, (*d.events,), (*d.sends,), (*d.effects,)
        )
        ledger.account(step)
        return step

    def resumption(self) -> tuple[list[Delivery], dict[str, Exec | Operate]]:
        """What a new process delivers first, in this order, and the calls that it makes again.

        A call that is not safe to repeat gets an unknown outcome instead, which its actor then probes.
        Timers need nothing: the run's clock stood still, so none is overdue.
        """
        ledger = self.ledger
        deliveries = [Delivery(send.to, send.message, id) for id, send in ledger.sends.items()]
        repeats: dict[str, Exec | Operate] = {}
        for id, (actor, call) in ledger.calls.items():
            if ledger.awaits(actor, call.ticket) and (isinstance(call, Operate) or call.repeatable):
                repeats[id] = call
            else:
                deliveries.append(Delivery(actor, m.Outcome(call.ticket, UNKNOWN_OUTCOME), id))
        return [*deliveries, *self._starts()], repeats

    def _starts(self) -> Iterator[Delivery]:
        yield Delivery(COORDINATOR, m.Start())
        if self.ledger.seq:
            yield Delivery(HOSTS, m.Start())
        for job, state in self.ledger.workers.items():
            if state.progress.phase != "ended":
                yield Delivery(WORKER_PREFIX + job, m.Start())
