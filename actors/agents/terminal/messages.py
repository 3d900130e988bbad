"""Types a message to an agent: only just after a look that showed it idle, and never twice blindly.

Each message begins a numbered turn, and asks for a report with that number. A message with news makes all
earlier reports stale, so it becomes the oldest valid turn; a mere reminder leaves that as it is.

A terminal gives no receipt. So a line's delivery goes from "typing" to "written", "unknown" or "lost", by how
the call ended, and to "taken" only when a later screen shows its echo, its answer or new work. Until then no
other event is told. A line that stays in the input box gets Enter again, and one that never showed is
retyped.
"""

from collections.abc import Callable

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import SendKeys, SendText
from ...protocol.values import Question
from ..envelope import turn_message
from ..programs import PROGRAMS
from . import pacing
from .context import TerminalStep
from .follow_up import PREFIX, follow_up
from .observation import is_fresh, mark

_LINE_ROOM_BYTES = 700
_NOTE_CHARS_MIN = 20
_TRIES_MAX = 3
_WRITTEN_GRACE_MS = 10_000
_UNKNOWN_GRACE_MS = 45_000
"""A remote call that timed out may still take effect."""
_DRAFT_PATIENCE_MS = 120_000
_PROBE_STILL_MS = 5_000
"""A person who is typing has changed the text by then."""
_PROBE_AGAIN_MS = 60_000
"""Somebody has been typing there. A suggestion comes back when they clear the box."""
_ENTER_GAP_MS = 2_000
_PLAIN_ENTER_MS = 60_000
_DELIVERY_POLL_MS = 3_000


def begin_turn(step: TerminalStep, words: Callable[[int], str], is_news: bool) -> None:
    turn, report = step.session.turn, step.observed.reading.report
    number = turn.number + 1
    line = follow_up(turn_message(number, _fitted(words)))
    old = mark(report) if report.kind in ("done", "blocked") else ""
    oldest_valid = number if is_news else turn.oldest_valid
    step.emit(e.Typed(line, number, oldest_valid, step.now_ms, step.owner.wall_ms, report.count, old))
    step.owner.move("type")


