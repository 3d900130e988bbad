"""The functions that `segue.actors` exports."""

import logging
from os import PathLike, fspath
from pathlib import Path

from .engine.summary import RunSummary
from .git.user_checkout import find_checkout
from .operations.planning.plan_file import load_plan
from .operations.report.offers import current_summary
from .operations.run import lifecycle
from .operations.run.steering import steer
from .plan.model import Plan
from .protocol.commands import Pause
from .store.folder import RunFolder
from .store.runs import find_run, find_trace, is_live
from .store.trace_file import TraceReader

_log = logging.getLogger("segue")


def run_plan(
    plan: Plan | str | PathLike[str], repository: str | PathLike[str] = ".", *, wait: bool = True
) -> RunSummary:
    """Starts a new run of a plan, or of a plan's file, and returns when it ends.

    Without `wait`, it also returns once only a person can move the run. A failed task is a result, and
    `SegueError` is for bad input or set-up.
    """
    directory, path = Path(repository).resolve(), None
    if not isinstance(plan, Plan):
        path = Path(plan).expanduser()
        plan = load_plan(path, find_checkout(directory).root)
    folder = lifecycle.create_run(plan, directory, path, _log.info)
    try:
        return _drive(folder, wait)
    except lifecycle.HaltedError:
        lifecycle.discard(folder)
        raise


def resume_run(run: str | PathLike[str], *, wait: bool = True) -> RunSummary:
    """Takes up a run, named by its id or its trace's path. A finished run only gives its result."""
    folder = find_run(fspath(run))
    if not folder.is_live and TraceReader(folder.trace).fold().overview.paused:
        steer(folder, Pause(paused=False))
    return _drive(folder, wait)


def read_trace(run: str | PathLike[str]) -> RunSummary:
    """Where a run stands, by its id or a trace's path. It changes nothing, and the run may be live."""
    trace = find_trace(fspath(run))
    live = is_live(trace)
    return current_summary(TraceReader(trace).fold(), trace, live)


def _drive(folder: RunFolder, wait: bool) -> RunSummary:
    return current_summary(lifecycle.drive(folder, wait, notify=_log.info), folder.trace, live=True)
