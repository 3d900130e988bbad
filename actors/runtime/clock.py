"""Waking time: it stands still while the machine sleeps, the process is stopped or its VM is paused.

No system clock leaves out all three. So a thread reads the monotonic clock a few times a second, and a
long gap between two readings is time in which nothing here could run.
"""

import threading
import time
from collections.abc import Callable

BEAT_MS = 500
GAP_MS_MAX = 5_000


class AwakeClock:
    def __init__(self, start_ms: int = 0, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._read_at = monotonic()
        self._awake_ms = float(start_ms)
        self._guard = threading.Lock()
        self._closed = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="segue-clock", daemon=True)
        self._heart.start()

    def now_ms(self) -> int:
        with self._guard:
            now = self._monotonic()
            gap_ms = (now - self._read_at) * 1000
            self._read_at = now
            self._awake_ms += gap_ms if gap_ms <= GAP_MS_MAX else BEAT_MS
            return int(self._awake_ms)

    def close(self) -> None:
        self._closed.set()
        self._heart.join()

    def _beat(self) -> None:
        while not self._closed.wait(BEAT_MS / 1000):
            self.now_ms()
