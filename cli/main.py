"""The entry point. It imports the rest late, so that even the earliest Ctrl-C shows no traceback."""

import gc
import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

from ..actors.process.garbage import seldom_collected
from .exits import BAD_INPUT, INTERRUPTED

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


@seldom_collected()
def main() -> None:
    try:
        _open_closed_streams()
        sys.stdout, sys.stderr = _patient(sys.stdout, "replace"), _patient(sys.stderr, "backslashreplace")
        from .app import dispatch

        dispatch()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (OSError, UnicodeEncodeError) as error:
        from ..actors.process.machine_errors import explained
        from .output import complain

        complain(explained(error))
        sys.exit(BAD_INPUT)
    finally:
        _drop_unwritable_output()
        gc.freeze()  # Or Python walks every object as it exits, to free what the system frees anyway.


def _open_closed_streams() -> None:
    """In this order each gets its own number, which a run's trace might otherwise be given."""
    for name, flags in (("stdin", os.O_RDONLY), ("stdout", os.O_WRONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            stream = open(os.open(os.devnull, flags), "w" if flags else "r", closefd=False)  # noqa: SIM115
            setattr(sys, name, stream)


class _Output(io.FileIO):
    """A reader that has left, such as `head`, changes neither what a command does nor its exit code."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def _patient(stream: TextIO, errors: str) -> TextIO:
    output = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(output, stream.encoding, errors, line_buffering=True)


def _drop_unwritable_output() -> None:
    """Or Python tries it again as it exits, complains, and changes the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
