"""How events change what the Coordinator knows of hosts."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.HostCameUp)
def host_came_up(state: CoordinatorState, event: events.HostCameUp) -> None:
    state.hosts.ready[event.ready_host.name] = event.ready_host
    state.hosts.down.pop(event.ready_host.name, None)
    state.hosts.outdated.discard(event.ready_host.name)


@on(events.HostWentDown)
def host_went_down(state: CoordinatorState, event: events.HostWentDown) -> None:
    state.hosts.down[event.down.host] = event.down


@on(events.AgentLimited)
def agent_limited(state: CoordinatorState, event: events.AgentLimited) -> None:
    if event.until_wall_ms is None:
        del state.hosts.usage_limits[event.host, event.agent]
    else:
        state.hosts.usage_limits[event.host, event.agent] = event.until_wall_ms
