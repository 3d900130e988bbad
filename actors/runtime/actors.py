"""The live actors. Each keeps its own state, and runs its pure behaviour on its own thread."""

from queue import SimpleQueue
from types import TracebackType
from typing import Any

import pykka

from ..engine.system import Behaviours, Delivery
from ..engine.table import kind_of
from ..protocol.effects import Timer
from ..protocol.messages import Alarm
from .journal import Journal


class Actor(pykka.ThreadingActor):
    """What it decides goes to the journal. The driver tells its messages and makes its calls from there."""

    use_daemon_thread = True

    def __init__(self, state: object, behaviours: Behaviours, journal: Journal) -> None:
        super().__init__()
        # Pykka's own queue is written in Python, and costs as much as a step. Nothing has been told yet.
        self.actor_inbox = self.actor_ref.actor_inbox = SimpleQueue[Any]()
        self._state = state
        self._behaviours = behaviours
        self._journal = journal
        self._timers: dict[str, str] = {}
        """The id of the latest of each key. An older one may ring before the driver has heard of it."""

    def on_receive(self, message: Delivery) -> None:
        content, cause = message.message, message.cause
        if isinstance(content, Alarm) and self._timers.get(content.key, cause) != cause:
            return
        self._state, step = self._behaviours.step(self._state, message, *self._journal.number())
        for index, effect in enumerate(step.effects):
            if isinstance(effect, Timer):
                self._timers[effect.key] = f"{step.seq}.e{index}"
        self._journal.hand_in(step)

    def on_failure(
        self,
        exception_type: type[BaseException] | None,
        exception_value: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """The same message would fail again, so the run stops, and can be resumed once the bug is mended."""
        assert exception_value is not None
        self._journal.fail(exception_value)


class Coordinator(Actor):
    """Decides which job runs where, what is completed, and what a person is asked."""


class HostManager(Actor):
    """Knows what the backend can do and which hosts answer, and polls each host for all its agents."""


class Worker(Actor):
    """Does one job: prepares a workspace, talks with an agent, and verifies its claim."""


class Forge(Actor):
    """Watches the pull request, says what work it calls for, and pushes the checked result."""


def class_of(actor: str) -> type[Actor]:
    """Pykka names threads and finds actors by class. A kind with no class here runs as a plain `Actor`."""
    title = kind_of(actor).title
    return next((each for each in Actor.__subclasses__() if each.__name__ == title), Actor)
