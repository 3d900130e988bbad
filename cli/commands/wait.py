"""`segue wait`."""

from typing import Annotated

import typer

from ...actors.operations.report.offers import current_summary
from ...actors.operations.run.waiting import wait_for
from ...actors.store.runs import find_trace, own_folder
from ...actors.store.trace_file import TraceReader
from ..exits import TIMED_OUT, exit_code
from ..options import Json, RunArgument
from ..output import notice
from ..views.status.printing import print_status


def wait(
    run: RunArgument = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Give up after this long, and exit with 124."),
    ] = None,
    patient: Annotated[
        bool, typer.Option("--patient", help="Leave questions open for as long as other tasks can move.")
    ] = False,
    json: Json = False,
) -> None:
    """Block until a run ends (exit 0 or 1), or needs an answer or `segue resume` (exit 3)."""
    reader = TraceReader(find_trace(run))
    ledger, live, timed_out = wait_for(reader, timeout, patient)
    summary = current_summary(ledger, reader.path, live)
    print_status(summary, own_folder(reader.path, reader.header.environment), live=live, json=json)
    if timed_out:
        notice(f"The run is still going after {timeout:g} s.")
    raise typer.Exit(TIMED_OUT if timed_out else exit_code(summary.state))
