"""A few facts about each run, including those whose trace is damaged."""

import os
from collections import Counter
from functools import cache
from typing import Literal

import msgspec

from ...engine.summary import RunState, state_of
from ...errors import SegueError
from ...store.runs import ListedRun, all_folders, all_runs, runs_here
from ...store.trace_file import TraceReader
from ..clean.holdings import Holdings, count_branches, holdings


class RunEntry(msgspec.Struct, frozen=True):
    run: str
    state: RunState | Literal["damaged"]
    trace: str
    started_ms: int | None = None
    repository: str | None = None
    plan: str | None = None
    backend: str | None = None
    tasks: int | None = None
    completed: int | None = None
    failed: int | None = None
    questions: int | None = None
    problem: str | None = None
    warnings: int | None = None
    holds: Holdings | None = None


def list_runs(everywhere: bool) -> list[RunEntry]:
    """Newest first. A run whose first line is damaged names no repository, so it shows only `everywhere`."""
    listed = all_runs() if everywhere else runs_here()
    branches = cache(count_branches)
    entries = [_entry(run, branches(run.environment.repository)) for run in listed]
    known = {run.folder.trace for run in listed}
    for trace in sorted(folder.trace for folder in all_folders()) if everywhere else ():
        if trace not in known and os.path.exists(trace):
            problem = "Its first line cannot be read."
            entries.append(RunEntry(trace.parent.name, "damaged", str(trace), problem=problem))
    return entries


def _entry(run: ListedRun, branches: Counter[str]) -> RunEntry:
    folder, environment = run.folder, run.environment
    facts = (
        str(folder.trace),
        run.started_ms,
        environment.repository,
        environment.plan_path,
        environment.backend,
    )
    live = folder.is_live
    try:
        ledger = TraceReader(folder.trace).fold()
    except SegueError as error:
        return RunEntry(folder.path.name, "damaged", *facts, problem=error.problem)
    overview = ledger.overview
    counts = (
        len(overview.tasks),
        overview.statuses["completed"],
        overview.statuses["failed"],
        len(overview.questions),
    )
    problem = overview.halted and overview.halted.problem
    return RunEntry(
        folder.path.name,
        state_of(ledger, live),
        *facts,
        *counts,
        problem,
        len(overview.warnings),
        holdings(ledger, branches),
    )
