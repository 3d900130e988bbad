"""How events change jobs, and with them the queue, the slots and shared workspaces."""

from msgspec.structs import replace

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..repairs.state import RepairRow
from ..state import CoordinatorState
from .queue import Lane, Rank
from .state import JobRow, Location, Restart, SharedWorkspace

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.JobMade)
def job_made(state: CoordinatorState, event: events.JobMade) -> None:
    state.jobs[event.job] = JobRow(event.job, event.task, event.role, event.spec, event.for_integration)
    if event.role == "repair":
        state.repairs[event.job] = RepairRow()
    if event.for_integration:
        state.begun_integration.jobs_made += 1
    elif event.spec is None:
        state.tasks[event.task].author = event.job
    else:
        state.tasks[event.task].helpers_made += 1


@on(events.JobQueued)
def job_queued(state: CoordinatorState, event: events.JobQueued) -> None:
    job = state.jobs[event.job]
    _move(state, job, "queued")
    job.restart = Restart(event.note, event.by_person) if event.again else None
    if not job.for_integration:
        state.tasks[job.task].current_job = job.id
    elif (batch := state.begun_integration.batch) is not None:
        batch.job = job.id
    if (repair := state.repairs.get(job.id)) is not None:
        repair.in_review, repair.failure = False, None
    enqueue(state, job)


def _move(state: CoordinatorState, job: JobRow, phase: events.JobPhase) -> None:
    state.queue.remove(job.id)
    had_slot = job.holds_slot
    job.phase = phase
    if job.location is not None:
        state.slots.count(job.location.host, job.holds_slot - had_slot)
    if phase in ("queued", "ended"):
        state.live_jobs.pop(job.id, None)
    else:
        state.live_jobs[job.id] = job


def enqueue(state: CoordinatorState, job: JobRow) -> None:
    """The job of a held task stays out of the queue until the task is released."""
    row = state.tasks.get(job.task)
    if row is not None and row.held and not job.for_integration:
        return
    lane = _lane(state, job)
    height, order = (row.node.height, row.node.order) if row else (0, 0)
    state.queue.add(lane, Rank(lane.starts_task, -height, order, job.id))


def _lane(state: CoordinatorState, job: JobRow) -> Lane:
    task, shared = state.task_of(job), state.shared_workspace_of(job)
    # Having begun is not enough: a reader that has failed has left its workspace, and must enter again.
    is_inside = shared is not None and job.id in shared.occupants
    return Lane(
        hosts=task.hosts if job.location is None else (job.location.host,),
        agent=(job.agent or _first_agent(state, job)) if job.has_agent else None,
        fallback=None if job.has_begun else task.fallback,
        workspace=None if is_inside else task.workspace,
        starts_task=job.is_author and not job.has_begun,
    )


def _first_agent(state: CoordinatorState, job: JobRow) -> str:
    """A follow-up goes on with the fallback, if that finished the work."""
    task, before = state.task_of(job), state.predecessor_of(state.tasks[job.task]) if job.is_author else None
    return before.agent if before is not None and before.agent == task.fallback else task.agent


@on(events.JobPlaced)
def job_placed(state: CoordinatorState, event: events.JobPlaced) -> None:
    job = state.jobs[event.job]
    state.slots.jobs_started += not job.has_begun
    job.location, job.agent = Location(event.host, event.port, event.folder), event.agent
    _move(state, job, "active")
    if not job.for_integration:
        timing = state.tasks[job.task].timing
        timing.move_on(event.at_wall_ms)
        if timing.started_wall_ms is None:
            timing.started_wall_ms = event.at_wall_ms
    if job.is_author and (before := state.predecessor_of(state.tasks[job.task])) is not None:
        state.follow_ups.successors[before.id] = job.id
    if (name := state.task_of(job).workspace) is not None:
        shared = state.shared_workspaces.setdefault((event.host, name), SharedWorkspace())
        if not shared.occupants:
            shared.folder, shared.history = event.folder, replace(shared.history, set_up=False)
        if job.id not in shared.occupants:
            shared.occupants.append(job.id)


@on(events.JobMoved)
def job_moved(state: CoordinatorState, event: events.JobMoved) -> None:
    _move(state, state.jobs[event.job], event.phase)


@on(events.JobOrdered)
def job_ordered(state: CoordinatorState, event: events.JobOrdered) -> None:
    state.jobs[event.job].orders += 1


@on(events.JobTried)
def job_tried(state: CoordinatorState, event: events.JobTried) -> None:
    job = state.jobs[event.job]
    job.attempts, job.attempts_max, job.agent = event.attempts, event.attempts_max, event.agent


@on(events.AttemptsEdited)
def attempts_edited(state: CoordinatorState, event: events.AttemptsEdited) -> None:
    state.jobs[event.job].attempts_max = event.attempts_max


@on(events.JobLimited)
def job_limited(state: CoordinatorState, event: events.JobLimited) -> None:
    state.jobs[event.job].limited = event.limited


@on(events.JobFaulted)
def job_faulted(state: CoordinatorState, event: events.JobFaulted) -> None:
    state.jobs[event.job].fault = event.fault


@on(events.WorkspaceLockMoved)
def workspace_lock_moved(state: CoordinatorState, event: events.WorkspaceLockMoved) -> None:
    shared = state.shared_workspace_of(state.jobs[event.job])
    assert shared is not None
    if event.job in shared.lock_queue:
        shared.lock_queue.remove(event.job)
    if shared.lock_holder == event.job:
        shared.lock_holder = None
    if event.position == "waiting":
        shared.lock_queue.append(event.job)
    elif event.position == "holding":
        shared.lock_holder = event.job
    shared.history = event.history or shared.history
