"""A run as its steps leave it: each actor's state, and the messages, calls and timers that are still owed.

Folding needs only this module and the events' appliers. It runs no behaviour, so an old trace opens after
the decisions have changed.
"""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import msgspec

from ..coordinator.state import CoordinatorState
from ..hosts.state import HostsState
from ..hosts.tickets import is_poll
from ..protocol.effects import Exec, Operate, Timer
from ..protocol.step import Send, Step
from ..protocol.values import COORDINATOR, FORGE, HOSTS, WORKER, Header
from ..trace.format import FoldedStep
from ..worker.state.root import WorkerState
from .overview import Overview
from .table import ACTORS, kind_of


class OpenCall(msgspec.Struct, frozen=True, gc=False):
    actor: str
    call: Exec | Operate


class OpenTimer(msgspec.Struct, frozen=True, gc=False):
    id: str
    due_ms: int


class Ledger:
    def __init__(self, header: Header) -> None:
        self.header = header
        self._states: dict[str, dict[str, Any]] = {
            key: {"": kind.new_state(header)} if Header in kind.begun_by else {}
            for key, kind in ACTORS.items()
        }
        """By the two parts of an actor's name."""
        self.coordinator: CoordinatorState = self.state_of(COORDINATOR)
        self.hosts: HostsState = self.state_of(HOSTS)
        self.workers: dict[str, WorkerState] = self._states[WORKER]
        """By job id. These three are for the engine and the simulator. All others read `overview`."""
        self.overview = Overview(self.coordinator, self.hosts, self.workers, self.state_of(FORGE))
        self.seq = 0
        self.t = 0
        self.at = header.started_ms
        self.sends: dict[str, Send] = {}
        """Those that no step has consumed, oldest first."""
        self.calls: dict[str, OpenCall] = {}
        self.timers: dict[tuple[str, str], OpenTimer] = {}
        self._timer_keys: dict[str, tuple[str, str]] = {}

    def state_of(self, actor: str) -> Any:
        """None for an actor that has not begun."""
        key, _, id = actor.partition(":")
        return self._states[key].get(id)

    def copy_of_state(self, actor: str) -> Any:
        state = self.state_of(actor)
        if state is not None and not self.seq:
            return kind_of(actor).new_state(self.header)  # A tenth of the time that copying takes.
        return deepcopy(state)

    def set_state(self, actor: str, state: object) -> None:
        key, _, id = actor.partition(":")
        self._states[key][id] = state

    def fold(self, step: Step | FoldedStep) -> None:
        if events := step.events:
            key, _, id = step.actor.partition(":")
            kind, states = ACTORS[key], self._states[key]
            if type(events[0]) in kind.begun_by:
                states[id] = kind.new_state(events[0])
            state, table = states[id], kind.appliers.table
            for event in events:
                table[type(event)](state, event)
        self.account(step)

    def account(self, step: Step | FoldedStep) -> None:
        """Strikes off what the step consumed, and enters what it owes."""
        seq, actor, cause = step.seq, step.actor, step.cause
        self.seq, self.t, self.at = seq, step.t, step.at
        self.overview.note_step()
        if cause is not None and self.calls.pop(cause, None) is None and self.sends.pop(cause, None) is None:
            self.timers.pop(self._timer_keys.pop(cause, ("", "")), None)
        for index, send in enumerate(step.sends):
            self.sends[f"{seq}.s{index}"] = send
        for index, effect in enumerate(step.effects):
            id = f"{seq}.e{index}"
            if not isinstance(effect, Timer):
                self.calls[id] = OpenCall(actor, effect)
                continue
            key = (actor, effect.key)
            if old := self.timers.pop(key, None):
                del self._timer_keys[old.id]
            self.timers[key], self._timer_keys[id] = OpenTimer(id, effect.due_ms), key

    def is_owed(self, cause: str) -> bool:
        return cause in self.calls or cause in self.sends or cause in self._timer_keys

    def awaits(self, actor: str, ticket: str) -> bool:
        return kind_of(actor).awaits(self.state_of(actor), ticket)

    def has_ended(self, actor: str) -> bool:
        return kind_of(actor).has_ended(self.state_of(actor))

    def actors_at_work(self) -> Iterator[str]:
        for key, states in self._states.items():
            ids = (id for id, state in states.items() if not ACTORS[key].has_ended(state))
            yield from (f"{key}:{id}" if id else key for id in ids)

    @property
    def is_quiet(self) -> bool:
        """Nothing is on its way, other than the polls that run for as long as there are agents."""
        if self.sends:
            return False
        for owed in reversed(self.calls.values()):  # The newest is seldom a poll.
            if not is_poll(owed.call.ticket) and self.awaits(owed.actor, owed.call.ticket):
                return False
        return True

    @property
    def is_over(self) -> bool:
        run = self.overview
        return (run.ending is not None or run.halted is not None) and self.is_quiet

    @property
    def waits_for_person(self) -> bool:
        return self.overview.needs_person and self.is_quiet
