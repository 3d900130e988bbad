"""What a behaviour writes into while it handles one message."""

from typing import Any

from .appliers import Appliers
from .effects import Effect, Timer
from .messages import Message
from .step import Event, Send


class Decision:
    """An event is applied as it is emitted, so the rest of the step sees the state that a fold would."""

    __slots__ = ("_state", "_table", "effects", "events", "now_ms", "sends", "wall_ms")

    def __init__(self, appliers: Appliers[Any], state: object, now_ms: int, wall_ms: int) -> None:
        self._table = appliers.table
        self._state = state
        self.now_ms = now_ms
        self.wall_ms = wall_ms
        self.events: list[Event] = []
        self.sends: list[Send] = []
        self.effects: list[Effect] = []

    def emit(self, event: Event) -> None:
        self.events.append(event)
        self._table[type(event)](self._state, event)

    def send(self, to: str, message: Message) -> None:
        self.sends.append(Send(to, message))

    def alarm(self, key: str, delay_ms: int) -> None:
        self.effects.append(Timer(key, self.now_ms + max(delay_ms, 0)))
