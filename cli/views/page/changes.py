"""The diffs on the page. However large the work is, they keep within a budget."""

from pathlib import Path
from typing import NamedTuple

from ....actors.errors import SegueError
from ....actors.operations.report.changes import (
    BYTES_MAX,
    Change,
    Changes,
    Excerpt,
    change_of_task,
    changes_of_run,
)
from ....actors.operations.report.run_report import RunReport
from ..diffs import diff_line
from ..history.tracks import History

TASKS_MAX = 300
PAGE_BYTES_MAX = 1_000_000


class Shown(NamedTuple):
    excerpt: Excerpt | None
    command: str
    """It shows the whole change."""
    why_not: str = ""


def changes_shown(history: History, trace: Path, run: RunReport) -> dict[str | None, Shown]:
    """By task, and under None the counts of the whole run."""
    if run.simulated:
        return {}
    source, room = Changes(history.ledger, trace), PAGE_BYTES_MAX
    whole = [change for change in changes_of_run(run) if change.task is None]
    of_tasks = (change_of_task(task, task.proof.commit) for task in run.tasks)
    shown: dict[str | None, Shown] = {}

    def read(change: Change, command: str) -> Shown:
        if len(shown) - len(whole) >= TASKS_MAX:
            return Shown(None, command, f"A page has the changes of {TASKS_MAX} tasks at most.")
        try:
            bytes_max = 0 if change.task is None else max(min(room, BYTES_MAX), 0)
            return Shown(source.excerpt(change, history.secrets, bytes_max), command)
        except SegueError as error:
            return Shown(None, "", str(error))

    for change in (*whole, *(each for each in of_tasks if each and each.start != each.commit)):
        found = shown[change.task] = read(change, diff_line(run.run, change))
        room -= sum(len(line.encode()) + 1 for line in found.excerpt.lines) if found.excerpt else 0
    return shown
