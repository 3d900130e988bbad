"""`segue why`."""

from typing import Annotated

import typer

from ...actors.runtime.runs import find_trace
from ..options import Json, RunOption
from ..output import show, show_json

Task = Annotated[str, typer.Argument(metavar="TASK", help="The task's id.")]


def why(task: Task, run: RunOption = None, json: Json = False) -> None:
    """Give the chain of causes behind a task's state, down to the screen or the check's output."""
    from ..views.causes import account_of, account_text

    account = account_of(find_trace(run), task)
    if json:
        show_json(account)
    else:
        show(account_text(account))
