"""How events change what the Coordinator knows of hosts."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.SiteOpened)
def site_opened(state: CoordinatorState, event: events.SiteOpened) -> None:
    state.hosts.sites[event.site.name] = event.site
    state.hosts.down.pop(event.site.name, None)
    state.hosts.outdated.discard(event.site.name)


@on(events.SiteClosed)
def site_closed(state: CoordinatorState, event: events.SiteClosed) -> None:
    state.hosts.down[event.down.host] = event.down


@on(events.AgentLimited)
def agent_limited(state: CoordinatorState, event: events.AgentLimited) -> None:
    if event.until_wall_ms is None:
        del state.hosts.usage_limits[event.host, event.agent]
    else:
        state.hosts.usage_limits[event.host, event.agent] = event.until_wall_ms
