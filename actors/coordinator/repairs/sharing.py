"""One conflict gets one repair. A job that meets one that is being repaired waits, and then merges again."""

from collections.abc import Iterator

from ...protocol import coordinator_events as events
from ...protocol.repository import Involved, Merged, Reuse
from ..context import Coordinator
from ..jobs.state import JobRow
from ..state import CoordinatorState
from .resolutions import reuse


def waits(coordinator: Coordinator, job: JobRow, merged: Merged, involved: tuple[Involved, ...]) -> bool:
    """True if another repair has this conflict in hand, or has resolved it since the job's merge began."""
    state, tasks = coordinator.state, {work.task for work in involved}
    untried = _repaired(reuse(state)) - _repaired(job.spec and job.spec.reuse)
    for id, repair in state.repairs.items():
        spec = state.jobs[id].spec
        if spec is None or spec.task.hosts != (job.host,) or job.id in repair.awaited_by:
            continue
        has_both_sides = len(tasks.intersection(work.task for work in spec.involved)) > 1
        alike = has_both_sides and not set(spec.conflicts).isdisjoint(merged.conflicts)
        if alike and (_is_under_way(state, id) or repair.commit in untried):
            coordinator.emit(events.RepairAwaited(job.id, id))
            return True
    return False


def _repaired(offered: Reuse | None) -> set[str]:
    return {each.repaired for each in offered.resolutions} if offered else set()


def _is_under_way(state: CoordinatorState, id: str) -> bool:
    repair = state.repairs[id]
    undecided = repair.commit is None and repair.failure is None
    return undecided and (state.jobs[id].phase != "ended" or repair.in_review)


def is_waiting(state: CoordinatorState, job: JobRow) -> bool:
    return any(repair.awaited_by.get(job.id) for repair in state.repairs.values())


def release(coordinator: Coordinator) -> Iterator[JobRow]:
    """The jobs whose wait is over, and that nothing else has taken up or ended meanwhile."""
    state = coordinator.state
    waiting = [
        (id, job) for id, repair in state.repairs.items() for job, waits in repair.awaited_by.items() if waits
    ]
    for repair, id in waiting:
        job = state.jobs[id]
        if job.for_integration:
            batch = state.begun_integration.batch
            is_wanted = batch is not None and batch.job == id
        else:
            row = state.tasks[job.task]
            is_wanted = job.phase == "ended" and row.outcome is None and row.current_job == id
        if not is_wanted or not _is_under_way(state, repair):
            coordinator.emit(events.RepairAwaited(id, repair, waits=False))
            if is_wanted:
                yield job
