"""Starts an actor when a message is to come for it, and stops it when its job has ended.

An actor starts from a copy of the state that the stored steps give. That serves for a new run, a resumed
one, and a Worker whose job is taken up again.
"""

from collections.abc import Callable
from typing import NamedTuple

import pykka

from ..engine.ledger import Ledger
from ..engine.system import Behaviours, Delivery
from ..protocol.step import Step
from .actors import Actor, class_of
from .journal import Journal

Tell = Callable[[Delivery], None]


class _Running(NamedTuple):
    ref: pykka.ActorRef[Actor]
    expected: list[str | None]
    """The causes of the messages that it has been told or will be, and whose steps are not stored yet."""

    def tell(self, delivery: Delivery) -> None:
        try:  # noqa: SIM105
            self.ref.tell(delivery)
        except pykka.ActorDeadError:
            pass  # Its failure is on its way to the journal.


class Supervisor:
    """For the driver's thread."""

    def __init__(self, ledger: Ledger, journal: Journal) -> None:
        self._ledger = ledger
        self._journal = journal
        self._behaviours = Behaviours(ledger.header.environment)
        self._running: dict[str, _Running] = {}

    @property
    def has_news_from_outside(self) -> bool:
        """A command or a `Start` is on its way. The ledger knows of every other message."""
        return any(None in running.expected for running in self._running.values())

    def tell(self, delivery: Delivery) -> None:
        self.expect(delivery.actor, delivery.cause)(delivery)

    def expect(self, actor: str, cause: str | None) -> Tell:
        """Keeps the actor running for one message, which any thread may tell later."""
        if (running := self._running.get(actor)) is None:
            ref = class_of(actor).start(self._ledger.copy_of_state(actor), self._behaviours, self._journal)
            running = self._running[actor] = _Running(ref, [])
        running.expected.append(cause)
        return running.tell

    def note_folded(self, step: Step) -> None:
        ledger, (ref, expected) = self._ledger, self._running[step.actor]
        expected.remove(step.cause)
        for cause in expected:
            # An alarm that is no longer owed has been replaced, and its actor passes over it.
            if cause is None or ledger.is_owed(cause):
                return
        if ledger.has_ended(step.actor):
            del self._running[step.actor]
            ref.stop(block=False)

    def stop_all(self) -> None:
        refs = [running.ref for running in self._running.values()]
        for stopped in [ref.stop(block=False) for ref in refs]:
            stopped.get()
