"""How events change the integration."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ...protocol.values import Source
from ..repairs import appliers as repairs
from ..state import CoordinatorState
from .state import Batch, CatchUp, Integration

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.IntegrationBegun)
def integration_begun(state: CoordinatorState, event: events.IntegrationBegun) -> None:
    integration = state.integration = state.integration or Integration(event.branch, event.host)
    landed = set(integration.landed)
    integration.left_out = {}
    integration.waiting = [
        task for task in state.tally.completed if task not in landed and not state.tasks[task].task.read_only
    ]


@on(events.IntegrationRenamed)
def integration_renamed(state: CoordinatorState, event: events.IntegrationRenamed) -> None:
    integration = state.begun_integration
    integration.branch, integration.tip, integration.change = event.branch, None, None
    integration.head = integration.head and Source(integration.head.commit, event.branch)


@on(events.BatchTried)
def batch_tried(state: CoordinatorState, event: events.BatchTried) -> None:
    integration = state.begun_integration
    if integration.batch is None:
        catch_up = integration.catching_up.wanted if event.catches_up else None
        integration.batch = Batch(event.tasks, event.job, catch_up=catch_up)
    integration.batch.job, integration.next_batch.gathering = event.job, None


@on(events.BatchGathering)
def batch_gathering(state: CoordinatorState, event: events.BatchGathering) -> None:
    state.begun_integration.next_batch.gathering = event.stage


@on(events.CatchUpRequested)
def catch_up_requested(state: CoordinatorState, event: events.CatchUpRequested) -> None:
    catching_up = state.begun_integration.catching_up
    catching_up.wanted, catching_up.failure = CatchUp(event.source, event.rewrite), None


@on(events.CatchUpFailed)
def catch_up_failed(state: CoordinatorState, event: events.CatchUpFailed) -> None:
    integration = state.begun_integration
    _end_catch_up(integration)
    integration.batch, integration.catching_up.failure = None, event.reason


def _end_catch_up(integration: Integration) -> None:
    if integration.catching_up.wanted == integration.current_batch.catch_up:
        integration.catching_up.wanted = None


@on(events.BatchNarrowed)
def batch_narrowed(state: CoordinatorState, event: events.BatchNarrowed) -> None:
    state.begun_integration.batch, state.begun_integration.next_batch.size_max = None, event.size or None


@on(events.BaseChecked)
def base_checked(state: CoordinatorState, event: events.BaseChecked) -> None:
    integration = state.begun_integration
    integration.batch, integration.base_passes = None, event.passes
    if not event.passes:
        integration.next_batch.size_max = None


@on(events.BatchRepairing)
def batch_repairing(state: CoordinatorState, event: events.BatchRepairing) -> None:
    state.begun_integration.current_batch.job = event.job
    spec = state.jobs[event.job].spec
    state.begun_integration.current_batch.repairs += spec is not None and not spec.conflicts


@on(events.BatchRepaired)
def batch_repaired(state: CoordinatorState, event: events.BatchRepaired) -> None:
    state.begun_integration.current_batch.base = event.source
    repairs.accept(state, event.source)


@on(events.BatchPassed)
def batch_passed(state: CoordinatorState, event: events.BatchPassed) -> None:
    state.begun_integration.current_batch.passed = event.evidence


@on(events.BatchLanded)
def batch_landed(state: CoordinatorState, event: events.BatchLanded) -> None:
    integration, batch = state.begun_integration, state.begun_integration.current_batch
    integration.head, integration.evidence = Source(event.commit, integration.branch), batch.passed
    integration.tip, integration.change = event.commit, None
    if batch.catch_up is not None:
        _end_catch_up(integration)
        integration.catching_up.reached = batch.catch_up.source
    integration.landed += event.tasks
    del integration.waiting[: len(event.tasks)]
    integration.batch, integration.next_batch.size_max, integration.base_passes = None, None, True


@on(events.MoveRefused)
def move_refused(state: CoordinatorState, _: events.MoveRefused) -> None:
    state.begun_integration.current_batch.refusals += 1


@on(events.BranchInspection)
def branch_inspection(state: CoordinatorState, event: events.BranchInspection) -> None:
    integration = state.begun_integration
    integration.inspection = event.stage
    if event.stage == "in_use" and integration.batch is not None:
        integration.batch.refusals = 0


@on(events.BranchChanged)
def branch_changed(state: CoordinatorState, event: events.BranchChanged) -> None:
    integration = state.begun_integration
    if "extended" in (integration.change, event.change):  # What the batch was built on no longer holds.
        integration.batch = integration.next_batch.size_max = None
        integration.base_passes = True if integration.head and event.change != "extended" else None
    integration.tip, integration.change = event.tip, event.change
    if integration.batch is not None:
        integration.batch.refusals = 0
    elif integration.head is not None and event.change not in ("extended", "returned"):
        last_merge = next(id for id, job in reversed(state.jobs.items()) if job.role == "merge")
        integration.batch = Batch((), last_merge, passed=integration.evidence)


@on(events.LandingLost)
def landing_lost(state: CoordinatorState, _: events.LandingLost) -> None:
    integration = state.begun_integration
    integration.waiting, integration.landed = integration.landed + integration.waiting, []
    integration.head = integration.evidence = integration.base_passes = integration.catching_up.reached = None
    integration.batch = integration.next_batch.size_max = None


@on(events.LandingRetried)
def landing_retried(state: CoordinatorState, event: events.LandingRetried) -> None:
    integration = state.begun_integration
    state.follow_ups.landings_retried.add(event.follow_up)
    waiting = {*integration.waiting, *event.tasks}
    integration.waiting = [task for task in state.tally.completed if task in waiting]
    integration.left_out = {task: why for task, why in integration.left_out.items() if task not in waiting}
    integration.next_batch.size_max = None


@on(events.LeftOut)
def left_out(state: CoordinatorState, event: events.LeftOut) -> None:
    integration = state.begun_integration
    integration.left_out |= event.reasons
    integration.waiting = [task for task in integration.waiting if task not in event.reasons]
    if event.ends_batch:
        integration.batch = integration.next_batch.size_max = None
