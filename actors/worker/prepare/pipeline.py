"""Prepare: from the dependencies' commits to a workspace that is ready for an agent.

Every call is safe to repeat, so another try simply starts from the top.
"""

from ...protocol import worker_events as e
from ..context import Worker
from ..conversation import flow
from ..phases import PREPARE
from ..verify import pipeline as verify


def begin(worker: Worker) -> None:
    workspace = worker.workspace
    if worker.lacks_lock:
        worker.await_lock()
        return
    existing = worker.ready_host.workspaces.get(worker.job.task.workspace or "")
    if existing is not None and workspace.found is None:
        worker.emit(e.WorkspaceFound(existing, made=False))
    if (
        workspace.start
        and workspace.sharing.history.head
        and not (workspace.confirmed or workspace.was_deleted)
    ):
        worker.emit(e.StartChosen(""))  # The shared workspace may have moved on since the last try.
    if not workspace.start and (alone := _only_commit(worker)):
        worker.emit(e.StartChosen(alone))
    go(worker, PREPARE[0])


def go(worker: Worker, phase: str, index: int = 0, tries: int = 0) -> None:
    if worker.proceed(PREPARE, phase, index, tries):
        return
    worker.emit(e.Prepared())
    if worker.job.has_agent:
        flow.take_up(worker)
    else:
        verify.begin(worker)


def onward(worker: Worker, _: object = None) -> None:
    progress = worker.progress
    if progress.phase == PREPARE[-1]:
        go(worker, progress.phase, 1)
    else:
        go(worker, PREPARE[PREPARE.index(progress.phase) + 1])


def _only_commit(worker: Worker) -> str | None:
    """The start commit, when it takes no merge to find it."""
    job = worker.job
    if worker.workspace.sharing.history.head or job.holds:
        return None
    if not job.sources:
        return job.base.commit
    # Every task's commit descends from the run's base. What a merge job catches up with need not.
    is_alone = len(job.sources) == 1 and not job.catches_up
    return job.sources[0].commit if is_alone and job.base.commit == worker.environment.base else None
