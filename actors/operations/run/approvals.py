"""Binds an approval or a denial to the question that the person saw, so that it cannot settle a later one."""

from typing import NamedTuple

from ...engine.ledger import Ledger
from ...engine.summary import QuestionSummary, open_questions, summarize_question
from ...store.folder import RunFolder
from ...store.seen_questions import last_shown, record_shown


class Bound(NamedTuple):
    target: str
    """What the command names. A task's id stands only for its first question."""
    question: QuestionSummary


class Changed(NamedTuple):
    """The question that the person saw is not open. The one that is counts as shown from now on."""

    seen: str
    question: QuestionSummary


def bind(folder: RunFolder, ledger: Ledger, target: str, named: str | None) -> Bound | Changed:
    """`named` is the question that the person gave. Without it, the one last shown for the task."""
    first, seen = (
        summarize_question(ledger.overview.question_for(target)),
        named or last_shown(folder, target),
    )
    if seen is None or seen == first.id:
        return Bound(target, first)
    if other := next(
        (each for each in open_questions(ledger) if each.id == seen and target in each.tasks), None
    ):
        return Bound(other.id, other)
    record_shown(folder, [first])
    return Changed(seen, first)


def asks_nothing(ledger: Ledger, task: str | None) -> bool:
    run = ledger.overview
    return task in run.tasks and not any(job.question and job.task == task for job in run.jobs.values())
