"""The entry point. It imports the rest late, so that even the earliest Ctrl-C shows no traceback."""

import gc
import os
import sys

from .exits import BAD_INPUT, INTERRUPTED

_ALLOCATIONS_PER_COLLECTION = 50_000
"""Imports and folds make many objects and few cycles. At the usual 700, collecting costs a tenth more."""


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        _open_closed_streams()
        from .app import dispatch

        dispatch()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        pass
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
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _drop_unwritable_output() -> None:
    """Or Python tries it again as it exits, complains, and changes the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
