"""Looks at what an agent did beside its work, and warns: stray commits, and changes to shared git state."""

from ...plan.patterns import literal
from ...protocol import layout
from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ..context import Phases, Worker
from .pipeline import onward

_SCOPE_FILES_MAX = 100


def refs_of(worker: Worker) -> str:
    return layout.saved_refs(worker.environment.run, worker.job.id)


def note_shared_state(worker: Worker, _: int) -> Call | None:
    is_due = worker.job.has_agent and not worker.verification.audit.is_owed
    return (worker.place, noting(worker)) if is_due else None


def noting(worker: Worker) -> git.NoteSharedState:
    repository = worker.ready_host.repository
    users = (
        (worker.environment.checkout, worker.environment.repository)
        if repository.host is None
        else (repository.path,)
    )
    # The plan itself sends agents into these.
    lent = {workspace.path for workspace in worker.ready_host.workspaces.values()}
    return git.NoteSharedState(refs_of(worker), tuple(path for path in users if path and path not in lent))


def call(worker: Worker, _: int = 0) -> Call | None:
    workspace = worker.workspace
    if worker.verification.audit.is_current or workspace.found is None or workspace.found.path is None:
        return None
    scope = (*worker.job.task.files, *map(literal, worker.verification.files[:_SCOPE_FILES_MAX]))
    return worker.place, git.Audit(refs_of(worker), refs_of(worker), scope, users=not workspace.made)


def report(worker: Worker, found: git.Audited | Failure) -> None:
    if isinstance(found, Failure):
        if found.kind != "gone":
            worker.warn(
                "unaudited", f"segue could not see whether shared git state has changed: {found.detail}"
            )
        found = git.Audited(worker.verification.audit.saved)
    for saved in found.saved:
        if saved not in worker.verification.audit.saved:
            worker.warn(saved.kind, _saved_text(saved), saved.paths)
    for change in found.changes:
        worker.warn(change.kind, change.text, change.paths)
    worker.emit(e.Audited(found.saved))


def _saved_text(saved: git.Saved) -> str:
    if saved.kind == "stray":
        return f"The commit {saved.commit[:10]} was made off the task's branch. It is saved as {saved.ref}."
    return (
        "Files changed while a check ran, and were put back. In case that was a person's edit, it is saved:"
        f"\ngit show {saved.ref}"
    )


def _audited(worker: Worker, found: git.Audited | Failure) -> None:
    report(worker, found)
    onward(worker)


def end_stopped(worker: Worker) -> None:
    if call(worker) is not None:
        worker.move("last_audit")
    else:
        worker.emit(e.Obeyed("stop"))
        worker.end(m.Stopped(worker.job.id))


def _last_audited(worker: Worker, found: git.Audited | Failure) -> None:
    report(worker, found)
    end_stopped(worker)


PHASES: Phases = {
    "audit": Phase(call, _audited, refused=_audited, stoppable=False),
    "last_audit": Phase(call, _last_audited, refused=_last_audited, stoppable=False),
}
