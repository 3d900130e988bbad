"""Prepare: from the dependencies' commits to a workspace that is ready for an agent.

Every call here is safe to repeat, so another try simply starts from the top.
"""

from msgspec.structs import replace

from ...plan import layout
from ...plan.names import slug
from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.sessions import CreateWorkspace, GetWorkspace, Workspace
from ...protocol.values import COORDINATOR, HOSTS, Fault
from .. import commands, prompt
from ..context import Call, Phase, Worker, unless_final
from ..conversation import flow
from ..phases import PREPARE
from ..verify import audit
from ..verify import pipeline as verify

_WRONG_BASES_MAX = 3


def begin(w: Worker) -> None:
    s = w.s
    if s.job.task.workspace is not None and not s.gate:
        w.rest("gate")
        w.d.send(COORDINATOR, m.GateWanted(s.job.id))
        return
    existing = s.site.workspaces.get(s.job.task.workspace or "")
    if existing is not None and s.workspace is None:
        w.emit(e.WorkspaceFound(existing, made=False))
    if s.start and s.room.head and not (s.confirmed or s.restoring):
        w.emit(e.StartChosen(""))  # The shared workspace may have moved on since the last try.
    if not s.start and (alone := _only_commit(w)):
        w.emit(e.StartChosen(alone))
    go(w, PREPARE[0])


def _locate_again(w: Worker, _: int) -> Call:
    return w.place, git.Resolve("HEAD")


def _revisited(w: Worker, _: git.Head) -> None:
    """What the user has done since the job failed is not its doing."""
    if w.s.job.manned and w.s.prepared:
        w.move("new_baseline")
    else:
        begin_again(w)


def begin_again(w: Worker, _: object = None) -> None:
    s = w.s
    if s.prepared and s.furnishing != s.job.task.furnishing:
        w.emit(e.Unprepared())
    (flow.take_up if s.prepared else begin)(w)


def _not_there(w: Worker, failure: Failure) -> None:
    if failure.kind != "gone" or not w.s.made:
        w.recover(failure)
        return
    w.d.send(HOSTS, m.Unwatch(w.s.job.id))
    w.emit(e.WorkspaceLost())
    begin(w)


def go(w: Worker, phase: str, index: int = 0, tries: int = 0) -> None:
    if w.proceed(PREPARE, phase, index, tries):
        return
    w.emit(e.Prepared())
    if w.s.job.manned:
        flow.take_up(w)
    else:
        verify.begin(w)


def onward(w: Worker, _: object = None) -> None:
    if w.s.phase == PREPARE[-1]:
        go(w, w.s.phase, 1)
    else:
        go(w, PREPARE[PREPARE.index(w.s.phase) + 1])


def _only_commit(w: Worker) -> str | None:
    """The start commit, when it takes no merge to find it."""
    job = w.s.job
    if w.s.room.head:
        return None
    if not job.sources:
        return job.base.commit
    # Every task's commit descends from the run's base.
    return job.sources[0].commit if len(job.sources) == 1 and job.base.commit == w.setting.base else None


def _name(w: Worker) -> str:
    s = w.s
    shared = s.job.task.workspace
    name = s.job.id if shared is None else f"ws.{slug(shared)}"
    return f"{name}.{len(s.dropped) + 1}" if s.dropped else name


def _branch(w: Worker) -> str:
    return layout.branch(w.setting.run, _name(w))


def _fetch(w: Worker, _: int) -> Call | None:
    job = w.s.job
    if job.remote is None:
        return None
    wanted = {source.commit: source.branch for source in (job.base, *job.sources)}
    return w.s.site.repository, git.Fetch(job.remote, wanted)


def _merge(w: Worker, _: int) -> Call | None:
    job = w.s.job
    if w.s.start:
        return None
    commits = tuple(filter(None, (w.s.room.head, *(source.commit for source in job.sources))))
    message = job.task.objective if job.role == "merge" else f"Merge the dependencies of {job.task.id}"
    return w.s.site.repository, git.Merge(job.base.commit, commits, message, tuple(job.regenerate))


def _merged(w: Worker, merged: git.Merged) -> None:
    if merged.conflicts:
        w.end(m.Conflicted(w.s.job.id, merged))
    else:
        w.emit(e.StartChosen(merged.commit))
        onward(w)


def _make_branch(w: Worker, _: int) -> Call | None:
    if w.s.workspace is not None or w.s.restoring or not w.s.job.manned:
        return None
    return w.s.site.repository, git.MoveBranch(_branch(w), w.s.start)


def _branch_failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "refused" and w.s.job.task.workspace is not None:
        onward(w)  # An earlier task in this workspace has made it.
    else:
        w.recover(failure)


def _worktree(w: Worker) -> Workspace:
    if w.s.job.manned:
        return Workspace(_name(w), _name(w), _branch(w), f"{w.setting.folder}/workspaces/{_name(w)}")
    return Workspace(_name(w), _name(w), "", verify.scratch_path(w))


