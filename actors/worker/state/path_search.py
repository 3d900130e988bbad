"""Where the paths in an agent's open request really lead."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.repository import PathQuery


class PathSearch(msgspec.Struct):
    queries: tuple[PathQuery, ...] = ()
    found: dict[str, tuple[str, ...]] | None = None


APPLIERS = Appliers[PathSearch]()
on = APPLIERS.on


@on(e.PathsSought)
def sought(state: PathSearch, event: e.PathsSought) -> None:
    state.queries, state.found = event.queries, None


@on(e.PathsFound)
def found(state: PathSearch, event: e.PathsFound) -> None:
    state.found = event.paths
