"""Types notes to an agent: only just after a look that showed it idle, and never twice blindly."""

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.sessions import SendKeys, SendText
from ...protocol.values import Question
from ...screens.follow_up import PREFIX, follow_up
from .. import prompt
from ..context import Call, Phase, Worker
from . import pacing
from .sight import Sight, is_fresh, mark

_LINE_ROOM_BYTES = 700
_TRIES_MAX = 3
_WRITTEN_GRACE_MS = 10_000
_UNKNOWN_GRACE_MS = 45_000
"""A remote call that timed out may still take effect."""
_DRAFT_PATIENCE_MS = 120_000
_ENTER_GAP_MS = 2_000
_PLAIN_ENTER_MS = 60_000
_DELIVERY_POLL_MS = 3_000


def has_news(w: Worker) -> bool:
    """Whether something waits that the agent's present report cannot have answered."""
    return any(not note.reminder for note in w.s.outbox)


def deliver(w: Worker, sight: Sight) -> None:
    s, talk = w.s, w.s.talk
    if sight.reading.draft:
        await_draft(w, sight)
        return
    w.withdraw()
    if s.slot != "seated":
        pacing.rest(w)
    elif s.enclosed < len(s.notes):
        w.move("enclose", len(s.notes))
    else:
        w.leave_limit()
        turn, report = talk.turn + 1, sight.reading.report
        floor = turn if has_news(w) else talk.floor
        old = mark(report) if report.kind in ("done", "blocked") else ""
        w.emit(e.Typed(_line(w, turn), turn, floor, w.now_ms, w.d.wall_ms, report.count, old))
        w.move("type")


def _line(w: Worker, turn: int) -> str:
    s = w.s
    news = has_news(w)
    notes = [(number, note) for number, note in enumerate(s.outbox, s.told) if note.reminder != news]
    texts: list[str] = []
    chars_max = _LINE_ROOM_BYTES
    while not texts or (len(" ".join(texts).encode()) > _LINE_ROOM_BYTES and chars_max > 20):
        texts = [prompt.note_text(s.job, number, note, chars_max) for number, note in notes]
        chars_max = chars_max * 2 // 3
    return follow_up(
        f"[turn {turn}] {' '.join(texts)} Then end your reply with a new report, with turn: {turn}"
    )


def await_draft(w: Worker, sight: Sight) -> None:
    if w.now_ms - w.s.talk.changed_ms >= _DRAFT_PATIENCE_MS:
        text = "There is unsent text in the agent's input box, so segue will not type there."
        w.ask(Question("dialog", text, sight.reading.draft, "Attach, and send the text or clear it."))
    pacing.rest(w)


def confirm(w: Worker, sight: Sight) -> bool:
    """True while the last line is not known to have been taken, and that has been dealt with."""
    talk, reading = w.s.talk, sight.reading
    typed = talk.typed
    if typed is None or talk.delivery == "taken":
        return False
    if reading.draft.startswith((PREFIX[:-2], "[Pasted")):
        _submit(w, sight)
        return True
    if _may_be_unsent(w, sight, typed):
        if pacing.settled(w, _PLAIN_ENTER_MS):
            _enter(w)
        return True
    changed = talk.changed_ms > typed.at_ms
    answered = reading.report.turn == str(talk.turn) and is_fresh(reading.report, talk)
    plausible = talk.delivery != "lost" and not reading.draft
    stirred = plausible and sight.framed and reading.state == "working"
    if answered or stirred or is_echoed(w, sight):
        w.emit(e.Sent("echoed"))
    elif (talk.delivery == "written" and not sight.framed) or (plausible and changed):
        w.emit(e.Sent("taken"))
    else:
        _resend(w, sight, typed)
        return True
    return False


def is_echoed(w: Worker, sight: Sight) -> bool:
    return f"[turn{w.s.talk.turn}]" in "".join(sight.text.split())


