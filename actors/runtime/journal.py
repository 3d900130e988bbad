"""Durable before visible: a call is made only once its step is on the disk. One sync covers a batch."""

import threading
from collections.abc import Callable

from .trace_file import TraceWriter

Action = Callable[[], object]


class Journal:
    def __init__(self, writer: TraceWriter, on_failure: Callable[[BaseException], None]) -> None:
        self._writer = writer
        self._on_failure = on_failure
        self._lines: list[bytes] = []
        self._actions: list[Action] = []
        self._closing = False
        self._news = threading.Condition()
        self._thread = threading.Thread(target=self._write, name="segue-journal", daemon=True)
        self._thread.start()

    def append(self, line: bytes, once_durable: list[Action]) -> None:
        with self._news:
            self._lines.append(line)
            self._actions += once_durable
            self._news.notify()

    def close(self) -> None:
        with self._news:
            self._closing = True
            self._news.notify()
        self._thread.join()
        self._writer.close()

    def _write(self) -> None:
        try:
            closing = False
            while not closing:
                with self._news:
                    self._news.wait_for(lambda: self._lines or self._closing)
                    lines, actions, closing = self._lines, self._actions, self._closing
                    self._lines, self._actions = [], []
                self._writer.append(lines)
                if actions or closing:
                    self._writer.sync()
                for action in actions:
                    action()
        except (
            Exception
        ) as error:  # After a failed sync nothing is known of the file, so nothing more is done.
            self._on_failure(error)
