"""The header of a simulated run."""

from ..actors.plan.model import Plan
from ..actors.plan.names import slug
from ..actors.protocol.values import Header, RunEnvironment
from ..actors.trace.format import FORMAT
from ..actors.version import VERSION
from .timeline import Timeline
from .world.local.tmux import SOCKET
from .world.world import World


def header_for(plan: Plan, world: World, timeline: Timeline, seed: int) -> Header:
    run = f"{slug(plan.name)[:24]}-sim{seed}"
    local = world.backend == "local"
    environment = RunEnvironment(
        run,
        world.repository,
        world.base,
        world.backend,
        "tmux" if local else "superset",
        f"/home/dev/.local/state/segue/runs/{run}",
        socket=SOCKET if local else "",
        origin=world.origin,
        current_workspace=None if local else world.current_workspace,
        simulated=True,
    )
    return Header(FORMAT, VERSION, timeline.wall_ms, environment, plan)
