"""A resumed session is told to go on. One that cannot gives way to a fresh one, for no attempt.

A program compacts a full context by itself if it can. So segue does not ask for that again: a fresh start
needs nothing of the program or the backend, and the work so far is in the workspace.
"""

from itertools import takewhile

from ...agents.channel import NotResumed, OutOfContext, Reopened
from ...protocol.values import Note, Question
from .. import prompt
from ..context import Worker
from . import launch, notes

_FRESH_STARTS_MAX = 3
_FILLED = (
    "An earlier agent's context filled up in mid-task, and you take over. Keep large files and long output "
    "out of yours."
)


def tell_to_go_on(worker: Worker, _: Reopened) -> None:
    """With what the prompt would have said."""
    if not any(note.text == prompt.RESUMED for note in worker.notes.waiting):
        news = prompt.latest(launch.told_notes(worker, (launch.HANDOVER,)))
        whole = f"The whole task, with the report's form, is in {prompt.brief_file(worker.job)}"
        worker.note(Note(prompt.RESUMED, "\n\n".join((*news, whole))), "handover")
    notes.deliver(worker)


def start_cold(worker: Worker, event: NotResumed) -> None:
    launch.replace_afresh(worker, f"its session could not be resumed. {event.last_line}".strip())


def make_room(worker: Worker, event: OutOfContext) -> None:
    if _fresh_starts(worker) < _FRESH_STARTS_MAX or worker.take_answer() is not None or worker.notes.has_news:
        worker.note(Note(_FILLED, _story(worker, event)), "handover")
        launch.replace_afresh(worker, "the context is full.")
    else:
        text = f"The agent's context is full again, after {_FRESH_STARTS_MAX} fresh starts."
        remedy = "Make the task smaller, or answer this question to start the agent afresh."
        worker.ask(Question("stalled", text, event.notice, remedy), frees_slot=True)


def _fresh_starts(worker: Worker) -> int:
    """Since the agent last had real news, such as feedback on its work."""

    def is_no_news(note: Note) -> bool:
        return note.reminder or note.text in (_FILLED, launch.HANDOVER, prompt.RESUMED)

    return sum(note.text == _FILLED for note in takewhile(is_no_news, reversed(worker.notes.all)))


def _story(worker: Worker, event: OutOfContext) -> str:
    """All of it, since a prompt holds only the latest notes."""
    claim = worker.state.claim
    told = "\n".join(f"- {text}" for text in launch.told_notes(worker, (launch.HANDOVER, _FILLED)))
    titled = (
        ("What it was told after the task began, in order", told),
        ("Its latest report", claim and (claim.report.summary or claim.report.reason)),
        ("The end of its conversation", event.last_output or event.notice),
    )
    return "\n\n".join(f"{title}:\n{text}" for title, text in titled if text)
