"""Tells the Worker of a dialog once it takes keys, and presses those that carry out the verdict."""

from ...protocol import worker_events as e
from ..channel import DialogShown, PermissionAsked
from ..reading import Dialog
from . import pacing
from .context import TerminalStep

_AFTER_PRESS_MS = 3_000
"""A dialog may stay on the screen for a moment after it has been answered."""
_STILL_MS = 500
"""Programs ignore keys for a moment after a dialog opens."""
_NO_KEYS = "This Superset CLI cannot press that key. Attach, and answer the dialog yourself."


def shown(step: TerminalStep) -> None:
    session, pressed = step.session, step.session.pressed
    may_be_untaken = session.turn.delivery in ("written", "unknown")
    if may_be_untaken and not step.owner.situation.has_question and step.observed.framed:
        step.emit(e.Sent("taken"))  # Only a turn opens a dialog.
    if pressed and session.look.changed_ms <= pressed.at_ms > step.now_ms - _AFTER_PRESS_MS:
        pacing.rest(step, _AFTER_PRESS_MS)
    elif not step.can("cheap_reads") or pacing.settled(step, _STILL_MS):
        if step.owner.tell(_event(step)):
            return
        if session.pressed is pressed:
            pacing.rest(step)
        else:
            step.owner.move("press")


def choose_keys(step: TerminalStep, verdict: e.Verdict, why: str) -> None:
    keys = _keys(step, accept=verdict in ("allow", "approved", "trust"))
    step.emit(e.Pressed(keys, _subject(step), verdict, step.now_ms, why))


def _event(step: TerminalStep) -> PermissionAsked | DialogShown:
    seen, dialog, tries = step.observed, _dialog(step), step.session.presses
    can_allow, can_deny = bool(_keys(step, accept=True)), bool(_keys(step, accept=False))
    if seen.reading.state == "permission":
        request = (dialog.title, dialog.request, dialog.whole, _subject(step))
        return PermissionAsked(*request, can_allow, can_deny, _NO_KEYS, tries, seen.tail, dialog.folder)
    remedy = dialog.remedy if can_allow else f"Attach, and answer it yourself. {dialog.remedy}".strip()
    trust = seen.reading.state == "trust"
    return DialogShown(dialog.title, trust, can_allow, can_deny, remedy, seen.framed, tries, seen.tail)


def _dialog(step: TerminalStep) -> Dialog:
    return step.observed.reading.dialog or Dialog("A dialog")


def _subject(step: TerminalStep) -> str:
    dialog = _dialog(step)
    if dialog.request and dialog.whole and not dialog.request.startswith("mcp "):
        return dialog.request
    return f"{dialog.title} {step.session.look.digest}"


def _keys(step: TerminalStep, accept: bool) -> tuple[str, ...]:
    dialog = _dialog(step)
    if step.can("keys"):
        return dialog.accept_keys if accept else dialog.refuse_keys
    return ("Enter",) if accept and dialog.enter_accepts else ()
