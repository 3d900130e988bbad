"""The entry point. It imports the rest late, so that even the earliest Ctrl-C shows no traceback."""

import os
import sys

from .exits import INTERRUPTED


def main() -> None:
    try:
        from .app import dispatch

        dispatch()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
