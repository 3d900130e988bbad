"""What the job's agents have used."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.sessions import AgentInfo
from ...protocol.usage import Usage


class Spending(msgspec.Struct):
    name: str = ""
    agent: AgentInfo | None = None
    """Both of the latest agent as it was launched, whoever is to follow it and whatever the plan says now."""
    totals: dict[str, Usage] = {}
    """By meter: what the Coordinator has been told."""


APPLIERS = Appliers[Spending]()
on = APPLIERS.on


@on(e.Metered)
def metered(state: Spending, event: e.Metered) -> None:
    state.totals[event.meter] = event.total
