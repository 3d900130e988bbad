"""The table of a run's tasks. Of finished work it says what segue verified, never what a worker claimed."""

from collections import Counter
from collections.abc import Collection

from ....actors.agents.rows import width as width_of
from ....actors.engine.summary import Integration, RunSummary, TaskSummary
from ....actors.text import first_few
from ..text import counted, duration, fit, fit_middle, one_line, pad
from .following import following_line
from .outcomes import checks_outcome
from .repairs import repair_lines
from .usage import usage_in_brief, usage_line
from .warnings import kinds_in_brief, raised_in, warning_paragraphs

HEADINGS = ("TASK", "STATUS", "AGENT", "HOST", "TIME", "LATEST")
_STATUS_COLS, _TIME_COLS = len("completed"), len("59m59s")
_STATES = {"waiting": "waiting for you", "stopped": "stopped (no process is driving it)"}


def status_text(summary: RunSummary, width: int, now_ms: int | None = None) -> str:
    """Without `now_ms`, the epoch time, a task that has not ended shows no time."""
    table = TaskTable(summary.tasks, width)
    completed = {task.id for task in summary.tasks if task.status == "completed"}
    simulated = " (simulated)" if summary.simulated else ""
    state = _STATES.get(summary.state, summary.state)
    warned = f" {counted(len(summary.warnings), 'warning')}." if summary.warnings else ""
    lines = [f"Run {one_line(summary.run)}{simulated}: {state}. {tally(summary.tasks)}.{warned}"]
    if summary.problem:
        lines.append(f"It could not start: {one_line(summary.problem)}")
    lines += ["", "".join(table.heading)]
    lines += ["".join(table.row(task, completed, now_ms)) for task in summary.tasks]
    if used := usage_line(summary.usage, summary.budget):
        lines += ["", used]
    if summary.repairs:
        lines += ["", *repair_lines(summary.repairs)]
    if summary.integration:
        lines += ["", integration_line(summary.integration)]
    if summary.following:
        lines.append(following_line(summary.following))
    # Below the table, where they stay in view however long it is.
    warnings = warning_paragraphs(raised_in(summary), summary.run)
    return "\n\n".join(["\n".join(line.rstrip() for line in lines), *warnings])


def tally(tasks: Collection[TaskSummary]) -> str:
    counts = Counter(task.status for task in tasks)
    others = [f"{counts[status]} {status}" for status in ("running", "blocked", "failed") if counts[status]]
    return ", ".join([f"{counts['completed']} of {counted(len(tasks), 'task')} completed", *others])


def integration_line(integration: Integration) -> str:
    parts = [f"{len(integration.landed)} of {counted(integration.expected, 'task')} landed"]
    if integration.left_out:
        parts.append(f"{len(integration.left_out)} left out")
    if integration.commit:
        parts.append(checks_outcome(integration.checks))
    return f"Integration: {', '.join(parts)}."


class TaskTable:
    """Its columns are sized for all of the tasks, so they stay put while the rows change."""

    def __init__(self, tasks: Collection[TaskSummary], cols: int) -> None:
        def widest(heading: str, names: set[str], share: int) -> int:
            return max(len(heading), min(max(map(width_of, names), default=0), cols // share))

        self._cols = cols
        self._widths: tuple[int, ...] = (
            widest("TASK", {task.id for task in tasks}, 4),
            _STATUS_COLS,
            widest("AGENT", {task.agent for task in tasks}, 10),
            widest("HOST ", {task.host or "" for task in tasks}, 10),
            _TIME_COLS,
        )
        used = {usage_in_brief(task.usage) for task in tasks if task.usage.is_known}
        self._shows_usage = bool(used)
        self._widths += (widest("USAGE", used, 5),) if used else ()

    @property
    def heading(self) -> list[str]:
        return self._cells(HEADINGS, "USAGE")

    def row(self, task: TaskSummary, completed: Collection[str], now_ms: int | None) -> list[str]:
        """One cell for each heading, with its padding."""
        time = "" if (time_ms := task.time_ms(now_ms)) is None else duration(time_ms)
        warned = f"! {kinds_in_brief(task.warnings)}" if task.warnings else ""
        news = "; ".join(filter(None, (warned, latest(task, completed))))
        return self._cells(
            (task.id, task.status, task.agent, task.host or "", time, news), usage_in_brief(task.usage)
        )

    def _cells(self, texts: tuple[str, ...], usage: str) -> list[str]:
        *names, last = map(one_line, texts)
        names += [usage] * self._shows_usage
        cells = [pad(fit_middle(name, n), n + 2) for name, n in zip(names, self._widths, strict=True)]
        room = self._cols - sum(self._widths) - 2 * len(cells)
        return [*cells, fit(last, room) if room > 1 else ""]


def latest(task: TaskSummary, completed: Collection[str]) -> str:
    if task.status == "completed":
        return outcome(task)
    if task.reason:
        return task.reason
    if task.items_from:
        return f"one task for each item that {first_few(task.items_from, 3)} will list"
    if task.status == "pending":
        awaited = [id for id in task.after if id not in completed]
        return f"after {first_few(awaited, 3)}" if awaited else ""
    again = f"attempt {task.attempts}" if task.attempts > 1 else None
    return ": ".join(filter(None, (again, task.activity)))


def outcome(task: TaskSummary) -> str:
    """Of a completed task."""
    verified = task.verified
    parts = [checks_outcome(verified.checks if verified else [])]
    if task.items is not None:
        parts.append(f"{counted(len(task.items), 'item')} listed")
    if task.attempts > 1:
        parts.append(counted(task.attempts, "attempt"))
    if verified and verified.files:
        parts.append(f"{counted(len(verified.files), 'file')} changed")
    if task.reviews and task.reviews[-1].approved:
        parts.append(f"approved by {task.reviews[-1].reviewer}")
    return ", ".join(parts)
