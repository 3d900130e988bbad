"""How events change tasks."""

from msgspec.structs import replace

from ...plan.expansion import expanded
from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..jobs.appliers import enqueue
from ..jobs.state import SharedWorkspace
from ..publishing.state import Unpublished
from ..repairs import appliers as repairs
from ..state import CoordinatorState
from .state import Completed, Failed, TaskRow, VerifiedWork

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.FollowUpAdded)
def follow_up_added(state: CoordinatorState, event: events.FollowUpAdded) -> None:
    state.adopt(replace(state.plan, tasks=(*state.plan.tasks, event.spec)))
    state.follow_ups.added[event.task] = event
    state.tasks[event.task].base = event.base


@on(events.ItemsAdded)
def items_added(state: CoordinatorState, event: events.ItemsAdded) -> None:
    state.adopt(expanded(state.plan, event.template, event.tasks))
    state.templates.expanded.add(event.template)


@on(events.HandoverAsked)
def handover_asked(state: CoordinatorState, event: events.HandoverAsked) -> None:
    state.follow_ups.handovers[event.job] = None


@on(events.HandoverReceived)
def handover_received(state: CoordinatorState, event: events.HandoverReceived) -> None:
    state.follow_ups.handovers[event.job] = event.handover


@on(events.TaskMoved)
def task_moved(state: CoordinatorState, event: events.TaskMoved) -> None:
    row = state.tasks[event.task]
    state.tally.statuses[row.status] -= 1
    state.tally.statuses[event.status] += 1
    row.status, row.reason = event.status, event.reason


@on(events.TaskHeld)
def task_held(state: CoordinatorState, event: events.TaskHeld) -> None:
    row = state.tasks[event.task]
    state.tally.held += event.held - row.held
    row.held = event.held
    if row.current_job and (job := state.jobs[row.current_job]).phase == "queued":
        state.queue.remove(job.id)
        enqueue(state, job)


@on(events.TaskRebased)
def task_rebased(state: CoordinatorState, event: events.TaskRebased) -> None:
    state.tasks[event.task].base = event.base
    repairs.accept(state, event.base)


@on(events.TaskVerified)
def task_verified(state: CoordinatorState, event: events.TaskVerified) -> None:
    row = state.tasks[event.task]
    row.verified = VerifiedWork(event.evidence, event.claim)
    if row.author:
        state.jobs[row.author].fault = None


@on(events.TaskReviewed)
def task_reviewed(state: CoordinatorState, event: events.TaskReviewed) -> None:
    row = state.tasks[event.task]
    row.reviews += (event,)
    row.reviews_since_retry += 1


@on(events.TaskCompleted)
def task_completed(state: CoordinatorState, event: events.TaskCompleted) -> None:
    row = state.tasks[event.task]
    row.outcome = Completed(event.commit, event.output_commits, event.at_wall_ms)
    state.tally.completed.append(event.task)
    for child in row.node.children:
        state.tasks[child].node.unmet -= 1
    _leave_workspace(state, row)
    shared = _authors_workspace(state, row)
    if shared is not None and shared.history.head and not row.task.read_only:
        shared.history = replace(shared.history, head=event.commit)
    if row.author and row.evidence and not row.evidence.published and not row.task.read_only:
        state.publishing.unpublished.append(Unpublished(state.jobs[row.author].host, event.output_commits[0]))
    if state.integration and not row.task.read_only:
        state.integration.waiting.append(event.task)


@on(events.TaskFailed)
def task_failed(state: CoordinatorState, event: events.TaskFailed) -> None:
    row = state.tasks[event.task]
    row.outcome = Failed(event.reason, event.signature, event.at_wall_ms)
    row.timing.move_on(event.at_wall_ms)
    state.tally.signatures[event.signature] += 1
    if row.task.read_only:  # An editor's unverified work is still in the workspace, so it stays.
        _leave_workspace(state, row)


def _authors_workspace(state: CoordinatorState, row: TaskRow) -> SharedWorkspace | None:
    return state.shared_workspace_of(state.jobs[row.author]) if row.author else None


def _leave_workspace(state: CoordinatorState, row: TaskRow) -> None:
    shared = _authors_workspace(state, row)
    if shared is not None and row.author in shared.occupants:
        shared.occupants.remove(row.author)


@on(events.FailuresAccepted)
def failures_accepted(state: CoordinatorState, event: events.FailuresAccepted) -> None:
    state.tally.accepted_signatures.add(event.signature)


@on(events.TaskRetried)
def task_retried(state: CoordinatorState, event: events.TaskRetried) -> None:
    row = state.tasks[event.task]
    assert isinstance(row.outcome, Failed), event
    state.tally.signatures[row.outcome.signature] -= 1
    if row.timing.started_wall_ms is not None:
        row.timing.failed_wall_ms = row.outcome.at_wall_ms
    row.outcome, row.reviews_since_retry = None, 0
