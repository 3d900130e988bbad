"""An agent that is not at rest: working, perhaps for too long, or stopped by a limit, a login or an error."""

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.values import COORDINATOR, Fault, Note, Question
from ...screens.programs import PROGRAMS
from ...screens.resets import reset_at
from ..context import Worker
from ..verify import pipeline as verify
from . import adoption, launch, outbox, pacing
from .sight import Sight

_UNKNOWN_SCREEN_MS = 2 * 60_000
_SUSPECT_MS = 10 * 60_000
_GRACE_MS_MIN, _GRACE_MS_MAX = 2_000, 30_000
_RETRYING_PATIENCE_MS = 30 * 60_000
_UNKNOWN_RESET_MS = 30 * 60_000
_PAST_RESET_MS = 60_000
_LIMIT_POLL_MS = 5 * 60_000
_ERROR_PAUSE_MS = 30_000
_ERROR_NUDGES_MAX = 3


def handle(w: Worker, sight: Sight) -> None:
    state = sight.reading.state
    if state == "working":
        _working(w, sight)
    elif state == "auth":
        _logged_out(w, sight)
    elif sight.reading.retrying and w.now_ms - w.s.talk.since_ms < _RETRYING_PATIENCE_MS:
        pacing.rest(w)
    elif state == "limit":
        _limited(w, sight)
    else:
        _erred(w, sight)


def _working(w: Worker, sight: Sight) -> None:
    s, talk = w.s, w.s.talk
    timeout_ms = s.job.task.timeout_ms
    if sight.reading.draft:
        outbox.await_draft(w, sight)
    elif _shows_the_unknown(w, sight):
        text = f"The agent {s.agent} stands still at a screen that segue does not know."
        w.ask(Question("dialog", text, sight.tail, "Attach, and see what it waits for."))
        pacing.rest(w)
    elif s.worked_ms >= timeout_ms:
        _overdue(w)
    else:
        w.withdraw()
        w.take_settlement()
        if not talk.suspected and w.now_ms - talk.changed_ms >= min(_SUSPECT_MS, timeout_ms // 2):
            w.emit(e.Suspected())
        pacing.rest(w, adoption.SWEEP_GAP_MS if adoption.sweeping(w) else None)


def _shows_the_unknown(w: Worker, sight: Sight) -> bool:
    """A built-in program at work shows its input box, unless a command of the user's own starts it."""
    agent = w.agent
    framed_as_a_rule = agent.program is not None and agent.config is not None and not agent.config.command
    return framed_as_a_rule and not sight.framed and w.now_ms - w.s.talk.changed_ms >= _UNKNOWN_SCREEN_MS


def _overdue(w: Worker) -> None:
    s = w.s
    grace_ms = min(max(s.job.task.timeout_ms // 4, _GRACE_MS_MIN), _GRACE_MS_MAX)
    if s.interrupted_ms is not None:
        left_ms = s.interrupted_ms + grace_ms - w.now_ms
        if left_ms > 0:
            pacing.rest(w, min(left_ms, 5000))
        else:
            time_out(w, idle=False)
        return
    w.emit(e.Interrupted(w.now_ms))
    if w.can("keys"):
        keys = PROGRAMS[w.agent.program].interrupt_keys if w.agent.program else ("Escape",)
        w.emit(e.Pressed(keys, "time limit", "interrupt", w.now_ms))
        w.move("press")
    else:
        pacing.rest(w, grace_ms)


def time_out(w: Worker, idle: bool) -> None:
    """An agent that would not stop is closed, since it would go on changing the workspace."""
    s = w.s
    reason = f"The agent ran past its time limit of {duration(s.job.task.timeout_ms)}."
    fault = Fault("timeout", reason, signature=f"timeout:{s.agent}")
    if idle:
        verify.conclude(w, fault)
    else:
        launch.dismiss(w, e.AgentLeaving("replaced", fault=fault))


def duration(ms: int) -> str:
    return f"{ms / 60_000:g} min" if ms % 60_000 == 0 else f"{ms / 1000:g} s"


def _limited(w: Worker, sight: Sight) -> None:
    s, reading, wall_ms = w.s, sight.reading, w.d.wall_ms
    # An agent that will go on unasked keeps its slot, or too many would work at the reset.
    resumes_itself = "automatically" in reading.notice or reading.retrying
    if s.limited_wall_ms is None:
        reset_ms = reset_at(reading.notice, wall_ms, w.setting.utc_offset_ms, s.talk.turn_wall_ms)
        until_ms = (
            wall_ms + _UNKNOWN_RESET_MS if reset_ms is None else max(reset_ms, wall_ms) + _PAST_RESET_MS
        )
        fallback = s.job.task.fallback
        if fallback in s.site.agents and fallback != s.agent:
            w.d.send(COORDINATOR, m.LimitHit(s.job.id, s.agent, until_ms, moved_to=fallback))
            w.note(Note(f"{s.agent} hit its usage limit, and you take over.", sight.tail), "handover")
            launch.dismiss(w, e.AgentLeaving("replaced", successor=fallback))
            return
        if s.question is not None:
            w.withdraw()
        w.emit(e.Limited(until_ms))
        if resumes_itself or s.slot != "seated":
            w.d.send(COORDINATOR, m.LimitHit(s.job.id, s.agent, until_ms))
    assert s.limited_wall_ms is not None
    if wall_ms < s.limited_wall_ms:
        if s.slot == "seated" and not resumes_itself:
            w.emit(e.SlotMoved("parked"))
            w.d.send(COORDINATOR, m.LimitHit(s.job.id, s.agent, s.limited_wall_ms, frees_slot=True))
        w.rest("look", min(s.limited_wall_ms - wall_ms, _LIMIT_POLL_MS))
    elif reading.dialog is not None or reading.retrying:
        launch.dismiss(w, e.AgentLeaving("replaced"))
    else:
        if not s.outbox:
            w.note(Note("The usage limit has been reset. Go on with the task.", reminder=True), "limit")
        outbox.deliver(w, sight)


def _logged_out(w: Worker, sight: Sight) -> None:
    s = w.s
    if w.take_settlement() is not None or (s.question and s.question.kind == "login" and outbox.has_news(w)):
        launch.dismiss(w, e.AgentLeaving("replaced"))  # A new process reads the new login.
        return
    how = PROGRAMS[w.agent.program].login if w.agent.program else "log it in"
    question = Question(
        "login",
        f"The agent {s.agent} is not logged in on {s.site.label}.",
        sight.reading.notice,
        f"There, {how}. Then answer this question.",
        key=f"login:{s.site.name}:{s.agent}",
    )
    w.ask(question, frees_slot=True)
    pacing.rest(w)


def _erred(w: Worker, sight: Sight) -> None:
    s, reading = w.s, sight.reading
    if w.take_settlement() is not None:
        launch.dismiss(w, e.AgentLeaving("replaced"))
    elif reading.retrying or (s.nudges >= _ERROR_NUDGES_MAX and not s.outbox):
        remedy = "Answer this question to start the agent afresh."
        w.ask(Question("stalled", "The agent keeps failing with an error.", reading.notice, remedy))
        pacing.rest(w)
    elif s.outbox or pacing.settled(w, _ERROR_PAUSE_MS << s.nudges):
        if not s.outbox:
            w.note(Note("Your last turn ended in an error. Go on with the task.", reminder=True), "error")
        outbox.deliver(w, sight)
