"""Goes through a trace one step at a time, for those who want to see more than where it ends."""

from collections.abc import Iterator
from pathlib import Path

from ..engine.ledger import Ledger
from ..protocol.step import Step
from ..trace.codec import TraceError
from .trace_file import TraceReader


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
                problem = f"{self.reader.path}, line {step.seq + 1}: the step does not fit those before it."
                raise TraceError(problem, "The file is left as it is. Restore it from a copy.") from error
            yield step
