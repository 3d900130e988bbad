"""Passes on what an agent has used. At a budget the job gives back its slot, which all spending needs."""

from ...agents.channel import DialogShown, PermissionAsked, Used
from ...plan.model import Unit
from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.usage import Usage, total
from ...protocol.values import COORDINATOR
from ..context import Worker


def count(worker: Worker, event: Used) -> None:
    conversation, spending = worker.conversation, worker.conversation.spending
    if event.total == spending.totals.get(event.meter, Usage()):
        return
    worker.emit(e.Metered(event.meter, event.total))
    launch, turn = conversation.launches, worker.notes.turn
    worker.send(COORDINATOR, m.Spent(worker.job.id, event.meter, event.total, spending.name, launch, turn))
    if event.total.unpriced or spending.unknown_units:
        tell_of_gaps(worker)


def tell_of_gaps(worker: Worker) -> None:
    """For a moment by which the agent should have told of its usage."""
    spending = worker.conversation.spending
    if worker.job.has_budget:
        used = total(spending.totals.values())
        units: tuple[Unit, ...] = ("usd",) * (used.cost_usd is None or used.unpriced) + ("tokens",) * (
            used.tokens is None
        )
        if units != spending.unknown_units:
            worker.emit(e.UnitsMissed(units))
            worker.send(COORDINATOR, m.Unmeasured(worker.job.id, spending.name, units))


def gives_way(worker: Worker) -> bool:
    """For a job that is about to spend more. True when it must not."""
    if worker.conversation.spending.capped and worker.progress.has_slot:
        worker.emit(e.SlotMoved("queued"))
        worker.emit(e.GaveWay())
        worker.send(COORDINATOR, m.SlotReturned(worker.job.id))
    return not worker.progress.has_slot


def leave_open(worker: Worker, _: PermissionAsked | DialogShown) -> None:
    """An agent that waits at a dialog is at a safe point already."""
    worker.withdraw()
    gives_way(worker)
