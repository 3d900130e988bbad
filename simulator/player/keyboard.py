"""Answers the calls that type into a terminal or close it, with the recorded call that meant the same."""

from .calls import Words, printed
from .sends import Intent, intent_of, said_in, typed_by
from .session import Answer, Session, as_recorded
from .tape import Tape


def send(session: Session, tape: Tape, words: Words) -> Answer | None:
    index = _match(session, tape, words)
    if index is None:
        return None
    for stretch in tape.stretches[tape.index + 1 : index]:
        assert stretch.send is not None
        session.remark(
            f"Line {stretch.send.line}: these keys were passed over, since the next send did the job."
        )
    call = tape.stretches[index].send
    assert call is not None
    tape.enter(index, session.now_ms + session.early_ms(call))
    if session.recording.exported:
        return session.on_time(call)
    if (text := typed_by(call.words).text) and said_in(text) != said_in(words.flag("text")):
        session.remark(f"Line {call.line}: segue's own message stands for the recorded one.")
    # By hand, a send may have waited for the whole turn.
    return as_recorded(call._replace(took_ms=min(call.took_ms, 2000)))


def _match(session: Session, tape: Tape, words: Words) -> int | None:
    typed, intent = typed_by(words), _intent(tape, words)
    for index, stretch in enumerate(tape.stretches[tape.index + 1 :], tape.index + 1):
        assert stretch.send is not None
        recorded = typed_by(stretch.send.words)
        alike = bool(recorded.text) == bool(typed.text) and recorded.keys == typed.keys
        if (
            alike and (session.recording.exported or stretch.intent == intent)
        ) or stretch.intent == intent != "keys":
            return index
        if stretch.intent != "keys" or recorded.text or not {"Up", "Down"}.issuperset(recorded.keys):
            return None
    return None


def _intent(tape: Tape, words: Words) -> Intent:
    typed = typed_by(words)
    reading = tape.reading(tape.stretch.screens[tape.shown].call) if tape.shown >= 0 else None
    return "message" if typed.text else intent_of(typed, reading.dialog if reading else None)


def close(session: Session, tape: Tape) -> Answer:
    call = tape.closes.popleft() if tape.closes else None
    if call is None or not (session.recording.exported or call.failure is None):
        tape.closed = True
        return session.model("terminals close", printed({"terminalId": tape.id, "status": "disposed"}))
    tape.closed = call.failure is None
    return as_recorded(call)
