"""`segue panes`."""

import typer

from ...actors.operations.account import connect
from ...actors.operations.terminals.panes import lay_out, require_superset
from ...actors.store.runs import find_run
from ...actors.store.trace_file import TraceReader
from ..exits import BAD_INPUT
from ..options import Json, RunArgument
from ..output import show, show_json


def panes(run: RunArgument = None, json: Json = False) -> None:
    """Show the workers' terminals in Superset's desktop app.

    Each goes in its own workspace, and those that share one stand side by side.
    """
    ledger = TraceReader(find_run(run).trace).fold()
    shown = lay_out(ledger, connect(require_superset(ledger)))
    if json:
        show_json(shown)
    else:
        lines = [f"{each.task}: {each.problem or f'shown in the app on {each.host}'}" for each in shown]
        show("\n".join(lines) or "This run has no open terminal.")
    if any(each.problem for each in shown):
        raise typer.Exit(BAD_INPUT)