def _submit(w: Worker, sight: Sight) -> None:
    talk = w.s.talk
    if not pacing.settled(w, _ENTER_GAP_MS):
        return
    if w.now_ms - talk.stirred_ms < _ENTER_GAP_MS:
        pacing.rest(w, _ENTER_GAP_MS)
    elif talk.presses >= _TRIES_MAX:
        _undeliverable(w, sight)
    else:
        _enter(w)


def _may_be_unsent(w: Worker, sight: Sight, typed: e.Typed) -> bool:
    """Plain output does not show whether the Enter arrived. If nothing follows the line, it gets one more."""
    pressed = w.s.talk.pressed
    if sight.framed or w.can("cheap_reads") or (pressed is not None and pressed.at_ms > typed.at_ms):
        return False
    return "".join(sight.tail.split()).endswith("".join(typed.line.split()))


def _enter(w: Worker) -> None:
    w.emit(e.Pressed(("Enter",), f"turn {w.s.talk.turn}", "submit", w.now_ms))
    w.move("press")


def _resend(w: Worker, sight: Sight, typed: e.Typed) -> None:
    talk = w.s.talk
    grace_ms = {"lost": 0, "written": _WRITTEN_GRACE_MS}.get(talk.delivery, _UNKNOWN_GRACE_MS)
    if sight.reading.draft:
        await_draft(w, sight)
    elif w.now_ms - typed.at_ms < grace_ms or sight.reading.state == "working":
        pacing.rest(w, _DELIVERY_POLL_MS)
    elif talk.retypes >= _TRIES_MAX and talk.delivery != "lost" and w.take_settlement() is None:
        _undeliverable(w, sight)
    else:
        w.withdraw()
        w.emit(e.Typed(typed.line, typed.turn, typed.floor, w.now_ms, w.d.wall_ms))
        w.move("type")


def _undeliverable(w: Worker, sight: Sight) -> None:
    remedy = "Attach, and see what keeps the message from being sent."
    w.ask(Question("dialog", "The agent does not take segue's message.", sight.tail, remedy))
    pacing.rest(w)


def _type(w: Worker, _: int) -> Call:
    typed = w.s.talk.typed
    assert typed is not None
    hooked = w.s.talk.hint in ("idle", "working") and w.can("send_wait")
    return SendText(w.terminal(), typed.line, confirm=hooked)


def _typed(w: Worker, _: None) -> None:
    w.emit(e.Sent("written"))
    pacing.rest(w, _DELIVERY_POLL_MS)


def _type_failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "waited":
        _typed(w, None)
    elif failure.kind == "unknown":
        w.emit(e.Sent("unknown"))
        w.rest("look", 1000)
    else:
        w.emit(e.Sent("lost"))
        _unsent(w, failure)


def _unsent(w: Worker, failure: Failure) -> None:
    """The screen may have changed by the next try, so that begins with a look."""
    if failure.kind == "gone":
        w.emit(e.Hinted("", w.now_ms))
        w.rest("look", _DELIVERY_POLL_MS)
    else:
        w.recover(failure, "look")


def _press(w: Worker, _: int) -> Call:
    pressed = w.s.talk.pressed
    assert pressed is not None
    return SendKeys(w.terminal(), pressed.keys)


def _pressed(w: Worker, _: object) -> None:
    w.rest("look", 300 if w.can("cheap_reads") else 1000)


def _press_failed(w: Worker, failure: Failure) -> None:
    if failure.kind in ("unreachable", "auth"):
        w.emit(e.PressLost())
        _unsent(w, failure)
        return
    pressed = w.s.talk.pressed
    if failure.kind == "unknown" and pressed is not None and pressed.verdict == "submit":
        w.emit(e.PressLost())  # If the line is still unsent at the next look, it was.
    w.rest("look", _DELIVERY_POLL_MS)


PHASES = {"type": Phase(_type, _typed, _type_failed), "press": Phase(_press, _pressed, _press_failed)}
