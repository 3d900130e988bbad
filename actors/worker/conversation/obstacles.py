"""An agent that is stopped by a usage limit, a login or an error. None of them costs an attempt."""

from ...agents.channel import Erred, Limited, LoggedOut
from ...protocol import messages as m
from ...protocol import question_keys
from ...protocol import worker_events as e
from ...protocol.values import COORDINATOR, Note, Question
from ..context import Worker
from . import launch, notes

_UNKNOWN_RESET_MS = 30 * 60_000
_PAST_RESET_MS = 60_000
_LIMIT_POLL_MS = 5 * 60_000
_ERROR_PAUSE_MS = 30_000
_UNKNOWN_NOTICE_PAUSE_MS = 1_000
_ERROR_REMINDERS_MAX = 3


def meet_limit(worker: Worker, event: Limited) -> None:
    job, agent, wall_ms = worker.job, worker.conversation.agent, worker.wall_ms
    reset_ms = event.reset_wall_ms
    until_ms = wall_ms + _UNKNOWN_RESET_MS if reset_ms is None else max(reset_ms, wall_ms) + _PAST_RESET_MS
    if _falls_back(worker, event, until_ms):
        return
    if worker.progress.question is not None:
        worker.withdraw()
    worker.emit(e.Limited(until_ms))
    if event.resumes_itself or not worker.progress.has_slot:
        worker.send(COORDINATOR, m.LimitHit(job.id, agent, until_ms))
    await_the_reset(worker, event)


def _falls_back(worker: Worker, event: Limited, until_ms: int) -> bool:
    job, agent, fallback = worker.job, worker.conversation.agent, worker.job.task.fallback
    if fallback not in worker.ready_host.agents or fallback == agent:
        return False
    worker.send(COORDINATOR, m.LimitHit(job.id, agent, until_ms, moved_to=fallback))
    worker.note(Note(f"{agent} hit its usage limit, and you take over.", event.last_output), "handover")
    launch.dismiss(worker, e.AgentLeaving("replaced", successor=fallback))
    return True


def await_the_reset(worker: Worker, event: Limited) -> None:
    until_ms = worker.conversation.limited_wall_ms
    assert until_ms is not None
    if worker.wall_ms < until_ms:
        if _falls_back(worker, event, until_ms):
            return  # An edit of the plan has given it a fallback.
        # An agent that will go on unasked keeps its slot, or too many would work at the reset.
        if worker.progress.has_slot and not event.resumes_itself:
            worker.emit(e.SlotMoved("parked"))
            hit = m.LimitHit(worker.job.id, worker.conversation.agent, until_ms, frees_slot=True)
            worker.send(COORDINATOR, hit)
        worker.channel.sleep(min(until_ms - worker.wall_ms, _LIMIT_POLL_MS))
    elif event.needs_restart:
        launch.dismiss(worker, e.AgentLeaving("replaced"))
    else:
        _tell_to_go_on(worker, "The usage limit has been reset.", "limit")


def ask_for_login(worker: Worker, event: LoggedOut) -> None:
    agent, ready_host = worker.conversation.agent, worker.ready_host
    if worker.take_answer() is not None or (worker.progress.asks("login") and worker.notes.has_news):
        launch.dismiss(worker, e.AgentLeaving("replaced"))  # A new process reads the new login.
        return
    question = Question(
        "login",
        f"The agent {agent} is not logged in on {ready_host.label}.",
        event.notice,
        f"There, {event.how_to_log_in}. Then answer this question.",
        key=question_keys.login(ready_host.name, agent),
    )
    worker.ask(question, frees_slot=True)


def ride_out_error(worker: Worker, event: Erred) -> None:
    waiting, reminders = worker.notes.waiting, worker.notes.reminders
    pause_ms = _UNKNOWN_NOTICE_PAUSE_MS if event.is_unknown else _ERROR_PAUSE_MS
    if worker.take_answer() is not None:
        launch.replace_afresh(worker, "the last one kept failing.")
    elif event.retrying or (reminders >= _ERROR_REMINDERS_MAX and not waiting):
        agent, host = worker.conversation.agent, worker.ready_host
        text = f"The agent {agent} keeps failing with an error on {host.label}."
        remedy = "Answer this question to start the agent afresh."
        key = question_keys.notice(host.name, agent, event.notice)
        worker.ask(Question("stalled", text, event.notice, remedy, key=key))
    elif not waiting and (left_ms := (pause_ms << reminders) - event.still_ms) > 0:
        worker.channel.wait(left_ms)
    else:
        _tell_to_go_on(worker, "Your last turn ended in an error.", "error")


def _tell_to_go_on(worker: Worker, why: str, cause: e.NoteCause) -> None:
    if not worker.notes.waiting:
        worker.note(Note(f"{why} Go on with the task.", reminder=True), cause)
    notes.deliver(worker)