def _fitted(words: Callable[[int], str]) -> str:
    chars_max = _LINE_ROOM_BYTES
    while len((text := words(chars_max)).encode()) > _LINE_ROOM_BYTES:
        if (chars_max := chars_max * 2 // 3) <= _NOTE_CHARS_MIN:
            break
    return text


def was_put_back(step: TerminalStep) -> bool:
    """Esc before the model's first reply can return the message to the input box, where nobody clears it.

    Such an agent counts as not having stopped, and so is closed.
    """
    pressed = step.session.pressed
    if pressed is None or pressed.verdict != "interrupt" or step.now_ms - pressed.at_ms > _DRAFT_PATIENCE_MS:
        return False
    return step.observed.reading.draft.startswith((PREFIX[:-2], "[segue ", "[Pasted"))


def await_draft(step: TerminalStep) -> None:
    if _probes(step):
        return
    if step.now_ms - step.session.look.changed_ms >= _DRAFT_PATIENCE_MS:
        text = "There is unsent text in the agent's input box, so segue will not type there."
        remedy = "Attach, and send the text or clear it."
        step.owner.ask(Question("dialog", text, step.observed.reading.draft, remedy))
    pacing.rest(step)


def _probes(step: TerminalStep) -> bool:
    """Without colours a suggestion can look just like a draft. A space makes it vanish, and sends nothing."""
    reading, pressed = step.observed.reading, step.session.pressed
    if not step.may_suggest or reading.program is None or reading.state == "working":
        return False
    turn = f"turn {step.session.turn.number}: "
    subject = turn + reading.draft.replace(" ", "")
    earlier = pressed.subject if pressed and pressed.verdict == "probe" else ""
    if earlier == subject or not PROGRAMS[reading.program].screen.may_suggest(reading.draft):
        return False
    if pacing.settled(step, _PROBE_AGAIN_MS if earlier.startswith(turn) else _PROBE_STILL_MS):
        step.emit(e.Pressed((" ",), subject, "probe", step.now_ms))
        step.owner.move("press")
    return True


def is_unconfirmed(step: TerminalStep) -> bool:
    """True while the last line is not known to have been taken. It then sees to that."""
    turn, seen, reading = step.session.turn, step.observed, step.observed.reading
    typed = turn.typed
    if typed is None or turn.delivery == "taken":
        return False
    if reading.draft.startswith((PREFIX[:-2], "[Pasted")):
        _submit(step)
        return True
    if _may_be_unsent(step, typed):
        if pacing.settled(step, _PLAIN_ENTER_MS):
            _enter(step)
        return True
    changed = step.session.look.changed_ms > typed.at_ms
    answered = reading.report.turn == str(turn.number) and is_fresh(reading.report, turn)
    plausible = turn.delivery != "lost" and not reading.draft
    set_to_work = plausible and seen.framed and reading.state == "working"
    if answered or set_to_work or is_echoed(step):
        step.emit(e.Sent("echoed"))
    elif (turn.delivery == "written" and not seen.framed) or (plausible and changed):
        step.emit(e.Sent("taken"))
    else:
        _resend(step, typed)
        return True
    return False


def is_echoed(step: TerminalStep) -> bool:
    return f"[turn{step.session.turn.number}]" in "".join(step.observed.text.split())


def _submit(step: TerminalStep) -> None:
    if not pacing.settled(step, _ENTER_GAP_MS):
        return
    if step.now_ms - step.session.last_input_ms < _ENTER_GAP_MS:
        pacing.rest(step, _ENTER_GAP_MS)
    elif step.session.presses >= _TRIES_MAX:
        _undeliverable(step)
    else:
        _enter(step)


def _may_be_unsent(step: TerminalStep, typed: e.Typed) -> bool:
    """Plain output does not show whether the Enter arrived. If nothing follows the line, it gets one more."""
    pressed = step.session.pressed
    if (
        step.observed.framed
        or step.can("cheap_reads")
        or (pressed is not None and pressed.at_ms > typed.at_ms)
    ):
        return False
    return "".join(step.observed.tail.split()).endswith("".join(typed.line.split()))


def _enter(step: TerminalStep) -> None:
    step.emit(e.Pressed(("Enter",), f"turn {step.session.turn.number}", "submit", step.now_ms))
    step.owner.move("press")


def _resend(step: TerminalStep, typed: e.Typed) -> None:
    turn, reading = step.session.turn, step.observed.reading
    grace_ms = {"lost": 0, "written": _WRITTEN_GRACE_MS}.get(turn.delivery, _UNKNOWN_GRACE_MS)
    if reading.draft:
        await_draft(step)
    elif step.now_ms - typed.at_ms < grace_ms or reading.state == "working":
        pacing.rest(step, _DELIVERY_POLL_MS)
    elif turn.retypes >= _TRIES_MAX and turn.delivery != "lost" and step.owner.take_answer() is None:
        _undeliverable(step)
    else:
        step.owner.withdraw()
        step.emit(e.Typed(typed.line, typed.turn, typed.oldest_valid_turn, step.now_ms, step.owner.wall_ms))
        step.owner.move("type")


def _undeliverable(step: TerminalStep) -> None:
    remedy = "Attach, and see what keeps the message from being sent."
    step.owner.ask(Question("dialog", "The agent does not take segue's message.", step.observed.tail, remedy))
    pacing.rest(step)


def _type(step: TerminalStep, _: int) -> Call:
    typed = step.session.turn.typed
    assert typed is not None
    hooked = step.session.hint.word in ("idle", "working") and step.can("send_wait")
    return SendText(step.terminal(), typed.line, confirm=hooked)


def _typed(step: TerminalStep, _: None) -> None:
    step.emit(e.Sent("written"))
    pacing.rest(step, _DELIVERY_POLL_MS)


def _type_failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind == "waited":
        _typed(step, None)
    elif failure.kind == "unknown":
        step.emit(e.Sent("unknown"))
        step.sleep(1000)
    else:
        step.emit(e.Sent("lost"))
        _unsent(step, failure)


def _unsent(step: TerminalStep, failure: Failure) -> None:
    """The screen may have changed by the next try, so that begins with a look."""
    if failure.kind == "gone":
        step.emit(e.Hinted("", step.now_ms))
        step.sleep(_DELIVERY_POLL_MS)
    else:
        step.owner.recover(failure, "look")


def _press(step: TerminalStep, _: int) -> Call:
    pressed = step.session.pressed
    assert pressed is not None
    return SendKeys(step.terminal(), pressed.keys)


def _pressed(step: TerminalStep, _: object) -> None:
    step.sleep(300 if step.can("cheap_reads") else 1000)


def _press_failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind in ("unreachable", "auth"):
        step.emit(e.PressLost())
        _unsent(step, failure)
        return
    pressed = step.session.pressed
    if failure.kind == "unknown" and pressed is not None and pressed.verdict in ("submit", "probe"):
        step.emit(e.PressLost())  # If the box is the same at the next look, it was.
    step.sleep(_DELIVERY_POLL_MS)


PHASES: dict[str, Phase[TerminalStep]] = {
    "type": Phase(_type, _typed, _type_failed),
    "press": Phase(_press, _pressed, _press_failed),
}
