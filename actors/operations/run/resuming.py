"""What comes before a run is taken up again: an edited plan, and a pause."""

import os
from pathlib import Path

from msgspec.structs import replace

from ...engine.ledger import Ledger
from ...git.user_checkout import find_checkout
from ...plan.model import Plan
from ...protocol.commands import Pause
from ...protocol.values import RunEnvironment
from ...store import command_queue
from ...store.folder import RunFolder
from ..planning.plan_file import load_plan
from . import preflight
from .steering import steer


def load_amendment(path: Path, environment: RunEnvironment) -> Plan:
    """A run keeps its backend, whatever the file says."""
    checkout = find_checkout(
        Path(environment.checkout if os.path.isdir(environment.checkout) else environment.repository)
    )
    plan = replace(load_plan(path, checkout.root), backend=environment.backend)
    if environment.backend == "local":
        preflight.check_local(plan, checkout, environment.base)
    preflight.check_commands(plan, checkout)
    return plan


def lift_pause(folder: RunFolder, ledger: Ledger) -> Ledger | None:
    """None when there is none to lift. That of a run which has ended holds again if the run is reopened."""
    run = ledger.overview
    return steer(folder, Pause(False)) if run.paused and run.ending is None else None


def is_finished(folder: RunFolder, ledger: Ledger) -> bool:
    """A command that waits may yet reopen it."""
    return ledger.overview.ending is not None and ledger.is_over and not command_queue.waiting(folder)
