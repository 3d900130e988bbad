"""Closes what a run left open, and deletes the workspaces and the merged branches that it made.

First comes a survey, so that a person can be asked. The trace says what is the run's own, and the backend
says what of that is still there. So nothing needs recording, and it is safe to repeat.
"""

import contextlib
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor

from ...runtime.clock import AwakeClock
from ...runtime.ports import MachinePorts
from ...store.folder import RunFolder
from ...store.trace_file import TraceReader
from .branches import find_merged, holds_merged, survey_branches
from .inventory import THREADS, Action, Inventory, Item
from .setup_stores import survey_setup_stores
from .terminals import end_server, survey_terminals
from .workspaces import find_used, survey_workspaces

_IN_TURN = ("workspace", "branch")


@contextlib.contextmanager
def surveyed(
    folder: RunFolder,
    *,
    workspaces: bool,
    unfinished: bool,
    branches: bool = False,
    stores: set[tuple[str, str]] | None = None,
) -> Generator[Inventory]:
    """Holds the run's lock, so it refuses a live run, and none starts meanwhile.

    With `unfinished`, the agents of unfinished tasks go too. Their workspaces always stay.
    With `branches`, a merged branch takes along the workspace that has it checked out.
    With `stores`, set-up's stores are emptied, other than those that it holds already.
    """
    with folder.locked(), contextlib.closing(AwakeClock()) as clock:
        ledger = TraceReader(folder.trace).fold()
        ports = MachinePorts(folder, ledger, clock)
        ports.processes.reap()
        try:
            inventory = Inventory(ledger, ports)
            in_use = find_used(inventory)
            survey_terminals(inventory, in_use, unfinished)
            found = find_merged(inventory) if branches else {}
            if workspaces or branches:
                survey_workspaces(inventory, in_use, None if workspaces else holds_merged(found))
            survey_branches(inventory, found)
            if stores is not None:
                survey_setup_stores(inventory, stores)
            yield inventory
        finally:
            ports.stop()


def carry_out(inventory: Inventory) -> None:
    """Agents go first, so that none writes to a workspace after its last inspection."""
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(_attempt, (each for each in inventory.actions if each[0].kind not in _IN_TURN)))
    if inventory.local and all(item.outcome == "done" for item in inventory.items if item.kind == "terminal"):
        end_server(inventory.environment)
    for each in inventory.actions:
        if each[0].kind in _IN_TURN:
            _attempt(each)


def clean_up(folder: RunFolder, *, workspaces: bool = False, unfinished: bool = False) -> list[Item]:
    """Without asking: for a run that segue made for its own ends."""
    with surveyed(folder, workspaces=workspaces, unfinished=unfinished) as inventory:
        carry_out(inventory)
        return inventory.items


def _attempt(planned: tuple[Item, Action]) -> None:
    item, action = planned
    problem = action()
    item.outcome, item.note = "refused" if problem else "done", problem or item.note
