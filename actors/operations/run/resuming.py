"""What comes before a run is taken up again: an edited plan, and a pause."""

import os
from pathlib import Path

from msgspec.structs import replace

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...git.user_checkout import find_checkout
from ...plan.model import Plan, edited_keys
from ...protocol.commands import Pause
from ...store import command_queue
from ...store.folder import RunFolder
from ..planning.plan_file import load_edits
from . import preflight
from .steering import steer


def load_amendment(path: Path, ledger: Ledger) -> Plan:
    environment = ledger.header.environment
    checkout = find_checkout(
        Path(environment.checkout if os.path.isdir(environment.checkout) else environment.repository)
    )
    plan = load_edits(path, checkout.root, ledger.overview.plan)
    if plan.backend not in ("auto", environment.backend, environment.overridden_backend):
        problem = f"The run is on the {environment.backend} backend, so its `backend` cannot change."
        raise SegueError(problem, "Put it back, or start afresh with `segue run --new`.")
    plan = replace(plan, backend=environment.backend)
    if environment.backend == "local":
        preflight.check_local(plan, checkout, environment.base)
    preflight.check_commands(plan, checkout)
    preflight.check_prices(plan)
    return plan


def completed_edits(ledger: Ledger, edited: Plan) -> dict[str, list[str]]:
    """The keys that were not taken, by task."""
    rows, edited = ledger.overview.tasks, ledger.overview.with_found_tasks(edited)
    return {task.id: keys for task in edited.tasks if (keys := edited_keys(rows[task.id].task, task))}


def lift_pause(folder: RunFolder, ledger: Ledger) -> Ledger | None:
    """None when there is none to lift. That of a run which has ended holds again if the run is reopened."""
    run = ledger.overview
    return steer(folder, Pause(False)) if run.paused and run.ending is None else None


def is_finished(folder: RunFolder, ledger: Ledger) -> bool:
    """A command that waits may yet reopen it."""
    return ledger.overview.ending is not None and ledger.is_over and not command_queue.waiting(folder)
