"""Records an order, or other news from the Coordinator. Most wait for a safe moment to be carried out."""

from typing import assert_never

from msgspec.structs import replace

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.values import Job, Note, ReadyHost
from .. import prompt
from ..context import Worker
from ..conversation import flow
from ..phases import AWAITING_LOCK, ENDED, NO_AGENT
from ..prepare import revisit

News = m.Tell | m.Settle | m.Proceed | m.Revise | m.Permit | m.Freeze | m.TakeClaim | m.Capped | m.Start

_EDITED = "The task has been edited. Its new text replaces the old, so make the work fit it."


def record(worker: Worker, news: News) -> None:
    match news:
        case m.Tell(note):
            worker.note(_with_those_waiting(worker, note), "person")
            if worker.progress.asks("blocked", "silent"):
                worker.withdraw()
        case m.Settle(question):
            asked = worker.progress.question
            if question == asked or (asked and question.key and question.key == asked.key):
                worker.emit(e.Ordered(settle=news))
                worker.withdraw()
        case m.Proceed():
            worker.emit(e.SlotMoved("seated"))
        case m.Revise(job, ready_host):
            _revise(worker, job, ready_host)
        case m.Permit(permissions):
            worker.emit(e.Permitted(permissions))
        case m.Freeze(held):
            worker.emit(e.Ordered(held=held))
        case m.TakeClaim(claim):
            worker.emit(e.Ordered(claim=claim) if claim else e.ClaimDropped())
        case m.Capped(capped):
            worker.emit(e.CapMoved(capped))
        case m.Start():
            pass
        case _:
            assert_never(news)


def _with_those_waiting(worker: Worker, note: Note) -> Note:
    """Messages that wait together share one typed line, which has room for two."""
    waiting: list[str] = []
    for each in (*worker.notes.waiting, note):
        if not each.reminder:
            # From the third on, a note's file holds the earlier ones already.
            waiting.append((each.details or each.text).removeprefix("\n\n".join((*waiting, ""))))
    return replace(note, details="\n\n".join(waiting)) if len(waiting) > 2 else note


def _revise(worker: Worker, job: Job, ready_host: ReadyHost) -> None:
    outdated = worker.conversation.launches > 0 and job.task.prompt_key != worker.job.task.prompt_key
    if (job, ready_host) != (worker.job, worker.ready_host):
        worker.emit(e.Revised(job, ready_host))
    if outdated:
        worker.note(Note(_EDITED, prompt.assignment(job, worker.terms)), "edit")


def stop(worker: Worker) -> None:
    worker.emit(e.Ordered(stop=True))
    phase = worker.progress.phase
    if phase in (AWAITING_LOCK, NO_AGENT, ENDED) or worker.phase_named(phase)[0].stoppable:
        flow.stop(worker)


def try_again(worker: Worker, order: m.TryAgain) -> None:
    assert worker.progress.phase == ENDED, worker.progress.phase
    _revise(worker, order.job, order.ready_host)
    worker.emit(e.AttemptBegun())
    if order.note is not None:
        worker.note(order.note, "feedback")
    if order.agent != worker.conversation.agent:
        worker.emit(e.AgentLeaving("replaced", successor=order.agent))
    found = worker.workspace.found
    if (order.by_person or not worker.job.has_agent) and found is not None and found.path is not None:
        worker.move("revisit")  # Its workspace may have been cleaned away meanwhile, as a merge's always is.
    else:
        revisit.begin_again(worker)
