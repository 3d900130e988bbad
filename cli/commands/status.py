"""`segue status`."""

from ...actors.engine.summary import summarize
from ...actors.runtime.runs import find_trace, is_live
from ...actors.runtime.trace_file import TraceReader
from ..options import Json, RunArgument
from ..output import show, show_json


def status(run: RunArgument = None, json: Json = False) -> None:
    """Show where a run stands."""
    trace = find_trace(run)
    live = is_live(trace)
    summary = summarize(TraceReader(trace).fold(), str(trace), live)
    if json:
        show_json(summary)
    else:
        show("\n".join(f"{task.id} {task.status} {task.reason or ''}" for task in summary.tasks))
