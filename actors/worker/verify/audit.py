"""Looks at what an agent did beside its work, and warns: stray commits, and changes to shared git state."""

from msgspec.structs import replace

from ...plan import layout
from ...plan.patterns import literal
from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.values import Fault
from ..context import Call, Phase, Worker, unless_final

_SCOPE_FILES_MAX = 100


def refs_of(w: Worker) -> str:
    return layout.saved_refs(w.setting.run, w.s.job.id)


def note_shared_state(w: Worker, _: int) -> Call | None:
    s = w.s
    if not s.job.manned:
        return None
    repository = s.site.repository
    users = (w.setting.checkout, w.setting.repository) if repository.host is None else (repository.path,)
    # The plan itself sends agents into these.
    lent = {workspace.path for workspace in s.site.workspaces.values()}
    return w.place, git.NoteSharedState(
        refs_of(w), tuple(path for path in users if path and path not in lent)
    )


def call(w: Worker, _: int = 0) -> Call | None:
    s = w.s
    if s.audited or s.workspace is None or s.workspace.path is None:
        return None
    scope = (*s.job.task.files, *map(literal, s.files[:_SCOPE_FILES_MAX]))
    return w.place, git.Audit(refs_of(w), refs_of(w), scope, users=not s.made)


def report(w: Worker, found: git.Audited | Failure) -> None:
    if isinstance(found, Failure):
        if found.kind != "gone":
            w.warn("unaudited", f"segue could not see whether shared git state has changed: {found.detail}")
        found = git.Audited(w.s.saved)
    for saved in found.saved:
        if saved not in w.s.saved:
            w.warn(saved.kind, _saved_text(saved), saved.paths)
    for change in found.changes:
        w.warn(change.kind, change.text, change.paths)
    w.emit(e.Audited(found.saved))


def _saved_text(saved: git.Saved) -> str:
    if saved.kind == "stray":
        return f"The commit {saved.commit[:10]} was made off the task's branch. It is saved as {saved.ref}."
    return (
        "Files changed while a check ran, and were put back. In case that was a person's edit, it is saved:"
        f"\ngit show {saved.ref}"
    )


def naming_strays(w: Worker, fault: Fault) -> Fault:
    """A worker that is sent back to its branch must know how to bring its work along."""
    strays = [saved.commit[:10] for saved in w.s.saved if saved.kind == "stray"]
    if not strays or fault.kind not in ("git", "empty"):
        return fault
    advice = f"Your work in {', '.join(strays)} is on no branch: `git merge {strays[0]}` brings it in."
    return replace(fault, fix=f"{fault.fix} {advice}".strip())


def end_stopped(w: Worker) -> None:
    if call(w) is not None:
        w.move("last_audit")
    else:
        w.emit(e.Obeyed("stop"))
        w.end(m.Stopped(w.s.job.id))


def _last_audited(w: Worker, found: git.Audited | Failure) -> None:
    report(w, found)
    end_stopped(w)


PHASES = {"last_audit": Phase(call, _last_audited, unless_final(_last_audited))}
