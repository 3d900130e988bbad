"""`segue diff`."""

import signal
from typing import Annotated

import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import RunSummary, summarize
from ...actors.errors import SegueError
from ...actors.operations.report.changes import Change, Changes, change_of_task, changes_of_run
from ...actors.operations.report.run_report import proof_of
from ...actors.store.runs import find_trace
from ...actors.store.trace_file import TraceReader
from ...actors.text import first_few
from ..exits import BAD_INPUT, INTERRUPTED
from ..options import RunOption, task_argument
from ..output import notice
from ..views.text import one_line

_NAMED_MAX = 8
_READER_LEFT = (-signal.SIGPIPE, 128 + signal.SIGPIPE)


def diff(
    task: Annotated[str | None, task_argument("Default: the whole run.")] = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only the files, and how many lines changed.")] = False,
    run: RunOption = None,
) -> None:
    """Show what a task changed, or the whole run, with git's pager and colours."""
    trace = find_trace(run)
    ledger = TraceReader(trace).fold()
    summary = summarize(ledger, str(trace), live=False)
    changes = _of_run(summary) if task is None else _of_task(ledger, summary, task)
    if not changes:
        return
    headings = [one_line(f"Task {change.task}") for change in changes]
    before = signal.signal(signal.SIGINT, _leave_to_the_pager)
    try:
        code = Changes(ledger, trace).page(changes, headings, stat)
    finally:
        signal.signal(signal.SIGINT, before)
    if code not in (0, *_READER_LEFT):
        raise typer.Exit(INTERRUPTED if code == -signal.SIGINT else BAD_INPUT)


def _leave_to_the_pager(*_: object) -> None:
    """Ctrl-C is the pager's, as with git itself. With SIG_IGN, git and the pager would ignore it too."""


def _of_task(ledger: Ledger, summary: RunSummary, name: str) -> list[Change]:
    row = ledger.overview.task_named(name)
    task = next(each for each in summary.tasks if each.id == row.task.id)
    change = change_of_task(task, proof_of(ledger, row).commit)
    if change is None:
        fix = (
            f"Its work so far is in {task.path}." if task.path else "`segue status` shows what it waits for."
        )
        raise SegueError(f"Task {task.id} has no commit that segue has looked at.", fix)
    if task.commit is None:
        notice(f"Task {task.id} is {task.status}, not completed. This is the last commit that segue saw.")
    if task.verified and task.verified.files and change.start == change.commit:
        notice(f"Nothing is committed. Its changes are in {task.path}.")
    elif change.start == change.commit:
        notice(f"Task {task.id} changed nothing.")
    if later := [id for id, added in ledger.overview.follow_ups.items() if added.first == task.id != id]:
        notice(f"Its follow-ups are not included: {first_few(later, _NAMED_MAX)}.")
    return [change] if change.start != change.commit else []


def _of_run(summary: RunSummary) -> list[Change]:
    changes, landing = changes_of_run(summary), summary.integration
    landed = set(landing.landed if landing else ())
    completed = (task for task in summary.tasks if task.commit and task.verified and task.verified.files)
    if not changes:
        notice("No completed task has changed a file.")
    elif landed and (missing := [task.id for task in completed if task.id not in landed]):
        notice(f"Not landed, and so not included: {first_few(missing, _NAMED_MAX)}.")
    elif len(changes) > 1:
        notice("The work is not integrated, so this is each completed task's change in turn.")
    return changes
