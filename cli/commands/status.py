"""`segue status`."""

from ...actors.operations.report.offers import current_summary
from ...actors.store.runs import find_trace, is_live, own_folder
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunArgument
from ..views.status.printing import print_status


def status(run: RunArgument = None, json: Json = False) -> None:
    """Show where a run stands: its tasks, its open questions, and what to do next."""
    trace = find_trace(run)
    live = is_live(trace)
    ledger = TraceReader(trace).fold()
    folder = own_folder(trace, ledger.header.environment)
    print_status(current_summary(ledger, trace, live), folder, live=live, json=json)
