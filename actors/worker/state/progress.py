"""Where a job stands: its phase, its slot, and the question that it waits on."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.values import Question, Slot
from .path_search import PathSearch


class Progress(msgspec.Struct):
    phase: str = "ended"
    index: int = 0
    """For a phase that goes through a list, such as the checks."""
    tries: int = 0
    resting: bool = True
    moves: int = 0
    host_away: str | None = None
    """Why its host cannot be reached."""
    slot: Slot = "seated"
    question: Question | None = None
    path_search: PathSearch = msgspec.field(default_factory=PathSearch)

    @property
    def ticket(self) -> str:
        """Names the call that is under way."""
        return f"{self.phase}.{self.moves}"

    @property
    def has_slot(self) -> bool:
        return self.slot == "seated"

    def asks(self, *kinds: str) -> bool:
        return self.question is not None and self.question.kind in kinds


APPLIERS = Appliers[Progress]()
on = APPLIERS.on


@on(e.Moved)
def moved(state: Progress, event: e.Moved) -> None:
    state.phase, state.index, state.tries = event.phase, event.index, event.tries
    state.resting = event.resting
    state.moves += 1


@on(e.Stalled)
def stalled(state: Progress, event: e.Stalled) -> None:
    state.host_away = event.detail if event.stalled else None


@on(e.Asked)
def asked(state: Progress, event: e.Asked) -> None:
    state.question = event.question


@on(e.SlotMoved)
def slot_moved(state: Progress, event: e.SlotMoved) -> None:
    state.slot = event.slot


@on(e.AttemptBegun)
def attempt_begun(state: Progress, event: e.AttemptBegun) -> None:
    state.slot = "seated"


@on(e.Ended)
def ended(state: Progress, event: e.Ended) -> None:
    state.question = None
