"""`segue watch`."""

import os
import sys

from ...actors.errors import SegueError
from ...actors.store.runs import find_trace
from ..options import RunArgument


def watch(run: RunArgument = None) -> None:
    """Follow a live run and answer its questions, or scrub through any trace, on the full screen."""
    trace = find_trace(run)
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise SegueError(
            "`segue watch` needs a terminal.",
            "Use `segue status` for the table, `segue wait` to wait for the end, `segue inbox` for the "
            "questions, or `segue replay` for the story.",
        )
    from ..views.watch.app import watch_run

    watch_run(trace)
