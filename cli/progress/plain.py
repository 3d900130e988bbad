"""Shows a run's progress on stderr. The engine only leaves news here; another thread does the writing."""

import contextlib
import threading
import time
from collections import deque

from ...actors.engine.ledger import Ledger
from ...actors.protocol.step import Step
from ..output import notice
from .changes import Changes

REFRESH_S = 0.2
_LAST_WORDS_S = 10


class Progress:
    """One plain line for each change."""

    def __init__(self) -> None:
        self._changes = Changes()
        self._lines: deque[str] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="segue-progress", daemon=True)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_LAST_WORDS_S)

    def observe(self, step: Step, ledger: Ledger) -> None:
        for change in self._changes.of(step, ledger):
            if self._wants(change.notable):
                self.say(f"{time.strftime('%H:%M:%S', time.localtime(step.at / 1000))} {change.text}")

    def tick(self, ledger: Ledger) -> None:
        pass

    def say(self, line: str) -> None:
        self._lines.append(line)

    def _wants(self, notable: bool) -> bool:
        return True

    def _keep_writing(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(REFRESH_S)
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            with contextlib.suppress(OSError):  # The run goes on when nobody reads any more.
                self._write(lines, closing)

    def _write(self, lines: list[str], last: bool) -> None:
        if lines:
            notice("\n".join(lines))
