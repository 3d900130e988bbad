"""What actors ask a driver to do: one call or one timer each."""

from zlib import crc32

from ..record import Record
from .repository import Operation, Place
from .sessions import Output

OWN_PYTHON = "<segue's python>"
"""As the last argument of an `Exec`: segue's own interpreter, which may change at a `resume`."""


class Exec(Record, frozen=True, tag="exec"):
    """Runs a program for the Sessions port, and gives `Output`."""

    ticket: str
    """Comes back with the result, so that the actor knows what it answers."""
    argv: tuple[str, ...]
    timeout_ms: int
    repeatable: bool = True
    """After a crash a repeatable call is made again. Any other gets an unknown outcome, to be probed."""
    serial: bool = False
    """Serial calls never overlap."""
    stdin: str = ""
    stream: str | None = None
    """Calls of one stream have similar output, which the trace stores as differences."""
    unless: str | None = None
    """For a cheap local call: made again until the output's `fingerprint` is not this, or time is up."""
    only: tuple[str, ...] | None = None
    """Of a listing, the ids whose entries are kept. The driver drops the rest before anyone sees it."""
    meter: str | None = None
    """A job. After the call, the records of its agent's usage are read, and come with the output."""


class Operate(Record, frozen=True, tag="operate"):
    """Carries out an operation of the Repository port. Always repeatable."""

    ticket: str
    place: Place
    operation: Operation


class Timer(Record, frozen=True, tag="timer"):
    """Replaces the actor's timer of this key. `due_ms` is on the run's clock."""

    key: str
    due_ms: int


Effect = Exec | Operate | Timer


def fingerprint(output: Output) -> str:
    return f"{output.exit}.{crc32(output.stdout.encode()):08x}"
