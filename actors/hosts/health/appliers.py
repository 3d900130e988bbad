"""How events change what is known of a host, and its health."""

from ...protocol import host_events as events
from ...protocol.appliers import Appliers
from ..state import HostsState

APPLIERS = Appliers[HostsState]()
on = APPLIERS.on


@on(events.HostMoved)
def host_moved(state: HostsState, event: events.HostMoved) -> None:
    host = state.hosts[event.host]
    host.health.phase, host.health.resting = event.phase, event.resting
    host.health.moves += 1
    host.health.tries += event.resting
    if event.phase == "new":
        host.health.forget_tries()


@on(events.HostLearnt)
def host_learnt(state: HostsState, event: events.HostLearnt) -> None:
    host = state.hosts[event.host]
    host.id, host.label = event.id or host.id, event.label or host.label
    host.project = event.project or host.project
    host.opened = event.opened
    host.agents = host.agents if event.agents is None else event.agents


@on(events.HostWoken)
def host_woken(state: HostsState, event: events.HostWoken) -> None:
    state.hosts[event.host].health.wakes += 1
    state.hosts[event.host].health.wake_problem = event.problem


@on(events.HostFound)
def host_found(state: HostsState, event: events.HostFound) -> None:
    host = state.hosts[event.ready_host.name]
    host.ready_host, host.meets_need, host.health.down, host.health.stranded = (
        event.ready_host,
        True,
        None,
        {},
    )
    host.health.forget_tries()


@on(events.HostLost)
def host_lost(state: HostsState, event: events.HostLost) -> None:
    host = state.hosts[event.down.host]
    host.health.down_since_ms = event.at_ms if host.health.down is None else host.health.down_since_ms
    host.health.down = event.down


@on(events.JobStranded)
def job_stranded(state: HostsState, event: events.JobStranded) -> None:
    state.hosts[event.host].health.stranded[event.job] = None
