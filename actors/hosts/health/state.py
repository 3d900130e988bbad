"""Whether a host answers, and what has been tried since it last did."""

import msgspec

from ...protocol import host_events as events
from ...protocol import messages


class Health(msgspec.Struct):
    phase: events.HostPhase = "new"
    resting: bool = False
    """The phase's call has failed, and a timer will start the next probe."""
    moves: int = 0
    """Numbers the tickets, so that the result of an earlier call is known to be late."""
    tries: int = 0
    wakes: int = 0
    wake_problem: str = ""
    down: messages.HostDown | None = None
    """What the Coordinator was last told."""
    down_since_ms: int = 0
    stranded: dict[str, None] = {}
    """The jobs that wait to hear that the host is back, in order."""

    @property
    def has_failed(self) -> bool:
        """The last probe failed, and no other is under way."""
        return self.phase == "unfit" or self.resting

    def forget_tries(self) -> None:
        self.tries, self.wakes, self.wake_problem = 0, 0, ""