def _checkout(w: Worker, _: int) -> Call | None:
    s = w.s
    if s.job.manned and (s.workspace is not None or w.can("workspaces")):
        return None
    worktree = _worktree(w)
    return s.site.repository, git.Checkout(worktree.path or "", s.start, worktree.branch or None)


def _checked_out(w: Worker, _: git.Done) -> None:
    worktree = _worktree(w)
    w.emit(e.WorkspaceFound(worktree, made=True))
    if w.s.job.task.workspace is None:
        w.emit(e.WorkspaceConfirmed(w.s.start, worktree.branch or None))
    onward(w)


def _create(w: Worker, _: int) -> Call | None:
    site = w.s.site
    if w.s.workspace is not None:
        return None
    return CreateWorkspace(site.id, site.project, f"{w.setting.run}-{_name(w)}", _branch(w))


def _created(w: Worker, workspace: Workspace) -> None:
    w.emit(e.WorkspaceFound(workspace, made=True))
    w.emit(e.Waiting(w.now_ms))
    onward(w)


def _locate(w: Worker, _: int) -> Call | None:
    workspace = w.s.workspace
    return GetWorkspace(w.s.site.id, workspace.id) if workspace and workspace.path is None else None


def _located(w: Worker, found: Workspace) -> None:
    assert w.s.workspace is not None
    if found.path is None:
        w.recover(Failure("refused", "Superset does not say where its folder is."))
        return
    w.emit(e.WorkspaceFound(replace(w.s.workspace, path=found.path), w.s.made))
    onward(w)


def _confirm(w: Worker, _: int) -> Call | None:
    if w.s.confirmed:
        return None
    return w.place, git.Resolve("HEAD") if w.s.job.task.workspace is None else git.Advance(w.s.start)


def _confirmed(w: Worker, head: git.Head) -> None:
    s = w.s
    # What lies beyond the start in a shared workspace of segue's own is judged as this job's work.
    if s.restoring or s.room.head:
        w.emit(e.WorkspaceConfirmed(s.start, head.branch))
        onward(w)
        return
    if head.commit == s.start or s.job.task.workspace is not None:
        w.emit(e.WorkspaceConfirmed(head.commit, head.branch))
        onward(w)
        return
    why = f"Superset started the workspace at {head.commit[:10]}, not at {s.start[:10]}."
    w.emit(e.WorkspaceDropped(why))
    if len(s.dropped) % _WRONG_BASES_MAX:
        go(w, "branch")
    else:
        w.reject(Fault("broken", why, signature="broken:base"))


def _survey(w: Worker, _: int) -> Call | None:
    s = w.s
    due = s.made and s.room.used and not (s.soiled or s.renewing)
    return (w.place, git.Collect(s.start)) if due else None


def _surveyed(w: Worker, found: git.Collected) -> None:
    if found.uncommitted:
        w.emit(e.Soiled())
    onward(w)


def _is_set_up(w: Worker) -> bool:
    return w.s.room.set_up and not w.s.renewing


def _furnish(w: Worker, _: int) -> Call | None:
    if _is_set_up(w):
        return None
    return w.place, replace(verify.furnishing(w), save_under=None if w.s.made else audit.refs_of(w))


def _setup(w: Worker, index: int) -> Call | None:
    return None if _is_set_up(w) else commands.run(w, w.place, w.s.job.task.setup, index, "setup")


def _set_up(w: Worker, ran: git.Ran) -> None:
    command = w.s.job.task.setup[w.s.index]
    match commands.record(w, command, ran, setup=True):
        case "passed":
            go(w, "setup", w.s.index + 1)
        case "again":
            w.move("setup", w.s.index)
        case "failed":
            verify.conclude(w, commands.fault_of(w, command, ran, "setup"))


def _inputs(w: Worker, index: int) -> Call | None:
    if index or not w.s.job.manned:
        return None
    return w.place, git.Put(prompt.parcels(w.s.job, w.s.seat.port))


PHASES = {
    "revisit": Phase(_locate_again, _revisited, _not_there),
    "new_baseline": Phase(audit.note_shared_state, begin_again, unless_final(begin_again)),
    "fetch": Phase(_fetch, onward),
    "merge": Phase(_merge, _merged),
    "branch": Phase(_make_branch, onward, _branch_failed),
    "checkout": Phase(_checkout, _checked_out),
    "create": Phase(_create, _created),
    "locate": Phase(_locate, _located),
    "confirm": Phase(_confirm, _confirmed),
    "survey": Phase(_survey, _surveyed),
    "baseline": Phase(audit.note_shared_state, onward, unless_final(onward)),
    "furnish": Phase(_furnish, onward),
    "setup": Phase(_setup, _set_up),
    "inputs": Phase(_inputs, onward),
}
