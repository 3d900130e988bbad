"""The one thing that live actors share: it numbers their steps, and stores them in that order.

An actor takes a number and the time, decides on its own thread, and hands the step in. Actors decide side
by side, so steps can come in out of order, and one then waits here for those before it. A message is told
only once its step is stored, and an actor takes one message at a time. So the numbers agree with all that
any actor can observe, time never runs backwards, and one thread can replay the trace exactly.
"""

import contextlib
import threading
import time
from queue import Empty, SimpleQueue

from ..process.processes import Clock
from ..protocol.step import Step
from ..store.trace_file import TraceWriter
from ..trace.codec import Encoder


class Journal:
    """Any thread may `number`, `hand_in` and `fail`, which never wait for the disk."""

    def __init__(self, writer: TraceWriter, clock: Clock, last_seq: int) -> None:
        self._writer = writer
        self._clock = clock
        self._encoder = Encoder()
        self._numbering = threading.Lock()
        self._numbered = self._stored = last_seq
        self._handed_in = SimpleQueue[Step | BaseException]()
        self._early: dict[int, Step] = {}
        self.failure: BaseException | None = None
        """Set by `store`, which gives the steps that came in before it."""

    def number(self) -> tuple[int, int, int]:
        """The next step's `seq`, `t` and `at`. No later step is stored until this one is handed in."""
        with self._numbering:
            self._numbered += 1
            return self._numbered, self._clock.now_ms(), time.time_ns() // 1_000_000

    def hand_in(self, step: Step) -> None:
        self._handed_in.put(step)

    def fail(self, error: BaseException) -> None:
        self._handed_in.put(error)

    def store(self, timeout_s: float) -> list[Step]:
        """Waits for steps, and appends those whose turn it is."""
        with contextlib.suppress(Empty):
            news = self._handed_in.get(timeout=timeout_s)
            while isinstance(news, Step):
                self._early[news.seq] = news
                news = self._handed_in.get_nowait()
            self.failure = news
        steps: list[Step] = []
        while (step := self._early.pop(self._stored + 1, None)) is not None:
            self._stored += 1
            steps.append(step)
        if steps:
            self._writer.append([self._encoder.line(step) for step in steps])
        return steps

    def sync(self) -> None:
        self._writer.sync()
