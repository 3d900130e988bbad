"""The runs that `clean --all` takes."""

import time
from typing import NamedTuple

from ...errors import SegueError
from ...store.folder import RunFolder
from ...store.runs import find_run, runs_here
from ...store.trace_file import TraceReader


class Selection(NamedTuple):
    finished: list[RunFolder]
    passed_over: dict[str, str]
    """By run: why. Those that are only too recent are not named."""


def finished_runs(older_than_ms: int | None) -> Selection:
    """A run's age counts from its last step."""
    found, now_ms = Selection([], {}), time.time_ns() // 1_000_000
    for listed in runs_here():
        name = listed.folder.path.name
        try:
            folder = find_run(str(listed.folder.trace))
            ledger = TraceReader(folder.trace).fold()
        except SegueError as error:
            found.passed_over[name] = error.problem
            continue
        if folder.is_live or (ledger.overview.ending is None and ledger.overview.halted is None):
            found.passed_over[name] = "It has not finished."
        elif not older_than_ms or now_ms - ledger.at >= older_than_ms:
            found.finished.append(folder)
    return found
