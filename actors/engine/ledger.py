"""A run's whole state, as its steps leave it: the actors', and what is still owed between them.

Folding needs only this module and the events' appliers. It reads no policy, so an old trace opens after
the decisions have changed.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..coordinator.appliers import APPLIERS as COORDINATOR_APPLIERS
from ..coordinator.needs_person import needs_person
from ..coordinator.state import CoordinatorState
from ..hosts.appliers import APPLIERS as HOSTS_APPLIERS
from ..hosts.state import HostsState
from ..hosts.tickets import is_poll
from ..protocol.effects import Effect, Exec, Operate, Timer
from ..protocol.step import Event, Send
from ..protocol.values import COORDINATOR, HOSTS, WORKER_PREFIX, Header
from ..protocol.worker_events import Assigned
from ..worker.state.appliers import APPLIERS as WORKER_APPLIERS
from ..worker.state.root import WorkerState


class Consequences(Protocol):
    """What folding needs of a step."""

    @property
    def seq(self) -> int: ...
    @property
    def t(self) -> int: ...
    @property
    def at(self) -> int: ...
    @property
    def actor(self) -> str: ...
    @property
    def cause(self) -> str | None: ...
    @property
    def events(self) -> Sequence[Event]: ...
    @property
    def sends(self) -> Sequence[Send]: ...
    @property
    def effects(self) -> Sequence[Effect]: ...


class OpenCall(NamedTuple):
    actor: str
    call: Exec | Operate


class OpenTimer(NamedTuple):
    id: str
    due_ms: int


class Ledger:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.coordinator = CoordinatorState(header.setting, header.plan)
        self.hosts = HostsState()
        self.workers: dict[str, WorkerState] = {}
        """By job id."""
        self.seq = 0
        self.t = 0
        self.at = header.started_ms
        self.sends: dict[str, Send] = {}
        """Those that no step has consumed, oldest first."""
        self.calls: dict[str, OpenCall] = {}
        self.timers: dict[tuple[str, str], OpenTimer] = {}
        self._timer_keys: dict[str, tuple[str, str]] = {}

    def fold(self, step: Consequences) -> None:
        actor, events = step.actor, step.events
        if not events:
            pass
        elif actor == COORDINATOR:
            for event in events:
                COORDINATOR_APPLIERS.table[type(event)](self.coordinator, event)
        elif actor == HOSTS:
            for event in events:
                HOSTS_APPLIERS.table[type(event)](self.hosts, event)
        else:
            job = actor[len(WORKER_PREFIX) :]
            if type(events[0]) is Assigned:
                self.workers[job] = WorkerState.of(events[0])
            state, table = self.workers[job], WORKER_APPLIERS.table
            for event in events:
                table[type(event)](state, event)
        self.account(step)

    def account(self, step: Consequences) -> None:
        """Strikes off what the step consumed, and enters what it owes."""
        seq, actor, cause = step.seq, step.actor, step.cause
        self.seq, self.t, self.at = seq, step.t, step.at
        if cause is not None and self.calls.pop(cause, None) is None and self.sends.pop(cause, None) is None:
            self.timers.pop(self._timer_keys.pop(cause, ("", "")), None)
        for index, send in enumerate(step.sends):
            self.sends[f"{seq}.s{index}"] = send
        for index, effect in enumerate(step.effects):
            id = f"{seq}.e{index}"
            if type(effect) is not Timer:
                assert not isinstance(effect, Timer)
                self.calls[id] = OpenCall(actor, effect)
                continue
            key = (actor, effect.key)
            if old := self.timers.pop(key, None):
                del self._timer_keys[old.id]
            if effect.due_ms is not None:
                self.timers[key], self._timer_keys[id] = OpenTimer(id, effect.due_ms), key

    def is_owed(self, cause: str) -> bool:
        return cause in self.calls or cause in self.sends or cause in self._timer_keys

    def awaits(self, actor: str, ticket: str) -> bool:
        """False for a call that its actor has moved on from."""
        if actor == COORDINATOR:
            return True
        if actor == HOSTS:
            return self.hosts.awaits(ticket)
        worker = self.workers[actor[len(WORKER_PREFIX) :]]
        return ticket == worker.progress.ticket and not worker.progress.resting

    @property
    def is_quiet(self) -> bool:
        """Nothing is on its way, other than the polls that run for as long as there are agents."""
        return not self.sends and not any(
            not is_poll(call.ticket) and self.awaits(actor, call.ticket)
            for actor, call in self.calls.values()
        )

    @property
    def is_over(self) -> bool:
        state = self.coordinator
        return (state.run.ending is not None or state.run.halted is not None) and self.is_quiet

    @property
    def waits_for_person(self) -> bool:
        return needs_person(self.coordinator) and self.is_quiet
