"""Starts an agent, and sees one off. A job's old agent is always closed before its next one starts."""

from ...agents.channel import Closed, Exited, Lost, NotStarted, Started
from ...protocol import worker_events as e
from ...protocol.sessions import Launch
from ...protocol.values import Fault, Note
from .. import prompt
from ..context import Worker
from ..phases import NO_AGENT
from ..verify import audit
from ..verify import pipeline as verify
from . import handover, spending

HANDOVER = "An earlier agent worked on this task here. Its work is still in place: see git status and log."
_FREE_LAUNCHES_MAX = 3
_LAST_LINE_CHARS_MAX = 200


def begin(worker: Worker) -> None:
    progress, notes = worker.progress, worker.notes
    if worker.orders.held or progress.question is not None or spending.gives_way(worker):
        worker.release_lock()
        worker.rest(NO_AGENT)
    elif worker.lacks_lock:
        worker.await_lock()
    elif notes.written < len(notes.all):
        worker.move("enclose", len(notes.all))
    elif not handover.take_agent(worker):
        worker.channel.start()


def new_token(worker: Worker) -> str:
    return f"{worker.environment.run}-{worker.job.id}-{worker.conversation.launches + 1}".replace(".", "+")


def request(worker: Worker, token: str) -> Launch:
    task, workspace = worker.job.task, worker.workspace
    assert workspace.found is not None
    agent, own = worker.ready_host.agents[worker.conversation.agent], worker.conversation.agent == task.agent
    return Launch(
        worker.ready_host.id,
        workspace.found.id,
        worker.place.path,
        agent.id,
        _prompt(worker, token, agent.sandboxed),
        token,
        worker.variables,
        model=task.model if own else None,
        effort=task.effort if own else None,
        attachments=() if worker.terms.attachments == "in place" else task.attachments,
        config=agent.config,
        guarded=worker.state.permissions is not None,
        trusted=workspace.made,
        resume=worker.conversation.session_id,
    )


def told_notes(worker: Worker, left_out: tuple[str, ...]) -> list[str]:
    """In words. Those that mattered only at the time are always left out."""
    return [
        prompt.note_text(worker.job, number, note)
        for number, note in enumerate(worker.notes.all[: worker.notes.told])
        if not note.reminder and note.text not in (prompt.RESUMED, *left_out)
    ]


def _prompt(worker: Worker, token: str, sandboxed: bool) -> str:
    job, resumes = worker.job, worker.conversation.session_id is not None
    notes = told_notes(worker, (HANDOVER,) if resumes else ())
    if resumes:
        return prompt.resumption(job, token, worker.conversation.first_turn, notes)
    return prompt.prompt(job, token, worker.terms._replace(sandboxed=sandboxed), notes)


def started(worker: Worker, event: Started) -> None:
    agent, turn = worker.conversation.agent, worker.conversation.first_turn
    worker.emit(e.Launched(event.handle, agent, worker.now_ms, worker.wall_ms, event.adopted, turn))
    worker.release_lock()


def start_again(worker: Worker, _: NotStarted) -> None:
    worker.rest(NO_AGENT, 0)


def dismiss(worker: Worker, leaving: e.AgentLeaving) -> None:
    worker.emit(leaving)
    worker.channel.close()


def replace_afresh(worker: Worker, why: str) -> None:
    """The next agent does not resume this one's session."""
    worker.emit(e.SessionDropped(why))
    dismiss(worker, e.AgentLeaving("replaced"))


def exited(worker: Worker, event: Exited) -> None:
    conversation = worker.conversation
    if worker.notes.has_news:
        dismiss(worker, e.AgentLeaving("exited"))
    elif event.missed_message and conversation.free_launches < _FREE_LAUNCHES_MAX:
        dismiss(worker, e.AgentLeaving("exited", free=True))
    else:
        reason = f"The agent {conversation.agent} {event.how}"
        if event.last_line:
            reason += f" Its last line: {event.last_line[:_LAST_LINE_CHARS_MAX]}"
        signature = f"exited:{conversation.agent}"
        verify.conclude(worker, Fault("exited", reason, event.last_output, signature, notice=event.notice))


def await_answer(worker: Worker, _: Exited) -> None:
    """The answer will start a new agent."""


def lost(worker: Worker, event: Lost) -> None:
    spent = worker.conversation.free_launches >= _FREE_LAUNCHES_MAX
    fault = Fault("exited", "The agent's terminal keeps being lost.", event.detail, "lost") if spent else None
    worker.emit(e.AgentLeaving("lost", fault=fault, free=True))
    if event.may_live_on:
        worker.channel.close()
    else:
        closed(worker, Closed())


def closed(worker: Worker, _: Closed) -> None:
    leaving = worker.conversation.leaving
    assert leaving is not None
    worker.channel.detach()
    leave_limit(worker)
    worker.emit(e.AgentGone())
    if not any(note.text == HANDOVER for note in worker.notes.all[-3:]) and not worker.job.task.read_only:
        worker.note(Note(HANDOVER), "handover")
    if worker.orders.stop:
        audit.end_stopped(worker)
    elif leaving.fault is not None:
        verify.conclude(worker, leaving.fault)
    elif worker.orders.claim is not None:
        worker.rest(NO_AGENT, 0)
    else:
        if not worker.progress.asks("blocked"):
            worker.withdraw()
        begin(worker)


def leave_limit(worker: Worker) -> None:
    if worker.conversation.limited_wall_ms is not None:
        worker.emit(e.Limited(None))
        worker.withdraw(always=True)
