"""What the shell offers for a task or a run. An error here must only mean no offer.

Every command imports this, so it imports the runtime late.
"""

import contextlib

import typer

from ..actors.errors import SegueError


def task_ids(context: typer.Context, incomplete: str) -> list[str]:
    from ..actors.store.runs import find_trace
    from ..actors.store.trace_file import TraceReader

    with contextlib.suppress(SegueError, OSError):
        tasks = TraceReader(find_trace(context.params.get("run"))).fold().overview.tasks
        return [id for id in tasks if id.startswith(incomplete) and id.isprintable()]
    return []


def run_ids(incomplete: str) -> list[str]:
    from ..actors.store.runs import runs_here

    with contextlib.suppress(OSError):
        return [run.environment.run for run in runs_here() if run.environment.run.startswith(incomplete)]
    return []
