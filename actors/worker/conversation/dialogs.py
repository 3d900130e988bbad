"""Answers a dialog by a rule or for a person, once, and asks about any other."""

from ...plan.model import Permissions
from ...policy.permissions import judge
from ...protocol import worker_events as e
from ...protocol.values import Note, Question
from ...screens.reading import Dialog
from ..context import Worker
from . import pacing
from .sight import Sight

_PRESSES_MAX = 3
_AFTER_PRESS_MS = 3_000
"""A dialog may stay on the screen for a moment after it has been answered."""
_STILL_MS = 500
"""Programs ignore keys for a moment after a dialog opens."""
_NO_RULES = Permissions()
_NO_KEYS = "This Superset CLI cannot press that key. Attach, and answer the dialog yourself."


def handle(w: Worker, sight: Sight) -> None:
    talk, dialog = w.s.talk, sight.reading.dialog or Dialog("A dialog")
    if talk.delivery in ("written", "unknown") and w.s.question is None and sight.framed:
        w.emit(e.Sent("taken"))  # Only a turn opens a dialog.
    if talk.pressed and talk.changed_ms <= talk.pressed.at_ms > w.now_ms - _AFTER_PRESS_MS:
        pacing.rest(w, _AFTER_PRESS_MS)
        return
    if w.can("cheap_reads") and not pacing.settled(w, _STILL_MS):
        return
    permission = sight.reading.state == "permission"
    subject = dialog.request if dialog.request and dialog.whole else f"{dialog.title} {talk.digest}"
    verdict, why = _verdict(w, sight, dialog, subject)
    keys = _keys(w, dialog, accept=verdict in ("allow", "approved", "trust"))
    if verdict is None or not keys or talk.presses >= _PRESSES_MAX + (verdict in ("approved", "denied")):
        w.ask(
            _permission(w, sight, dialog, subject, verdict, why) if permission else _other(w, sight, dialog)
        )
        pacing.rest(w)
        return
    w.withdraw()
    w.emit(e.Pressed(keys, subject, verdict, w.now_ms, why))
    if permission and verdict in ("deny", "denied"):
        text = f"Your request was denied ({why}). Do not try it again; go on another way."
        w.note(Note(text, reminder=True), "denial")
    w.move("press")


def _verdict(w: Worker, sight: Sight, dialog: Dialog, subject: str) -> tuple[e.Verdict | None, str]:
    s, state = w.s, sight.reading.state
    ruling = judge(dialog.request, dialog.whole, s.permissions or _NO_RULES)
    if state == "permission" and ruling.verdict == "deny":
        w.take_settlement()
        return "deny", ruling.why
    if settle := w.take_settlement():
        shown = subject if state == "permission" else dialog.title
        if settle.approved is not None and settle.question.request == shown:
            return ("approved", "a person") if settle.approved else ("denied", settle.text or "a person")
    if state == "permission":
        return "allow" if ruling.verdict == "allow" else None, ruling.why
    return ("trust", "segue made this workspace") if state == "trust" and s.made else (None, "")


def _keys(w: Worker, dialog: Dialog, accept: bool) -> tuple[str, ...]:
    if w.can("keys"):
        return dialog.accept_keys if accept else dialog.refuse_keys
    return ("Enter",) if accept and dialog.enter_accepts else ()


def _permission(
    w: Worker, sight: Sight, dialog: Dialog, subject: str, verdict: e.Verdict | None, why: str
) -> Question:
    approvable = verdict != "deny" and bool(_keys(w, dialog, accept=True))
    deniable = bool(_keys(w, dialog, accept=False))
    request = dialog.request or dialog.title
    if verdict == "deny":
        text = f"The agent asks for something that is denied ({why}): {request}"
    else:
        text = f"The agent asks permission: {request}"
    cut = "" if dialog.whole else "The screen may not show the whole request.\n"
    remedy = "" if approvable and deniable else _NO_KEYS if not approvable else f"To deny: {_NO_KEYS}"
    evidence = f"{why[:1].upper()}{why[1:]}." if dialog.whole else cut + sight.tail
    return Question("permission", text, evidence, remedy, subject, approvable, deniable)


def _other(w: Worker, sight: Sight, dialog: Dialog) -> Question:
    s = w.s
    approvable = bool(_keys(w, dialog, accept=True))
    remedy = dialog.remedy if approvable else f"Attach, and answer it yourself. {dialog.remedy}".strip()
    return Question(
        "dialog",
        f"The agent {s.agent} shows a dialog: {dialog.title}",
        sight.tail,
        remedy,
        dialog.title,
        approvable,
        key=f"dialog:{s.site.name}:{s.agent}:{dialog.title}" if sight.framed else None,
    )
