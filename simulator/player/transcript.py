"""The transcript format: one `superset` call a line, in order of start.

An export also has the key `segue` on some lines. It holds what no call shows: the plan, the results of
git and of checks, and a person's commands. A reader that ignores the key sees an ordinary recording.
"""

import json
import math
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ...actors.errors import SegueError
from ...actors.plan.model import Plan
from ...actors.protocol.commands import Command
from ...actors.protocol.repository import Result
from ...actors.protocol.values import RunEnvironment
from ...actors.record import Record

_SHAPE = 'Each line is one call: {"at": SECONDS, "argv": [WORDS], "exit": 0, "stdout": "…", "stderr": "…"}.'
_SECONDS_MAX = 1e13


class Origin(Record, frozen=True):
    started_ms: int
    environment: RunEnvironment = msgspec.field(name="setting")
    plan: Plan


class Performed(Record, frozen=True):
    """An operation of the Repository port."""

    at_ms: int
    took_ms: int
    what: str
    """The same whenever the same thing is asked."""
    result: Result


class Commanded(Record, frozen=True):
    """A person's command, and how things stood when it was given."""

    at_ms: int
    command: Command
    status: str | None = None
    """Of the task that it names."""
    question: str | None = None
    """The kind of question that it answers."""
    ended: bool = False


class Aside(Record, frozen=True):
    """What happened from the start of this line's call to the start of the next."""

    origin: Origin | None = None
    operations: tuple[Performed, ...] = ()
    commands: tuple[Commanded, ...] = ()
    epochs: tuple[tuple[int, int], ...] = ()
    """From this moment on, the wall clock is this far ahead of the run's: segue was down, or asleep."""


class Line(msgspec.Struct, frozen=True):
    at: float
    argv: tuple[str, ...]
    exit: int
    stdout: str = ""
    stderr: str = ""
    took: float = 0.0
    segue: Aside | msgspec.UnsetType = msgspec.UNSET


def encode_transcript(lines: Iterable[Line]) -> bytes:
    """In ASCII, as recordings are, so that no reader takes a character for the end of a line."""
    return "".join(json.dumps(msgspec.to_builtins(line)) + "\n" for line in lines).encode()


def read_transcript(path: Path) -> dict[int, Line]:
    """By line number."""
    try:
        rows = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        fix = "`segue transcript RUN -o FILE` makes one."
        raise SegueError(f"segue cannot read the transcript {path}: {error.strerror}.", fix) from None
    if rows[0].startswith(b'{"crc":"'):
        fix = f"`segue replay {path}` tells its story, and `segue transcript {path}` exports its calls."
        raise SegueError(f"{path}, line 1: this is a trace, not a transcript.", fix)
    lines = {
        number: _line(row, f"{path}, line {number}") for number, row in enumerate(rows, 1) if row.strip()
    }
    if not lines:
        raise SegueError(f"The transcript {path} is empty.", _SHAPE)
    return lines


def _line(row: bytes, place: str) -> Line:
    try:
        # A screen can be cut inside a character, and msgspec refuses the half that is left.
        whole = json.dumps(json.loads(row.decode(errors="replace")), ensure_ascii=False)
        line = msgspec.json.decode(whole.encode(errors="replace"), type=Line)
    except json.JSONDecodeError as error:
        raise SegueError(f"{place}: this is not JSON ({error.msg}, column {error.colno}).", _SHAPE) from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise SegueError(f"{place}: this is not a recorded call ({error}).", _SHAPE) from None
    if not all(math.isfinite(seconds) and 0 <= seconds < _SECONDS_MAX for seconds in (line.at, line.took)):
        raise SegueError(f"{place}: `at` and `took` must be seconds, and not negative.", _SHAPE)
    return line
