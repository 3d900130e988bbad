"""Goes through a trace one step at a time, for those who want to see more than where it ends."""

from collections.abc import Iterator
from pathlib import Path

from ..engine.ledger import Ledger
from ..protocol.step import Step
from .trace_file import TraceReader, unfitting_step


class Playback:
    def __init__(self, path: Path) -> None:
        self.reader = TraceReader(path)
        self.ledger = Ledger(self.reader.header)

    def steps(self) -> Iterator[Step]:
        """Each is folded into `ledger` before it is given. A later call goes on where this one stopped."""
        for step in self.reader.steps():
            try:
                self.ledger.fold(step)
            except (AssertionError, LookupError, ValueError) as error:
                raise unfitting_step(self.reader.path, step.seq) from error
            yield step
