"""How each event changes the HostManager's state."""

from ..protocol import host_events as events
from ..protocol.appliers import Appliers
from .health import appliers as health
from .polling import appliers as polling
from .state import Handshake, HostRow, HostsState

APPLIERS = Appliers[HostsState]()
APPLIERS.table |= health.APPLIERS.table | polling.APPLIERS.table
APPLIERS.ignore(events.Announced)
on = APPLIERS.on


@on(events.NeedsSet)
def needs_set(state: HostsState, event: events.NeedsSet) -> None:
    state.discover = event.discover
    for need in event.discover.needs:
        host = state.hosts.setdefault(need.name, HostRow(need))
        host.need, host.meets_need = need, False


@on(events.CliMoved)
def cli_moved(state: HostsState, event: events.CliMoved) -> None:
    state.handshake = Handshake(event.phase, event.index, event.tries)


@on(events.CliLearnt)
def cli_learnt(state: HostsState, event: events.CliLearnt) -> None:
    state.features = state.features if event.features is None else event.features
    state.this_host = event.this_host or state.this_host
