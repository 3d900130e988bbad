"""Virtual time: one queue of actions, in the order of their moments and then of their making."""

from collections.abc import Callable
from heapq import heappop, heappush

EPOCH_MS = 1_767_258_000_000
"""Every simulation starts at 09:00 UTC on 1 January 2026."""

Action = Callable[[], None]


class Timeline:
    def __init__(self, epoch_ms: int = EPOCH_MS) -> None:
        self.now_ms = 0
        self.epoch_ms = epoch_ms
        """Changing it makes the wall clock jump."""
        self._queue: list[tuple[int, int, Action]] = []
        self._made = 0

    @property
    def wall_ms(self) -> int:
        return self.epoch_ms + self.now_ms

    def after(self, delay_ms: int, action: Action) -> None:
        self._made += 1
        heappush(self._queue, (self.now_ms + delay_ms, self._made, action))

    def at(self, due_ms: int, action: Action) -> None:
        """Now, if that moment has passed."""
        self._made += 1
        heappush(self._queue, (due_ms if due_ms > self.now_ms else self.now_ms, self._made, action))

    def run(self, until: Callable[[], bool], limit_ms: int) -> bool:
        """True once `until` holds. False when nothing is left to happen, or `limit_ms` is reached."""
        queue = self._queue
        while not until():
            if not queue:
                return False
            if queue[0][0] > limit_ms:
                self.now_ms = max(self.now_ms, limit_ms)
                return False
            self.now_ms, _, action = heappop(queue)
            action()
        return True
