"""Which question a person last saw for each task, so that an approval that names none is bound to it."""

import contextlib
from collections.abc import Iterable

from ..engine.summary import QuestionSummary
from ..errors import SegueError
from ..plan.names import slug
from .folder import RunFolder, write_durably


def record_shown(folder: RunFolder, questions: Iterable[QuestionSummary]) -> None:
    first = {task: question.id for question in reversed(list(questions)) for task in question.tasks}
    for task, id in first.items():
        if last_shown(folder, task) != id:
            with contextlib.suppress(SegueError):  # Looking must work on a full disk.
                write_durably(folder.path / "shown" / slug(task), id.encode())


def last_shown(folder: RunFolder, task: str) -> str | None:
    try:
        return (folder.path / "shown" / slug(task)).read_text(errors="replace")
    except OSError:
        return None
