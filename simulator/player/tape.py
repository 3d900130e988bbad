"""One recorded terminal: what it showed, cut into stretches by what was sent to it.

Within a stretch, time runs as it did in the recording. The tape then waits at the stretch's end until
that send is played, however long that takes. So nothing that followed a send shows before one.
"""

from bisect import bisect_right
from collections import deque
from typing import NamedTuple

from ...actors.agents.reading import Reading
from ...actors.agents.terminal.screen.reader import read_screen
from ...actors.protocol.failure import Failure
from ...actors.protocol.sessions import ReadScreen, Screen, Terminal
from .calls import Recorded
from .sends import Intent, Typed, intent_of, typed_by

NOWHERE = Terminal("", "", "")


class Seen(NamedTuple):
    at_ms: int
    call: Recorded
    word: str = ""
    """The agent's state, where the call gave one."""


class Stretch:
    def __init__(self, from_ms: int, send: Recorded | None = None, intent: Intent = "keys") -> None:
        self.from_ms = from_ms
        self.send = send
        """What began it. The first stretch has none."""
        self.intent: Intent = intent
        self.screens: list[Seen] = []
        self.states: list[Seen] = []
        self.answers: list[Seen] = []
        """From `agents read`."""

    @property
    def last_ms(self) -> int:
        return max(
            (seen[-1].at_ms for seen in (self.screens, self.states, self.answers) if seen),
            default=self.from_ms,
        )


def latest(seen: list[Seen], at_ms: int) -> int:
    """The index of the last one up to that moment, or -1."""
    return bisect_right(seen, at_ms, key=lambda each: each.at_ms) - 1


def screen_in(call: Recorded) -> Screen | None:
    screen = call.reply(ReadScreen(NOWHERE))
    return None if isinstance(screen, Failure) else screen


class Tape:
    def __init__(self, id: str, workspace: str, from_ms: int) -> None:
        self.id = id
        self.workspace = workspace
        self.task = ""
        self.stretches = [Stretch(from_ms)]
        self.closes: deque[Recorded] = deque()
        self.ends_ms: int | None = None
        """When it was closed in the recording."""
        self.index = 0
        self.ahead_ms: int | None = None
        """Recorded time less virtual time. None until the tape has started."""
        self.shown = -1
        """The stretch's latest screen that a read has been given."""
        self.has_been_read = False
        self.closed = False
        self._last_screen: Recorded | None = None
        self._keys_since: tuple[str, ...] = ()

    # Recording.

    def add_screen(self, call: Recorded) -> None:
        self.stretches[-1].screens.append(Seen(call.at_ms, call))
        if call.output.exit == 0:
            self._last_screen, self._keys_since = call, ()

    def add_send(self, call: Recorded) -> None:
        typed = typed_by(call.words)
        reading = self._last_screen and self.reading(self._last_screen)
        dialog = reading.dialog if reading else None
        # Keys that moved the selection, with no read after them, are part of this answer.
        keys = (*self._keys_since, *typed.keys) if typed.keys else ()
        intent = intent_of(Typed(typed.text, keys), dialog)
        self.stretches.append(Stretch(call.at_ms, call, intent))
        if call.output.exit == 0 and intent in ("approve", "deny"):
            self._last_screen, self._keys_since = None, ()
        elif call.output.exit == 0 and keys:
            self._keys_since = keys

    def add_state(self, seen: Seen) -> None:
        """A wait is placed at its end, which may be after sends that began later."""
        stretch = next(
            (each for each in reversed(self.stretches) if each.from_ms <= seen.at_ms), self.stretches[0]
        )
        stretch.states.insert(latest(stretch.states, seen.at_ms) + 1, seen)

    def reading(self, call: Recorded) -> Reading | None:
        screen = screen_in(call)
        return screen and read_screen(screen.text, self.task, None, screen.cols)

    # Playing.

    @property
    def stretch(self) -> Stretch:
        return self.stretches[self.index]

    @property
    def following(self) -> Stretch | None:
        return self.stretches[self.index + 1] if self.index + 1 < len(self.stretches) else None

    @property
    def has_unseen(self) -> bool:
        return not self.closed and self.shown < len(self.stretch.screens) - 1

    def start(self, now_ms: int) -> None:
        if self.ahead_ms is None:
            self.ahead_ms = self.stretch.from_ms - now_ms

    def moment_ms(self, now_ms: int) -> int:
        assert self.ahead_ms is not None
        return now_ms + self.ahead_ms

    def enter(self, index: int, now_ms: int) -> None:
        self.index, self.shown, self.has_been_read = index, -1, False
        self.ahead_ms = self.stretch.from_ms - now_ms

    def skip(self, length_ms: int) -> None:
        assert self.ahead_ms is not None
        self.ahead_ms += length_ms
