"""`segue attach`."""

import os
import sys
from typing import Annotated

import typer

from ...actors.errors import SegueError
from ...actors.operations.terminals.attaching import attachment_for
from ...actors.policy.command_lines import shell_line
from ...actors.store.runs import find_run
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunOption, task_argument
from ..output import notice, show, show_json

_ADVICE_MS = 3000


def attach(
    task: Annotated[str, task_argument()],
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the command, and do not run it.")
    ] = False,
    run: RunOption = None,
    json: Json = False,
) -> None:
    """Open the terminal of a task's agent. To work in it undisturbed, `segue hold` the task first."""
    ledger = TraceReader(find_run(run).trace).fold()
    local, inside_tmux = ledger.header.environment.backend == "local", bool(os.environ.get("TMUX"))
    way = attachment_for(ledger, task, inside_tmux)
    # tmux refuses to nest while it sees this variable.
    argv = ("env", "-u", "TMUX", *way.argv) if local and inside_tmux else way.argv
    if json:
        show_json({"task": task, "argv": argv, "command": shell_line(argv) or None, "advice": way.advice})
    elif not argv:
        show(way.advice)
    elif only_print or not (sys.stdin.isatty() and sys.stdout.isatty()):
        show(shell_line(argv))
        notice(way.advice)
    else:
        notice(way.advice)
        # The agent's screen covers that line at once, so tmux says it again.
        again = (";", "display-message", "-d", str(_ADVICE_MS), way.advice) if local else ()
        try:
            os.execvp(argv[0], (*argv, *again))
        except OSError as error:
            raise SegueError(
                f"{argv[0]} did not start: {error.strerror}.", "`segue doctor` checks it."
            ) from None
