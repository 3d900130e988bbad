"""`segue status`."""

from ...actors.runtime.runs import find_trace, is_live, own_folder
from ...actors.runtime.trace_file import TraceReader
from ...actors.services.offers import current_summary
from ..options import Json, RunArgument
from ..standing import show_standing


def status(run: RunArgument = None, json: Json = False) -> None:
    """Show where a run stands: its tasks, its open questions, and what to do next."""
    trace = find_trace(run)
    live = is_live(trace)
    ledger = TraceReader(trace).fold()
    folder = own_folder(trace, ledger.header.setting)
    show_standing(current_summary(ledger, trace, live), folder, live=live, json=json)
