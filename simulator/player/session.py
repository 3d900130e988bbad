"""What the parts of the player share while a recording is played."""

from collections.abc import Sequence
from typing import NamedTuple

from ...actors.engine.ledger import Ledger
from ...actors.protocol.sessions import Output
from ...actors.worker.state.root import WorkerState
from ..timeline import Timeline
from .calls import Recorded
from .recording import Recording
from .tape import Tape

SLACK_MS = 100
"""A call this much before a recorded one is that call: real time has delays that virtual time lacks."""
HOLD_MS_MAX = 30_000
"""A call may wait this long for its recorded moment. segue gives a call 45 s."""
_SYNC_MS = 2
"""The driver spends this before each call, and a recorded duration includes it."""


class Answer(NamedTuple):
    output: Output
    after_ms: int = 50


def as_recorded(call: Recorded, after_ms: int = 0) -> Answer:
    return Answer(call.output, after_ms + duration_ms(call.took_ms))


def duration_ms(took_ms: int) -> int:
    return max(took_ms - _SYNC_MS, 0)


class Session:
    def __init__(self, recording: Recording, ledger: Ledger, timeline: Timeline) -> None:
        self.recording = recording
        self.ledger = ledger
        self.timeline = timeline
        self.remarks: dict[str, None] = {}
        self.modelled: dict[str, None] = {}

    @property
    def now_ms(self) -> int:
        return self.timeline.now_ms

    def early_ms(self, call: Recorded) -> int:
        """How long a reply is held, so that an export's run does not get ahead of the recorded one."""
        early_ms = min(call.at_ms - self.now_ms, HOLD_MS_MAX - call.took_ms)
        return max(early_ms, 0) if self.recording.exported else 0

    def on_time(self, call: Recorded) -> Answer:
        return as_recorded(call, self.early_ms(call))

    def remark(self, note: str) -> None:
        self.remarks[note] = None

    def model(self, what: str, output: Output) -> Answer:
        self.modelled[what] = None
        return Answer(output)

    def at_the_time(self, calls: Sequence[Recorded]) -> Recorded | None:
        """The latest of these calls so far, or the first if none has been made yet."""
        return next(
            (call for call in reversed(calls) if call.at_ms <= self.now_ms + SLACK_MS),
            calls[0] if calls else None,
        )

    def tape_of(self, worker: WorkerState | None) -> Tape | None:
        tape = (
            self.recording.tapes.get(worker.terminals.current)
            if worker and worker.terminals.current
            else None
        )
        return tape if tape and tape.ahead_ms is not None and not tape.closed else None
