"""The stores of set-up's outputs: this machine's, and those of the hosts on which the run shared any."""

from functools import partial
from pathlib import Path

from ...protocol import layout
from ...protocol import repository as git
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...runtime.retries import operate_patiently
from .inventory import HERE, Inventory, Item


def survey_setup_stores(inventory: Inventory, seen: set[tuple[str, str]]) -> None:
    """Runs share them. `seen` holds each host and store that has been surveyed already."""
    # From any folder, since the repository may have moved.
    here = git.Place("/")
    places = {HERE: here} if Path(layout.setup_store(inventory.environment, here)).is_dir() else {}
    away = {item.host for item in inventory.items if item.kind == "host"}
    for worker in inventory.workers:
        host = worker.ready_host
        shares = any(command.outputs for command in worker.job.task.setup)
        if shares and host.repository.host is not None and host.label not in away:
            places[host.label] = host.repository
    for label, place in places.items():
        store = layout.setup_store(inventory.environment, place)
        if (label, store) in seen:
            continue
        seen.add((label, store))
        item = Item("store", None, label, store)
        match _do(inventory, place, git.EmptySetupStore(store, only_measure=True)):
            case git.StoreSize(size_bytes) if size_bytes:
                item.note = f"{max(1, round(size_bytes / 1e6)):,} MB of set-up's outputs"
            case Failure(detail=detail):
                item.outcome, item.note = "refused", detail
            case _:
                continue
        inventory.add(item, partial(_empty, inventory, place, store), keep=False)


def _empty(inventory: Inventory, place: git.Place, store: str) -> str | None:
    result = _do(inventory, place, git.EmptySetupStore(store))
    return result.detail if isinstance(result, Failure) else None


def _do(inventory: Inventory, place: git.Place, operation: git.EmptySetupStore) -> git.Result:
    return operate_patiently(inventory.ports.operate, Operate("", place, operation))
