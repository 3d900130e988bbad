"""What the deterministic driver needs from whatever stands in for the outside world."""

from collections.abc import Callable
from typing import Protocol

from ...actors.protocol.effects import Exec, Operate
from ...actors.protocol.repository import Result
from ...actors.protocol.sessions import Output

REPEAT_FOR_MS = 10 * 60_000
"""How long a call with `unless` waits for other output."""


class Schedule(Protocol):
    """Virtual time as the world lives it: it goes on while segue is down or asleep."""

    @property
    def now_ms(self) -> int: ...

    @property
    def wall_ms(self) -> int:
        """Epoch time, which can jump."""
        ...

    def after(self, delay_ms: int, action: Callable[[], None]) -> None: ...


class Outside(Protocol):
    """Takes a call now and replies once, later, through the schedule. The driver enforces time-outs."""

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None: ...

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None: ...
