"""Reads a trace file, also while it grows, and appends to one."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..engine.ledger import Ledger
from ..process.syncing import sync_file
from ..protocol.step import Step
from ..protocol.values import Header
from ..protocol.worker_events import Reported
from ..trace.codec import Decoder, TraceError, decode_header

_BUFFER_BYTES = 1 << 18
_REPORTED = f'"type":"{Reported.__struct_config__.tag}"'.encode()
"""No text can hold this, since JSON escapes its quotes."""


def unfitting_step(path: Path, seq: int) -> TraceError:
    problem = f"{path}, line {seq + 1}: the step does not fit those before it."
    return TraceError(problem, "The file is left as it is. Restore it from a copy.")


class TraceReader:
    """Each call goes on from where the last one stopped. Use either `fold` or `steps`, not both."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open(0) as file:
            first = file.readline()
        self.header: Header = decode_header(first, str(path))
        self._header_bytes = len(first)
        self._decoder = Decoder(str(path))
        self._ledger: Ledger | None = None

    @property
    def whole_bytes(self) -> int:
        return self._header_bytes + self._decoder.whole_bytes

    @property
    def torn_bytes(self) -> int:
        """The length of a last line that has no newline."""
        return self._decoder.torn_bytes

    def fold(self) -> Ledger:
        ledger = self._ledger = self._ledger or Ledger(self.header)
        with self._open(self.whole_bytes) as file:
            try:
                for step in self._decoder.folded(file):
                    ledger.fold(step)
            except (AssertionError, LookupError, ValueError) as error:
                raise unfitting_step(self.path, self._decoder.seq) from error
        return ledger

    def steps(self) -> Iterator[Step]:
        with self._open(self.whole_bytes) as file:
            yield from self._decoder.steps(file)

    def _open(self, offset: int) -> BinaryIO:
        try:
            file = open(self.path, "rb", _BUFFER_BYTES)  # noqa: SIM115
        except OSError as error:
            problem = f"segue cannot read {self.path}: {error.strerror}."
            raise TraceError(problem, "`segue runs` lists the runs.") from None
        file.seek(offset)
        return file


class TraceWriter:
    """For the holder of the run's lock. What lies past `whole_bytes` is a torn line, and is dropped.

    An agent's report is written only after `sync_work`. Or it could outlive a power cut that empties the
    files that it speaks of, and those would be committed as the work.
    """

    def __init__(self, path: Path, whole_bytes: int, sync_work: Callable[[], None] | None = None) -> None:
        self._sync_work = sync_work
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        os.ftruncate(self._descriptor, whole_bytes)
        # A killed writer's last steps may not have been synced, and are about to be acted on.
        self.sync()

    def append(self, lines: list[bytes]) -> None:
        text = b"".join(lines)
        if self._sync_work is not None and _REPORTED in text:
            self._sync_work()
        rest = memoryview(text)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]

    def sync(self) -> None:
        sync_file(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)
