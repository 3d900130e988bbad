"""Makes the job's start commit, its branch and its workspace, and confirms that they fit."""

from msgspec.structs import replace

from ...plan.names import slug
from ...protocol import layout
from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import CreateWorkspace, GetWorkspace, Workspace
from ...protocol.values import Fault
from ..context import Phases, Worker
from ..verify import scratch
from .pipeline import go, onward

_WRONG_BASES_MAX = 3


def _name(worker: Worker) -> str:
    shared = worker.job.task.workspace
    name = worker.job.id if shared is None else f"ws.{slug(shared)}"
    return f"{name}.{len(worker.workspace.dropped) + 1}" if worker.workspace.dropped else name


def _branch(worker: Worker) -> str:
    return layout.branch(worker.environment.run, _name(worker))


def _fetch(worker: Worker, _: int) -> Call | None:
    job = worker.job
    if job.remote is None:
        return None
    wanted = {source.commit: source.branch for source in (job.base, *job.sources)}
    return worker.ready_host.repository, git.Fetch(job.remote, wanted)


def _merge(worker: Worker, _: int) -> Call | None:
    job = worker.job
    if worker.workspace.start:
        return None
    commits = tuple(
        filter(None, (worker.workspace.sharing.history.head, *(source.commit for source in job.sources)))
    )
    message = job.task.objective if job.role == "merge" else f"Merge the dependencies of {job.task.id}"
    return worker.ready_host.repository, git.Merge(
        job.base.commit, commits, message, tuple(job.regenerate), job.holds, job.reuse
    )


def _merged(worker: Worker, merged: git.Merged) -> None:
    if merged.conflicts:
        worker.end(m.Conflicted(worker.job.id, merged))
    else:
        worker.emit(e.StartChosen(merged.commit))
        onward(worker)


def _make_branch(worker: Worker, _: int) -> Call | None:
    workspace = worker.workspace
    if workspace.found is not None or workspace.was_deleted or not worker.job.has_agent:
        return None
    return worker.ready_host.repository, git.MoveBranch(_branch(worker), workspace.start)


def _branch_failed(worker: Worker, failure: Failure) -> None:
    if failure.kind == "refused" and worker.job.task.workspace is not None:
        onward(worker)  # An earlier task in this workspace has made it.
    elif failure.kind == "refused" and worker.workspace.asked_for:
        onward(worker)  # Superset may have moved it for an earlier try. "confirm" sees to that.
    else:
        worker.recover(failure)


def _worktree(worker: Worker) -> Workspace:
    name = _name(worker)
    if worker.job.has_agent:
        return Workspace(name, name, _branch(worker), f"{worker.environment.folder}/workspaces/{name}")
    return Workspace(name, name, "", scratch.path(worker))


def _checkout(worker: Worker, _: int) -> Call | None:
    if worker.job.has_agent and (worker.workspace.found is not None or worker.can("workspaces")):
        return None
    worktree = _worktree(worker)
    return worker.ready_host.repository, git.Checkout(
        worktree.path or "", worker.workspace.start, worktree.branch or None
    )


def _branch_and_checkout(worker: Worker, _: int) -> Call | None:
    if worker.can("workspaces") or _make_branch(worker, 0) is None:
        return None
    start, branch = worker.workspace.start, _branch(worker)
    checkout = git.Checkout(_worktree(worker).path or "", start, branch)
    return worker.ready_host.repository, git.InOrder((git.MoveBranch(branch, start), checkout))


def _checked_out(worker: Worker, _: git.Done) -> None:
    worktree = _worktree(worker)
    worker.emit(e.WorkspaceFound(worktree, made=True))
    if worker.job.task.workspace is None:
        worker.emit(e.WorkspaceConfirmed(worker.workspace.start, worktree.branch or None))
    go(worker, "create")


def _create(worker: Worker, _: int) -> Call | None:
    ready_host = worker.ready_host
    if worker.workspace.found is not None:
        return None
    return CreateWorkspace(
        ready_host.id, ready_host.project, f"{worker.environment.run}-{_name(worker)}", _branch(worker)
    )


def _created(worker: Worker, workspace: Workspace) -> None:
    worker.emit(e.WorkspaceFound(workspace, made=True))
    worker.emit(e.Waiting(worker.now_ms))
    onward(worker)


def _locate(worker: Worker, _: int) -> Call | None:
    workspace = worker.workspace.found
    return GetWorkspace(worker.ready_host.id, workspace.id) if workspace and workspace.path is None else None


def _located(worker: Worker, found: Workspace) -> None:
    workspace = worker.workspace
    assert workspace.found is not None
    if found.path is None:
        worker.recover(Failure("refused", "Superset does not say where its folder is."))
        return
    worker.emit(e.WorkspaceFound(replace(workspace.found, path=found.path), workspace.made))
    onward(worker)


def _confirm(worker: Worker, _: int) -> Call | None:
    if worker.workspace.confirmed:
        return None
    alone = worker.job.task.workspace is None
    return worker.place, git.Resolve("HEAD") if alone else git.Advance(worker.workspace.start)


def _confirmed(worker: Worker, head: git.Head) -> None:
    workspace = worker.workspace
    # What lies beyond the start in a shared workspace of segue's own is judged as this job's work.
    if workspace.was_deleted or workspace.sharing.history.head:
        worker.emit(e.WorkspaceConfirmed(workspace.start, head.branch))
        onward(worker)
        return
    if head.commit == workspace.start or worker.job.task.workspace is not None:
        worker.emit(e.WorkspaceConfirmed(head.commit, head.branch))
        onward(worker)
        return
    why = f"Superset started the workspace at {head.commit[:10]}, not at {workspace.start[:10]}."
    worker.emit(e.WorkspaceDropped(why))
    if len(workspace.dropped) % _WRONG_BASES_MAX:
        go(worker, "branch")
    else:
        worker.reject(Fault("broken", why, signature="broken:base"))


def _survey(worker: Worker, _: int) -> Call | None:
    workspace = worker.workspace
    due = (
        workspace.made
        and workspace.sharing.history.used
        and not (workspace.sharing.has_unowned_edits or workspace.set_up_again)
    )
    return (worker.place, git.Collect(workspace.start)) if due else None


def _surveyed(worker: Worker, found: git.Collected) -> None:
    if found.uncommitted:
        worker.emit(e.UnownedEditsFound())
    onward(worker)


PHASES: Phases = {
    "fetch": Phase(_fetch, onward, purpose="fetch the commits to start from"),
    "merge": Phase(_merge, _merged, purpose="merge the commits to start from"),
    "branch_and_checkout": Phase(_branch_and_checkout, _checked_out, refused=onward),
    "branch": Phase(_make_branch, onward, _branch_failed, purpose="make the task's branch"),
    "checkout": Phase(_checkout, _checked_out, purpose="make a worktree"),
    "create": Phase(_create, _created, purpose="create a workspace"),
    "locate": Phase(_locate, _located, purpose="find the workspace"),
    "confirm": Phase(_confirm, _confirmed, purpose="bring the workspace to its start commit"),
    "survey": Phase(_survey, _surveyed),
}
