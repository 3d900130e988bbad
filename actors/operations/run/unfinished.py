"""Runs that have not ended: finds a plan's, and closes the agents that a cancellation left in one."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path

from ...engine.ledger import Ledger
from ...engine.overview import Overview
from ...errors import SegueError
from ...store.folder import RunFolder, RunIsLiveError
from ...store.runs import runs_here
from ...store.trace_file import TraceReader
from ..planning.plan_file import load_plan
from . import lifecycle

_CLOSING_PATIENCE_S = 60


def unfinished_run(plan_path: Path) -> RunFolder | None:
    """A live run of this plan, else its latest if that has not ended. Older ones were passed over."""
    folders = [run.folder for run in runs_here() if run.environment.plan_path == str(plan_path.resolve())]
    for folder in [each for each in folders if each.is_live] or folders[:1]:
        with contextlib.suppress(SegueError):  # A damaged run cannot be resumed.
            state = TraceReader(folder.trace).fold().overview
            if state.ending is None and state.halted is None:
                return folder
    return None


def untaken_edits(ledger: Ledger) -> Path | None:
    """The run's plan file, if it now says something else of work that is not finished."""
    run, environment = ledger.overview, ledger.header.environment
    if environment.plan_path is None:
        return None
    try:
        saved = load_plan(environment.plan_path, Path(environment.checkout or environment.repository))
    except SegueError:
        return None
    saved = run.with_found_tasks(saved)
    unfinished = {id: row.task for id, row in run.tasks.items() if row.commit is None}
    edited = any(unfinished.get(task.id, task) != task for task in saved.tasks)
    given = {task.id: task for task in saved.tasks}
    for id, added in run.follow_ups.items():
        if (task := unfinished.get(id)) and (model := given.get(added.first)):
            edited |= (model.files, model.protect, model.checks) != (task.files, task.protect, task.checks)
    return Path(environment.plan_path) if edited or (unfinished and saved.agents != run.plan.agents) else None


def has_agents_to_close(run: Overview) -> bool:
    return any(job.phase == "stopping" for job in run.live_jobs.values())


class _EnoughError(Exception):
    pass


def close_cancelled(folder: RunFolder, ledger: Ledger, notify: Callable[[str], None]) -> Ledger:
    """Drives the run until its cancelled agents are closed, unless that would set other work going."""
    run = ledger.overview
    if ledger.is_over or not (run.cancelled or (has_agents_to_close(run) and _all_else_waits(run))):
        return ledger
    due = time.monotonic() + _CLOSING_PATIENCE_S

    def tick(now: Ledger) -> None:
        state = now.overview
        closed = not (has_agents_to_close(state) or state.tasks_are_settled) and now.is_quiet
        if closed or time.monotonic() > due:
            raise _EnoughError

    with contextlib.suppress(_EnoughError, RunIsLiveError):
        lifecycle.drive(folder, wait=True, tick=tick, notify=notify)
    return TraceReader(folder.trace).fold()


def _all_else_waits(run: Overview) -> bool:
    if run.has_queued_jobs and not run.paused:
        return False
    if run.integration is not None and (run.integration.waiting or run.integration.job is not None):
        return False
    return all(
        job.phase == "stopping" or job.question or run.tasks[job.task].held for job in run.live_jobs.values()
    )
