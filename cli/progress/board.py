"""One frame of the live table: progress, the open questions, and as many tasks as the screen has room for."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.text import Text

from ...actors.engine.summary import QuestionSummary, TaskSummary
from ...actors.protocol.values import RunWarning
from ..views.status.questions import asker, commands_for
from ..views.status.table import TaskTable, tally
from ..views.status.warnings import kinds_in_brief
from ..views.text import duration, fit, one_line

_STYLES = {
    "blocked": "bold yellow",
    "running": "cyan",
    "failed": "bold red",
    "ready": "",
    "completed": "green",
    "pending": "dim",
}
"""In the order in which tasks get the room."""
_RANKS = {status: rank for rank, status in enumerate(_STYLES)}
_RECENTLY_COMPLETED_MAX = 3
_QUESTION_ROWS_MAX = 3
_BAR_COLS_MIN, _BAR_COLS_MAX = 8, 30


class Heading(NamedTuple):
    """What a frame shows beside the tasks."""

    run: str
    state: str
    started_ms: int
    questions: list[QuestionSummary]
    notes: list[str]
    warnings: tuple[RunWarning, ...] = ()
    usage: str = ""


class Frame(NamedTuple):
    lines: list[Text]
    shown: list[QuestionSummary]
    """The questions that it shows whole."""


def draw(heading: Heading, tasks: Collection[TaskSummary], cols: int, rows: int, now_ms: int) -> Frame:
    lines = _heading(heading, tasks, cols, now_ms)
    if heading.usage:
        lines.append(Text(fit(heading.usage, cols), "dim"))
    if heading.warnings:
        warned = f"! {kinds_in_brief(heading.warnings)}: segue status {heading.run}"
        lines.append(Text(fit(warned, cols), "bold yellow"))
    notes = heading.notes[: rows // 6]
    lines += [Text(fit(one_line(note), cols), "yellow") for note in notes]
    asked, shown = _questions(
        heading, cols, max(rows - len(lines) - len(tasks) - 2, (rows - len(lines)) // 2)
    )
    lines += [*asked, Text()]
    lines += _table(tasks, cols, rows - len(lines), now_ms)
    return Frame(lines[:rows], shown)


def _heading(heading: Heading, tasks: Collection[TaskSummary], cols: int, now_ms: int) -> list[Text]:
    state = "waiting for you" if heading.state == "waiting" else heading.state
    title = Text.assemble(
        (one_line(heading.run), "bold"),
        "  ",
        (state, "" if state == "running" else "bold yellow"),
        f"  {duration(now_ms - heading.started_ms)}",
    )
    hint = "  Ctrl-C leaves the workers running"
    if title.cell_len + len(hint) <= cols:
        title.append(hint, "dim")
    counts, words = Counter(task.status for task in tasks), tally(tasks)
    bar_cols = max(min(cols // 4, cols - len(words) - 1, _BAR_COLS_MAX), _BAR_COLS_MIN)
    done = bar_cols * counts["completed"] // max(len(tasks), 1)
    return [title, Text.assemble(("█" * done, "green"), ("░" * (bar_cols - done), "dim"), " ", words)]


def _questions(heading: Heading, cols: int, rows: int) -> tuple[list[Text], list[QuestionSummary]]:
    lines: list[Text] = []
    shown: list[QuestionSummary] = []
    for index, question in enumerate(heading.questions):
        block, whole = _question(question, heading, cols)
        left = len(heading.questions) - index
        if len(lines) + len(block) + (left > 1) > rows:
            more = f"? {left} {'more' if index else 'open'}: segue inbox {heading.run}"
            return [*lines, Text(more, "bold yellow")], shown
        lines += block
        shown += [question] * whole
    return lines, shown


def _question(question: QuestionSummary, heading: Heading, cols: int) -> tuple[list[Text], bool]:
    """What is cut short here is to be read in the inbox before it is answered."""
    said = _wrapped(f"? {asker(question)}: {one_line(question.text)}", cols)
    commands = list(commands_for(question, heading.questions, heading.run).values())
    cut = len(said) > _QUESTION_ROWS_MAX or "\n" in question.text.strip()
    whole = not cut and question.kind != "review" and all(cell_len(each) + 4 <= cols for each in commands)
    if len(said) > _QUESTION_ROWS_MAX:
        said = [*said[: _QUESTION_ROWS_MAX - 1], fit(said[_QUESTION_ROWS_MAX - 1] + " " * cols, cols)]
    ways = commands if whole and commands else [f"segue inbox {heading.run}"]
    return [
        *(Text(row, "bold yellow") for row in said),
        *(Text(f"    {one_line(way)}") for way in ways),
    ], whole


def _wrapped(line: str, cols: int) -> list[str]:
    rows: list[str] = []
    for word in fit(line, cols * (_QUESTION_ROWS_MAX + 1)).split(" "):
        if rows and cell_len(f"{rows[-1]} {word}") <= cols:
            rows[-1] += f" {word}"
        else:
            rows += [("  " if rows else "") + part for part in chop_cells(word, max(cols - 2, 2))]
    return rows


def _table(tasks: Collection[TaskSummary], cols: int, rows: int, now_ms: int) -> list[Text]:
    table = TaskTable(tasks, cols)
    completed = {task.id for task in tasks if task.status == "completed"}
    chosen = list(tasks) if len(tasks) < rows else _most_urgent(tasks, max(rows - 2, 0))
    lines = [Text("".join(table.heading), "dim")]
    for task in chosen:
        id, status, *rest = table.row(task, completed, now_ms)
        line = Text.assemble(id, (status, _STYLES[task.status]), *rest)
        line.stylize("yellow" if task.warnings else "dim" if task.status == "pending" else "")
        lines.append(line)
    if hidden := Counter(task.status for task in tasks) - Counter(task.status for task in chosen):
        counts = ", ".join(f"{hidden[status]} {status}" for status in _STYLES if hidden[status])
        lines.append(Text(fit(f"… and {counts}; `segue status` lists all", cols), "dim"))
    return lines


def _most_urgent(tasks: Collection[TaskSummary], count: int) -> list[TaskSummary]:
    """Those at work first. The last few to complete come before the many that wait for a slot."""
    done = sorted((task for task in tasks if task.status == "completed"), key=lambda task: task.ended_ms or 0)
    recent = {task.id for task in done[-_RECENTLY_COMPLETED_MAX:]}

    def rank(task: TaskSummary) -> tuple[float, int]:
        place = _RANKS["failed"] + 0.5 if task.id in recent else _RANKS[task.status]
        return place, -(task.ended_ms or 0)

    return sorted(tasks, key=rank)[:count]
