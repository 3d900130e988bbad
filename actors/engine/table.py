"""The table of actors. The ledger, the drivers and replay know an actor only by its row here.

An actor's name is its row's key, or `KEY:ID` when there are many of the kind. A behaviour is imported only
when it is to run, since folding needs none and `status` must start quickly.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from ..coordinator.appliers import APPLIERS as COORDINATOR_APPLIERS
from ..coordinator.state import CoordinatorState
from ..forge.appliers import APPLIERS as FORGE_APPLIERS
from ..forge.state import ForgeState
from ..hosts.appliers import APPLIERS as HOSTS_APPLIERS
from ..hosts.state import HostsState
from ..protocol.appliers import Appliers
from ..protocol.decision import Decision
from ..protocol.messages import Begin, Message
from ..protocol.values import COORDINATOR, FORGE, HOSTS, WORKER, Header, RunEnvironment
from ..protocol.worker_events import Assigned
from ..worker.state.appliers import APPLIERS as WORKER_APPLIERS
from ..worker.state.root import WorkerState

if TYPE_CHECKING:
    from ..backends.backend import Backend

State = TypeVar("State")
Behaviour = Callable[[State, Decision, Message], None]


class ActorKind(msgspec.Struct, Generic[State], frozen=True):
    title: str
    appliers: Appliers[State]
    behaviour: "Callable[[RunEnvironment, Backend], Behaviour[State]]"
    new_state: Callable[[Any], State]
    """Is given one of `begun_by`."""
    begun_by: tuple[type, ...] = (Header,)
    """The run's header for an actor of which there is one. For others, a message and the event it becomes."""
    awaits: Callable[[State, str], bool] = lambda state, ticket: True
    """False for a call that is not made again after a crash, and keeps no run from being quiet."""
    has_ended: Callable[[State], bool] = lambda state: False
    """It then needs no thread, and no `Start` after a crash. A message may yet come for it."""


def _coordinator(environment: RunEnvironment, backend: "Backend") -> Behaviour[CoordinatorState]:
    from ..coordinator.behaviour import handle
    from ..coordinator.context import Coordinator

    return lambda state, decision, message: handle(Coordinator(state, decision), message)


def _host_manager(environment: RunEnvironment, backend: "Backend") -> Behaviour[HostsState]:
    from ..hosts.behaviour import handle
    from ..hosts.context import HostManager

    return lambda state, decision, message: handle(
        HostManager(state, decision, environment, backend), message
    )


def _worker(environment: RunEnvironment, backend: "Backend") -> Behaviour[WorkerState]:
    from ..agents.channels import CHANNELS
    from ..worker.behaviour import handle

    for kind in CHANNELS:
        kind.load()  # Or the first launch would hold up the journal, and with it every actor, for an import.
    return lambda state, decision, message: handle(state, decision, environment, backend, message)


def _forge(environment: RunEnvironment, backend: "Backend") -> Behaviour[ForgeState]:
    from ..forge.behaviour import handle
    from ..forge.context import Forge

    return lambda state, decision, message: handle(Forge(state, decision), message)


ACTORS: dict[str, ActorKind[Any]] = {
    COORDINATOR: ActorKind[CoordinatorState](
        "Coordinator",
        COORDINATOR_APPLIERS,
        _coordinator,
        new_state=lambda header: CoordinatorState(header.environment, header.plan),
    ),
    HOSTS: ActorKind[HostsState](
        "HostManager",
        HOSTS_APPLIERS,
        _host_manager,
        new_state=lambda header: HostsState(),
        awaits=HostsState.awaits,
    ),
    WORKER: ActorKind[WorkerState](
        "Worker",
        WORKER_APPLIERS,
        _worker,
        new_state=lambda first: WorkerState.of(Assigned(first.job, first.placement)),
        begun_by=(Begin, Assigned),
        awaits=lambda state, ticket: ticket == state.progress.ticket and not state.progress.resting,
        has_ended=lambda state: state.progress.phase == "ended",
    ),
    FORGE: ActorKind[ForgeState](
        "Forge",
        FORGE_APPLIERS,
        _forge,
        new_state=lambda header: ForgeState(),
        awaits=lambda state, ticket: False,
        has_ended=lambda state: not state.is_watching,
    ),
}


def kind_of(actor: str) -> ActorKind[Any]:
    return ACTORS[actor.partition(":")[0]]
