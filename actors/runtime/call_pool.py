"""Threads for the actors' calls. A call may block for minutes, so none waits for another's thread.

The actors bound how many there are. The standard executor would do, but its future for each call costs a
tenth of the engine's time, and a result comes back as a message anyway.
"""

import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue


class CallPool:
    """For one thread to use."""

    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        self._on_failure = on_failure
        self._calls = SimpleQueue[Callable[[], None] | None]()
        self._threads: list[threading.Thread] = []
        self._idle = deque[None]()
        """One entry for each thread that has no call to take."""

    def submit(self, call: Callable[[], None]) -> None:
        if self._idle:
            self._idle.pop()
        else:
            thread = threading.Thread(target=self._serve, name="segue-call", daemon=True)
            thread.start()
            self._threads.append(thread)
        self._calls.put(call)

    def close(self) -> None:
        """Waits for the calls that were submitted."""
        for _ in self._threads:
            self._calls.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while call := self._calls.get():
            try:
                call()
            except BaseException as error:
                self._on_failure(error)
            self._idle.append(None)
