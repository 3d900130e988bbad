"""One step of the Forge: its state, and the ways in which a step can end."""

from ..backends.forge import calls
from ..protocol import forge_events as events
from ..protocol import messages
from ..protocol.decision import Decision
from ..protocol.effects import Exec, Operate
from ..protocol.forge import TICKET_PREFIX, FollowingEnding
from ..protocol.repository import Operation
from ..protocol.values import COORDINATOR
from .state import ForgeState, Watch

NEXT_LOOK = "look"
"""The key of the Forge's one timer."""

_GAP_MS_MIN, _GAP_MS_MAX = 2_000, 60_000


class Forge:
    __slots__ = ("decision", "emit", "state")

    def __init__(self, state: ForgeState, decision: Decision) -> None:
        self.state = state
        self.decision = decision
        self.emit = decision.emit

    @property
    def watch(self) -> Watch:
        return self.state.current

    def look(self) -> None:
        self.ask("look", "", calls.look(self.watch.consent.pull_request))

    def ask(self, call: events.Call, subject: str, question: Exec) -> None:
        self.emit(events.ForgeCalled(call, subject))
        self.decision.effects.append(question)

    def operate(self, call: events.Call, subject: str, operation: Operation) -> None:
        assert self.watch.place is not None
        self.emit(events.ForgeCalled(call, subject))
        self.decision.effects.append(Operate(TICKET_PREFIX + call, self.watch.place, operation))

    def wait(self, reason: str, for_person: bool = False, delay_ms: int | None = None) -> None:
        """Until the next look. By default the gap doubles for as long as nothing changes."""
        pace, waits = self.watch.pace, events.ForgeWaits(reason, for_person)
        if delay_ms is None and pace.failures:
            self.emit(events.ForgeRecovered())
        if waits != pace.waits:
            self.emit(waits)
        self.decision.alarm(NEXT_LOOK, delay_ms or doubled(_GAP_MS_MIN, pace.same_looks, _GAP_MS_MAX))

    def end(self, ending: FollowingEnding, reason: str = "") -> None:
        self.emit(events.WatchEnded(ending, reason))
        self.decision.send(COORDINATOR, messages.DoneFollowing(ending, reason))


def doubled(first_ms: int, times: int, most_ms: int) -> int:
    return min(first_ms << min(times, most_ms.bit_length()), most_ms)
