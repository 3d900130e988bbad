"""A follow-up takes over the workspace of the task before it, on a branch of its own.

If the workspace has gone, or a person has taken it elsewhere, the job gets a new one like any other.
"""

from msgspec.structs import replace

from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ..context import Phases, Worker
from .pipeline import onward


def _branch(worker: Worker) -> str:
    return layout.branch(worker.environment.run, worker.job.id)


def _branch_off(worker: Worker, _: int) -> Call | None:
    job, workspace = worker.job, worker.workspace
    if job.handover is None or job.task.workspace is not None:  # A shared one is found by its name.
        return None
    if workspace.found is not None or workspace.was_deleted or workspace.dropped:
        return None
    return worker.at(job.handover.workspace.path or ""), git.BranchOff(_branch(worker), workspace.start)


def _taken_over(worker: Worker, _: git.Done) -> None:
    assert worker.job.handover is not None
    worker.emit(e.WorkspaceFound(replace(worker.job.handover.workspace, branch=_branch(worker)), made=True))
    worker.emit(e.WorkspaceTakenOver())
    worker.emit(e.WorkspaceConfirmed(worker.workspace.start, _branch(worker)))
    onward(worker)


PHASES: Phases = {
    "take_over": Phase(_branch_off, _taken_over, refused=onward, purpose="take over the workspace"),
}
