"""`segue why`."""

from typing import Annotated

from ...actors.store.runs import find_trace, own_folder
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunOption, task_argument
from ..output import show, show_json
from ..views.history.causes import account_of, account_text
from ..views.status.printing import note_shown

Task = Annotated[str, task_argument()]


def why(task: Task, run: RunOption = None, json: Json = False) -> None:
    """Give the chain of causes behind a task's state, down to the screen or the check's output."""
    trace = find_trace(run)
    account = account_of(trace, task)
    if json:
        show_json(account)
    else:
        show(account_text(account))
    if account.question is not None:
        note_shown(own_folder(trace, TraceReader(trace).header.environment), [account.question])
