"""The Worker's behaviour: one job, from its dependencies' commits to a verified commit."""

from typing import Any

from ..protocol import messages as m
from ..protocol import worker_events as e
from ..protocol.failure import Failure
from ..protocol.sessions import Output, Request
from ..protocol.values import Job, Note, Site
from . import prompt
from .context import Phase, Worker, backoff_ms
from .conversation import adoption, flow, launch, outbox, pacing
from .conversation import looking as conversation
from .orders import preemption as setting_aside
from .phases import PREPARE, VERIFY
from .prepare import pipeline as prepare
from .prepare import project_script
from .verify import audit
from .verify import pipeline as verify

PHASES: dict[str, Phase] = {
    **prepare.PHASES,
    **project_script.PHASES,
    **launch.PHASES,
    **adoption.PHASES,
    **conversation.PHASES,
    **outbox.PHASES,
    **verify.PHASES,
    **setting_aside.PHASES,
    **audit.PHASES,
}

_WATCHING = ("look", "vacant")
_UNSTOPPABLE = ("launch", "search", "identify", "close", "interrupt", "audit", "last_audit", "tidy")
"""An agent may be starting, and must be found before it can be closed. Or the job is about to end anyway."""
_EDITED = "The task has been edited. Its new text replaces the old, so make the work fit it."


def handle(w: Worker, message: m.Message) -> None:
    if isinstance(message, m.Order):
        w.emit(e.OrderHeard())
    if setting_aside.is_needed(w, message):
        setting_aside.begin(w)
    _dispatch(w, message)
    if w.s.stop and w.s.phase == "ended":
        flow.stop(w)


def _dispatch(w: Worker, message: m.Message) -> None:
    s = w.s
    match message:
        case m.Outcome(ticket, result):
            if ticket == s.ticket and not s.resting:
                _outcome(w, result)
        case m.Alarm():
            _wake(w)
        case m.Hint(word):
            _hinted(w, word)
        case m.Begin(job, seat):
            w.emit(e.Assigned(job, seat))
            prepare.begin(w)
        case m.TryAgain():
            _try_again(w, message)
        case m.GateOpen(history):
            if s.phase == "gate":
                w.emit(e.GateMet(history))
                (flow.carry_on if s.prepared else prepare.begin)(w)
        case m.Reachable(reachable):
            _reachable(w, reachable)
        case m.Stop():
            _stop(w)
        case _:
            _note(w, message)
            if s.phase in _WATCHING or (s.phase in ("attribute", "collect") and s.resting):
                _wake(w, interrupt=True)


def _note(w: Worker, message: m.Message) -> None:
    """Records news that the next look acts on."""
    s = w.s
    match message:
        case m.Tell(note):
            w.note(note, "person")
            if s.question is not None and s.question.kind in ("blocked", "silent"):
                w.withdraw()
        case m.Settle(question):
            if question == s.question or (s.question and question.key and question.key == s.question.key):
                w.emit(e.Ordered(settle=message))
                w.withdraw()
        case m.Proceed():
            w.emit(e.SlotMoved("seated"))
        case m.Revise(job, site):
            _revise(w, job, site)
        case m.Permit(permissions):
            w.emit(e.Permitted(permissions))
        case m.Freeze(held):
            w.emit(e.Ordered(held=held))
        case m.TakeClaim(claim):
            w.emit(e.Ordered(claim=claim) if claim else e.ClaimDropped())
        case _:
            assert isinstance(message, m.Start), message


def _revise(w: Worker, job: Job, site: Site) -> None:
    s = w.s
    outdated = s.launches > 0 and job.task.brief != s.job.task.brief
    if (job, site) != (s.job, s.site):
        w.emit(e.Revised(job, site))
    if outdated:
        w.note(Note(_EDITED, prompt.brief(job, s.seat.port).text), "edit")


def _outcome(w: Worker, result: Any) -> None:
    s = w.s
    phase = w.phases[s.phase]
    if isinstance(result, Output):
        request = phase.call(w, s.index)
        assert isinstance(request, Request), s.phase
        result = w.backend.parse(request, result)
    if isinstance(result, Failure):
        (phase.failed or Worker.recover)(w, result)
        return
    if s.question is not None and s.question.kind == "host":
        w.withdraw()
    phase.done(w, result)


def _wake(w: Worker, interrupt: bool = False) -> None:
    """With `interrupt`, a look that is under way is made again, since it began before the news."""
    s = w.s
    if not (s.resting or interrupt) or s.stalled is not None or s.phase in ("gate", "ended"):
        return
    if s.phase == "vacant":
        flow.carry_on(w)
    else:
        _enter_again(w)


def _enter_again(w: Worker) -> None:
    s = w.s
    if s.phase in PREPARE:
        prepare.go(w, s.phase, s.index, s.tries)
    elif s.phase in VERIFY:
        verify.go(w, s.phase, s.index, s.tries)
    else:
        w.move(s.phase, s.index, s.tries)


def _hinted(w: Worker, word: str) -> None:
    s = w.s
    if s.session is None or s.phase == "ended":
        return
    w.emit(e.Hinted(word, w.now_ms))
    if s.phase != "look" or not s.resting or s.stalled is not None or s.held:
        return
    if word == "idle" and conversation.may_trust_transcript(w):
        w.move("transcript")
    elif word == "working" and s.session.state == "working" and s.session.delivery == "taken":
        pacing.rest(w, adoption.SWEEP_GAP_MS if adoption.sweeping(w) else None)
    else:
        _wake(w)


def _reachable(w: Worker, reachable: bool) -> None:
    s = w.s
    if reachable == (s.stalled is None):
        return
    w.emit(e.Stalled(not reachable))
    if reachable and s.phase in PREPARE:
        w.emit(e.Waiting(w.now_ms))  # The outage does not count against the project's set-up script.
    if reachable and s.resting and s.tries > 1:
        w.rest(s.phase, backoff_ms(s.tries), s.index, s.tries)
    elif reachable:
        _wake(w)


def _stop(w: Worker) -> None:
    w.emit(e.Ordered(stop=True))
    if w.s.phase not in _UNSTOPPABLE:
        flow.stop(w)


def _try_again(w: Worker, order: m.TryAgain) -> None:
    s = w.s
    assert s.phase == "ended", s.phase
    _revise(w, order.job, order.site)
    w.emit(e.AttemptBegun())
    if order.note is not None:
        w.note(order.note, "feedback")
    if order.agent != s.agent:
        w.emit(e.AgentLeaving("replaced", successor=order.agent))
    if (order.revived or not s.job.manned) and s.workspace is not None and s.workspace.path is not None:
        w.move("revisit")  # Its workspace may have been cleaned away meanwhile, as a merge's always is.
    else:
        prepare.begin_again(w)
