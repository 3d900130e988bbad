"""How events change repairs."""

from ...protocol import coordinator_events as events
from ...protocol import layout
from ...protocol.appliers import Appliers
from ...protocol.values import Source
from ..state import CoordinatorState
from ..tasks.state import VerifiedWork

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.RepairVerified)
def repair_verified(state: CoordinatorState, event: events.RepairVerified) -> None:
    repair = state.repairs[event.job]
    repair.verified, repair.in_review = VerifiedWork(event.evidence, event.claim), True
    state.jobs[event.job].fault = None


@on(events.RepairReviewed)
def repair_reviewed(state: CoordinatorState, event: events.RepairReviewed) -> None:
    repair = state.repairs[event.job]
    repair.reviews += (event.review,)
    repair.refusals_since_retry += not event.review.approved


@on(events.RepairFailed)
def repair_failed(state: CoordinatorState, event: events.RepairFailed) -> None:
    repair = state.repairs[event.job]
    repair.failure, repair.refusals_since_retry = event.reason, 0


def accept(state: CoordinatorState, result: Source) -> None:
    """The events that take a repair's result up name it only by its branch."""
    state.repairs[result.branch.removeprefix(layout.branch(state.environment.run, ""))].commit = result.commit


@on(events.RepairAwaited)
def repair_awaited(state: CoordinatorState, event: events.RepairAwaited) -> None:
    state.repairs[event.repair].awaited_by[event.job] = event.waits
