"""Prints where a run stands, the same way for `status`, `wait`, `run` and `resume`."""

import time
from collections.abc import Sequence

from ....actors.engine.summary import QuestionSummary, RunSummary
from ....actors.store.folder import RunFolder
from ...output import show, show_json
from ..text import columns_of
from .next_steps import LISTED_MAX, next_steps
from .table import status_text


def print_status(
    summary: RunSummary, folder: RunFolder | None, *, live: bool, json: bool, more: Sequence[str] = ()
) -> None:
    """`folder` is None for a trace that can only be read. `live` says that a process goes on driving.

    `more` are paragraphs that go between the table and the next steps.
    """
    if json:
        show_json(summary)
    else:
        now_ms = time.time_ns() // 1_000_000 if folder else None
        steps = next_steps(summary, live) if folder else []
        show("\n\n".join([status_text(summary, columns_of(), now_ms), *more, *steps]))
    note_shown(folder, summary.questions if json else summary.questions[:LISTED_MAX])


def note_shown(folder: RunFolder | None, questions: list[QuestionSummary]) -> None:
    if folder is not None and questions:
        from ....actors.store.seen_questions import record_shown  # Loads hashlib, and `status` must be quick.

        record_shown(folder, questions)
