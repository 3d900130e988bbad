"""`segue status`."""

from ...actors.engine.summary import summarize
from ...actors.runtime.runs import find_trace, is_live
from ...actors.runtime.trace_file import TraceReader
from ..options import Json, RunArgument
from ..standing import own_folder, show_standing


def status(run: RunArgument = None, json: Json = False) -> None:
    """Show where a run stands: its tasks, its open questions, and what to do next."""
    trace = find_trace(run)
    live = is_live(trace)
    ledger = TraceReader(trace).fold()
    folder = own_folder(trace, ledger.header.setting)
    show_standing(summarize(ledger, str(trace), live), folder, live=live, json=json)
