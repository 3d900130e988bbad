"""What the Coordinator does with a message from a job's Worker."""

from typing import assert_never

from ..protocol import coordinator_events as events
from ..protocol import messages
from .context import Coordinator
from .hosts import usage_limits
from .integration import batches
from .jobs.state import JobRow
from .repairs import approval
from .spending import budgets, counting
from .state import CoordinatorState
from .tasks import lifecycle, turned_away

WorkerMessage = (
    messages.Conflicted
    | messages.Verified
    | messages.Deferred
    | messages.Rejected
    | messages.Ask
    | messages.Withdraw
    | messages.LimitHit
    | messages.WorkspaceLockWanted
    | messages.WorkspaceLockReleased
    | messages.Spent
    | messages.Unmeasured
    | messages.SlotReturned
    | messages.Warn
    | messages.Stopped
    | messages.HandedOver
)


def handle(coordinator: Coordinator, message: WorkerMessage) -> None:
    state = coordinator.state
    job = state.jobs[message.job]
    match message:
        case messages.Warn(_, warning):
            coordinator.warn(warning, None if job.for_integration else job.task)
        case messages.Spent():
            counting.count(coordinator, message)
        case messages.Unmeasured():
            budgets.note_gap(coordinator, job, message)
        case messages.Stopped():
            if job.phase == "stopping":
                coordinator.end_job(job)
        case messages.HandedOver(_, handover):
            lifecycle.handed_over(coordinator, job, handover)
        case messages.WorkspaceLockReleased(_, history):
            coordinator.emit(events.WorkspaceLockMoved(job.id, "passed", history))
            coordinator.grant_workspace_lock(job)
        case _ if job.phase in ("stopping", "ended"):
            coordinator.emit(events.Ignored(f"Job {job.id} has been stopped."))
        case messages.Verified() if _is_overtaken(state, job, message):
            handle(coordinator, messages.Deferred(job.id))
        case messages.Deferred():
            coordinator.end_job(job)
            coordinator.queue(job, again=True)
        case messages.Verified(_, evidence, claim):
            coordinator.end_job(job)
            if job.repair is not None:
                approval.verified(coordinator, job, evidence, claim)
            elif job.for_integration:
                batches.verified(coordinator, job, evidence)
            else:
                lifecycle.verified(coordinator, job, evidence, claim)
        case messages.Rejected(_, fault):
            coordinator.end_job(job)
            if not (
                turned_away.waits(coordinator, job, fault) or lifecycle.try_again(coordinator, job, fault)
            ):
                owner = approval if job.repair else batches if job.for_integration else lifecycle
                owner.rejected(coordinator, job, fault)
        case messages.Conflicted(_, merged):
            coordinator.end_job(job)
            if job.for_integration:
                batches.conflicted(coordinator, merged)
            else:
                lifecycle.conflicted(coordinator, job, merged)
        case messages.Ask(_, question, frees_slot):
            if state.questions.is_approved_edit(question):
                coordinator.tell(job, messages.Settle(question, approved=True))
            else:
                coordinator.ask(question, job)
            if frees_slot:
                coordinator.move_job(job, "parked")
        case messages.Withdraw():
            coordinator.leave_question(job)
            usage_limits.limit_left(coordinator, job)
            if job.phase == "parked":
                coordinator.queue(job)
        case messages.SlotReturned():
            coordinator.queue(job)
        case messages.LimitHit():
            usage_limits.limit_hit(coordinator, job, message)
        case messages.WorkspaceLockWanted():
            coordinator.emit(events.WorkspaceLockMoved(job.id, "waiting"))
            coordinator.grant_workspace_lock(job)
        case _:
            assert_never(message)


def _is_overtaken(state: CoordinatorState, job: JobRow, verdict: messages.Verified) -> bool:
    """The verdict says how many orders its Worker had seen. One that it missed may have changed the work."""
    return verdict.orders != job.orders or (not job.for_integration and state.tasks[job.task].held)
