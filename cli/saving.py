"""Writes a file that a person has named. Only its owner can read it, as with the trace that it comes from."""

import os
from pathlib import Path

from ..actors.errors import SegueError
from ..actors.store.folder import write_private
from ..actors.store.trace_file import TraceReader
from ..actors.trace.format import looks_like_ours

_OPENING_BYTES = 8


def save(path: Path, content: bytes, over_simulated: bool = False) -> None:
    """Never over a trace, which is all that a run has. `over_simulated` lets a simulated one give way."""
    if _is_trace(path) and not (over_simulated and _is_simulated(path)):
        raise SegueError(f"{path} is a trace, and is left as it is.", "Name another file.")
    try:
        if path.is_file() and os.access(path, os.W_OK):
            path.chmod(0o600)
    except OSError as error:
        raise SegueError(f"segue cannot write {path}: {error.strerror}.", "Name another file.") from None
    write_private(path, content)


def _is_trace(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except OSError:
        return False
    return bool(opening) and looks_like_ours(opening)


def _is_simulated(trace: Path) -> bool:
    try:
        return TraceReader(trace).header.environment.simulated
    except SegueError:
        return False
