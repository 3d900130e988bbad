"""Answers the calls that look at an agent: its screen, its hooks' state, and its exact words."""

from ...actors.agents.envelope import parse_report
from ...actors.protocol.failure import Failure
from ...actors.protocol.sessions import Output, ReadTranscript
from .calls import Recorded, Words, error, printed
from .session import HOLD_MS_MAX, SLACK_MS, Answer, Session, as_recorded
from .tape import NOWHERE, Tape, latest

_STALE_MS = 90_000
"""How long the last screen is taken to stay. It covers every pause that segue makes to be sure."""
_UNKNOWN = "starting"
"""The state that promises nothing."""


def gone(terminal: str) -> Output:
    return error(f'Terminal session "{terminal}" is not active; create it before connecting.')


class Screens:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._spent: set[int] = set()
        """The lines of passing failures that have been played."""

    def read(self, tape: Tape, patient: bool) -> Answer | None:
        """None once the recording has nothing more to say, unless the reader only waits for a person."""
        session, stretch = self._session, tape.stretch
        moment_ms, screens = tape.moment_ms(session.now_ms), stretch.screens
        last_ms = max(stretch.last_ms, tape.following.from_ms if tape.following else tape.ends_ms or 0)
        # An export's next send is segue's own, which may come late when the job had to wait for a slot.
        patient = patient or (session.recording.exported and tape.following is not None)
        if moment_ms > last_ms + _STALE_MS and tape.has_been_read and not tape.has_unseen and not patient:
            return None
        tape.has_been_read = True
        index = latest(screens, moment_ms + SLACK_MS)
        if index == len(screens) - 1 and (said := self._newer_words(tape, moment_ms)):
            tape.shown = index
            return session.model("screens (from `agents read`)", printed({"text": f"{said}\n\n> "}))
        wait_ms = 0
        if index <= tape.shown < len(screens) - 1:
            # A screen is vouched for only at its own moment, so the read waits for the next one.
            wait_ms = max(screens[tape.shown + 1].at_ms - moment_ms, 0)
            if wait_ms <= HOLD_MS_MAX or self._invites_action(tape):
                index = tape.shown + 1
                tape.skip(max(wait_ms - HOLD_MS_MAX, 0))
                wait_ms = min(wait_ms, max(HOLD_MS_MAX - screens[index].call.took_ms, 0))
            else:
                wait_ms = 0
        index = tape.shown = max(index, tape.shown)
        if call := self._standing(tape, index):
            return as_recorded(call, wait_ms)
        return session.model("blank screens (before the first recorded read)", printed({"text": ""}))

    def _invites_action(self, tape: Tape) -> bool:
        """Whether segue would act on the last screen if it stayed, where the recording shows no need."""
        if tape.shown < 0:
            return tape.index > 0
        reading = tape.reading(tape.stretch.screens[tape.shown].call)
        return (
            not self._session.recording.exported
            and reading is not None
            and reading.state in ("idle", "exited")
        )

    def _standing(self, tape: Tape, index: int) -> Recorded | None:
        """The latest read up to this one. A reply that was lost or cut short is so only once."""
        earlier = (
            seen for stretch in reversed(tape.stretches[: tape.index]) for seen in reversed(stretch.screens)
        )
        for seen in (*reversed(tape.stretch.screens[max(index - 50, 0) : index + 1]), *earlier):
            call = seen.call
            if call.line in self._spent:
                continue
            if call.failure == "unknown" or (call.failure is None and call.value("text") is None):
                self._spent.add(call.line)
            return call
        return None

    def _newer_words(self, tape: Tape, moment_ms: int) -> str:
        """What `agents read` gave after the last screen, if the turn had ended."""
        stretch = tape.stretch
        index = latest(stretch.answers, moment_ms + SLACK_MS)
        if index < 0 or (stretch.screens and stretch.screens[-1].at_ms > stretch.answers[index].at_ms):
            return ""
        said = stretch.answers[index].call.reply(ReadTranscript(NOWHERE))
        if isinstance(said, Failure):
            return ""
        at_rest = not self._session.recording.exported and self.state(tape) == "idle"
        return said if at_rest or parse_report(said, tape.task).kind in ("done", "blocked") else ""

    def transcript(self, tape: Tape) -> Answer:
        answers = tape.stretch.answers
        wait_ms = answers[0].at_ms - tape.moment_ms(self._session.now_ms) if answers else _STALE_MS
        if wait_ms > HOLD_MS_MAX:
            return self._session.model("agents read", error("No transcript for that terminal"))
        index = latest(answers, tape.moment_ms(self._session.now_ms) + SLACK_MS)
        return as_recorded(answers[max(index, 0)].call, wait_ms if index < 0 else 0)

    def state(self, tape: Tape, slack_ms: int = SLACK_MS) -> str:
        stretch, moment_ms = tape.stretch, tape.moment_ms(self._session.now_ms) + slack_ms
        index = latest(stretch.states, moment_ms)
        if self._session.recording.exported:
            earlier = [each.states[-1] for each in tape.stretches[: tape.index] if each.states]
            return stretch.states[index].word if index >= 0 else earlier[-1].word if earlier else "none"
        if index < 0:
            return _UNKNOWN
        # By hand, one may ask once and then only read. "working" would keep segue from reading too.
        seen = stretch.states[index]
        outdated = seen.word == "working" and index == len(stretch.states) - 1
        return _UNKNOWN if outdated else seen.word

    def snapshot(self, words: Words) -> Answer:
        """Each terminal has its own place in the recording, so the reply is put together from them."""
        session, recording = self._session, self._session.recording
        calls = [
            call for call in recording.by_command["snapshot"] if call.words.flag("host") == words.flag("host")
        ]
        call = session.at_the_time(calls) if recording.exported else None
        if call is not None and call.value("workspaces") is None and call.line not in self._spent:
            self._spent.add(call.line)
            return as_recorded(call)
        tapes = (tape for tape in recording.tapes.values() if tape.ahead_ms is not None and not tape.closed)
        terminals = [{"id": tape.id, "agent": {"state": self.state(tape)}} for tape in tapes]
        output = printed({"workspaces": [{"terminals": terminals}]})
        if call is None:
            return session.model("snapshot", output)
        return as_recorded(call._replace(output=output, took_ms=min(call.took_ms, 2000)))
