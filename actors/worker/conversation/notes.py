"""Gives an idle agent the notes that wait for it. Their files go into the workspace first."""

from itertools import chain

from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.repository import Done, Put
from .. import prompt
from ..context import Phases, Worker
from . import flow, launch, spending


def deliver(worker: Worker, _: object = None) -> None:
    notes = worker.notes
    if not worker.channel.ready_for_message():
        return
    worker.withdraw()
    if spending.gives_way(worker):
        return
    if notes.written < len(notes.all):
        worker.move("enclose", len(notes.all))
        return
    launch.leave_limit(worker)
    is_news = notes.has_news  # News makes reminders needless.
    due = [
        (number, note) for number, note in enumerate(notes.waiting, notes.told) if note.reminder != is_news
    ]

    def words(chars_max: int) -> str:
        return " ".join(prompt.note_text(worker.job, number, note, chars_max) for number, note in due)

    worker.channel.say(words, is_news)


def _write(worker: Worker, count: int) -> Call:
    job, notes = worker.job, worker.notes
    files = (prompt.note_files(job, number, notes.all[number]) for number in range(notes.written, count))
    # The brief goes too, since the plan may have been edited.
    return worker.place, Put((prompt.brief(job, worker.terms), *chain.from_iterable(files)))


def _written(worker: Worker, _: Done) -> None:
    worker.emit(e.NotesWritten(worker.progress.index))
    flow.carry_on(worker)


PHASES: Phases = {"enclose": Phase(_write, _written, purpose="write the task's files")}
