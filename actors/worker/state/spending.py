"""What the job's agent has used, and how it stands with its budgets."""

from typing import NamedTuple

import msgspec

from ...plan.model import Unit
from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.sessions import AgentInfo
from ...protocol.usage import Usage


class Stopping(NamedTuple):
    """When segue has tried to stop a turn."""

    first_ms: int
    latest_ms: int


class Spending(msgspec.Struct):
    name: str = ""
    agent: AgentInfo | None = None
    """Both of the latest agent as it was launched, whoever is to follow it and whatever the plan says now."""
    totals: dict[str, Usage] = {}
    """By meter: what the Coordinator has been told of that agent."""
    unknown_units: tuple[Unit, ...] = ()
    """Likewise."""
    has_replied: bool = False
    """Its usage has grown in this turn."""
    capped: bool = False
    stopping: Stopping | None = None
    gave_way: bool = False
    """Until it has a slot again."""

    def launched(self, name: str, agent: AgentInfo | None) -> None:
        if name != self.name:
            self.totals, self.unknown_units = {}, ()
        self.name, self.agent, self.stopping, self.has_replied = name, agent, None, False


APPLIERS = Appliers[Spending]()
on = APPLIERS.on


@on(e.Metered)
def metered(state: Spending, event: e.Metered) -> None:
    if not state.has_replied and event.total.tokens != state.totals.get(event.meter, Usage()).tokens:
        state.has_replied, state.stopping = True, None
    state.totals[event.meter] = event.total


@on(e.UnitsMissed)
def units_missed(state: Spending, event: e.UnitsMissed) -> None:
    state.unknown_units = event.units


@on(e.CapMoved)
def cap_moved(state: Spending, event: e.CapMoved) -> None:
    state.capped = event.capped


@on(e.TurnStopping)
def turn_stopping(state: Spending, event: e.TurnStopping) -> None:
    state.stopping = Stopping(state.stopping.first_ms if state.stopping else event.at_ms, event.at_ms)


@on(e.TurnStopped)
def turn_stopped(state: Spending, event: e.TurnStopped) -> None:
    state.stopping = None


@on(e.Reported)
def reported(state: Spending, event: e.Reported) -> None:
    state.stopping = None


@on(e.Typed)
def typed(state: Spending, event: e.Typed) -> None:
    state.stopping, state.has_replied = None, False


@on(e.GaveWay)
def gave_way(state: Spending, event: e.GaveWay) -> None:
    state.gave_way, state.stopping = True, None


@on(e.SlotMoved)
def slot_moved(state: Spending, event: e.SlotMoved) -> None:
    if event.slot == "seated":
        state.capped = state.gave_way = False


@on(e.AttemptBegun)
def attempt_begun(state: Spending, event: e.AttemptBegun) -> None:
    state.capped, state.gave_way, state.stopping = False, False, None
