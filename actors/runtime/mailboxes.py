"""A Pykka actor for each name that has mail or work ahead. A job that has ended hands its thread on."""

from collections import Counter
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import pykka

from ..engine.system import Delivery


class _Actor(pykka.ThreadingActor):
    use_daemon_thread = True

    def __init__(self, take: Callable[[Delivery], None]) -> None:
        super().__init__()
        self._take = take

    @staticmethod
    def _create_actor_inbox() -> SimpleQueue[Any]:
        return SimpleQueue()  # The default queue is written in Python, and costs as much as a step.

    def on_receive(self, message: Any) -> None:
        self._take(message)


Tell = Callable[[Delivery], None]


class Mailboxes:
    """Not thread-safe, but for the functions that `reserve` gives."""

    def __init__(self, take: Callable[[Delivery], None]) -> None:
        self._take = take
        self._by_name: dict[str, pykka.ActorRef[_Actor]] = {}
        self._spare: list[pykka.ActorRef[_Actor]] = []
        self._reserved: Counter[str] = Counter()

    def reserve(self, name: str) -> Tell:
        """For one message, which any thread may tell later."""
        if name not in self._by_name:
            self._by_name[name] = self._spare.pop() if self._spare else _Actor.start(self._take)
        self._reserved[name] += 1
        return self._by_name[name].tell

    def taken(self, name: str, ended: bool) -> None:
        self._reserved[name] -= 1
        if ended and not self._reserved[name]:
            del self._reserved[name]
            self._spare.append(self._by_name.pop(name))

    def stop(self) -> None:
        for stopped in [actor.stop(block=False) for actor in (*self._by_name.values(), *self._spare)]:
            stopped.get()
