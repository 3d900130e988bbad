"""Starts an agent, and sees one off. A job's old agent is always closed before its next one starts."""

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.sessions import CloseTerminal, Launch, ListTerminals
from ...protocol.values import COORDINATOR, HOSTS, Note
from .. import prompt
from ..context import Call, Phase, Worker, unless_final
from ..verify import audit
from ..verify import pipeline as verify
from . import pacing

_HANDOVER = "An earlier agent worked on this task here. Its work is still in place: see git status and log."


def begin(w: Worker) -> None:
    s = w.s
    if s.held or s.question is not None or s.slot != "seated":
        w.pass_gate()
        w.rest("vacant")
    elif s.job.task.workspace is not None and not s.gate:
        w.rest("gate")
        w.d.send(COORDINATOR, m.GateWanted(s.job.id))
    elif s.enclosed < len(s.notes):
        w.move("enclose", len(s.notes))
    elif w.can("named_launch") or (s.abandoned and s.abandoned[-1] == s.token):
        # After an abandoned launch the old list stands, so that its late terminal is still a stranger.
        _launch(w, s.known_terminals)
    else:
        w.move("census")


def _census(w: Worker, _: int) -> Call:
    assert w.s.workspace is not None
    return ListTerminals(w.s.site.id, w.s.workspace.id)


def _counted(w: Worker, terminals: tuple[str, ...]) -> None:
    _launch(w, terminals)


def _launch(w: Worker, existing: tuple[str, ...]) -> None:
    s = w.s
    token = f"{w.setting.run}-{s.job.id}-{s.launches + 1}".replace(".", "+")
    w.emit(e.LaunchIntended(token, existing))
    w.move("launch")


def _request(w: Worker, _: int) -> Call:
    s, task = w.s, w.s.job.task
    assert s.workspace is not None
    notes = [
        prompt.note_text(s.job, number, note)
        for number, note in enumerate(s.notes[: s.told])
        if not note.reminder
    ]
    own = s.agent == task.agent
    return Launch(
        s.site.id,
        s.workspace.id,
        w.place.path,
        w.agent.id,
        prompt.prompt(s.job, s.token, s.seat.port, notes),
        s.token,
        w.environment,
        model=task.model if own else None,
        effort=task.effort if own else None,
        attachments=task.attachments,
        config=w.agent.config,
        guarded=s.permissions is not None,
        trusted=s.made,
    )


def launched(w: Worker, terminal: str, adopted: bool = False) -> None:
    w.emit(e.Launched(terminal, w.s.agent, w.now_ms, w.d.wall_ms, adopted))
    w.pass_gate()
    watch(w)
    ordered = adopted or w.s.stop or w.s.ordered_claim is not None
    w.rest("look", 0 if ordered else pacing.first_look_ms(w))


def watch(w: Worker) -> None:
    s = w.s
    w.d.send(HOSTS, m.Watch(s.job.id, s.site.name, w.terminal(), s.branch or ""))


def _launch_failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "unknown" and not w.can("named_launch"):
        w.emit(e.Waiting(w.now_ms))
        w.move("search")
    else:
        w.recover(failure)


def dismiss(w: Worker, leaving: e.AgentLeaving) -> None:
    w.emit(leaving)
    w.move("close")


def _close(w: Worker, _: int) -> Call:
    return CloseTerminal(w.terminal())


def gone(w: Worker, _: object = None) -> None:
    s = w.s
    leaving = s.leaving
    assert leaving is not None
    w.d.send(HOSTS, m.Unwatch(s.job.id))
    w.leave_limit()
    w.emit(e.AgentGone())
    if not any(note.text == _HANDOVER for note in s.notes[-3:]) and not s.job.task.read_only:
        w.note(Note(_HANDOVER), "handover")
    if s.stop:
        audit.end_stopped(w)
    elif leaving.fault is not None:
        verify.conclude(w, leaving.fault)
    elif s.ordered_claim is not None:
        w.rest("vacant", 0)
    else:
        if s.question is None or s.question.kind != "blocked":
            w.withdraw()
        begin(w)


PHASES = {
    "census": Phase(_census, _counted),
    "launch": Phase(_request, launched, _launch_failed),
    "close": Phase(_close, gone, unless_final(gone)),
}
