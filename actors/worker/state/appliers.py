"""Offers each of a Worker's events to its parts, then to its channel, and last to the whole."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, get_args

from ...protocol.appliers import Appliers
from ...protocol.worker_events import WorkerEvent
from . import conversation, orders, path_search, progress, proof, root, spending, verification, workspace
from .root import WorkerState

PARTS: dict[str, Appliers[Any]] = {
    "progress": progress.APPLIERS,
    "workspace": workspace.APPLIERS,
    "conversation": conversation.APPLIERS,
    "verification": verification.APPLIERS,
    "verification.proof": proof.APPLIERS,
    "orders": orders.APPLIERS,
    "progress.path_search": path_search.APPLIERS,
    "conversation.spending": spending.APPLIERS,
}


def _applier_of(kind: type) -> Callable[[WorkerState, Any], None]:
    of_parts = [(attrgetter(name), part.table[kind]) for name, part in PARTS.items() if kind in part.table]
    of_whole = root.APPLIERS.table.get(kind)

    def apply(state: WorkerState, event: object) -> None:
        for part_of, of_part in of_parts:
            of_part(part_of(state), event)
        if of_channel := state.channel_kind.appliers.table.get(kind):
            of_channel(state.channel, event)
        if of_whole:
            of_whole(state, event)

    return apply


APPLIERS = Appliers[WorkerState]()
APPLIERS.table.update((kind, _applier_of(kind)) for kind in get_args(WorkerEvent))
