"""Verify: segue's own look at the work. Git says what changed, and segue runs every check itself."""

from textwrap import fill

from ...plan import layout
from ...plan.patterns import matches
from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.values import Evidence, Fault, Question
from .. import commands, prompt
from ..context import Call, Phase, Worker, unless_final
from ..phases import VERIFY
from . import attribution, audit, judging

_PREVIEW_BYTES = 4000
_REGENERATE_TIMEOUT_MS = 30 * 60_000
_COLLECTIONS_MAX = 3
_EDITED_POLL_MS = 60_000
_SUBJECT_CHARS_MAX = 72


def begin(w: Worker) -> None:
    w.pass_gate()
    if w.s.furnishing == w.s.job.task.furnishing:
        go(w, VERIFY[0])
    else:
        w.end(m.Deferred(w.s.job.id), claim_stands=True)  # Its next turn begins with the new set-up.


def conclude(w: Worker, fault: Fault) -> None:
    w.emit(e.Concluded(fault))
    go(w, "audit")


def scratch_path(w: Worker) -> str:
    return layout.scratch(w.setting, w.s.site.repository, w.s.job.id)


def furnishing(w: Worker) -> git.Furnish:
    task = w.s.job.task
    here = w.s.site.repository.host is None
    return git.Furnish(w.s.seat.folder, task.copy if here or task.copy_to_hosts else ())


def go(w: Worker, phase: str, index: int = 0, tries: int = 0) -> None:
    if w.proceed(VERIFY, phase, index, tries):
        return
    s = w.s
    stands = s.prepared or s.claim_stands
    if s.fault is not None:
        w.reject(audit.naming_strays(w, s.fault), claim_stands=stands and s.fault.kind in ("setup", "broken"))
    elif s.set_aside is not None:
        w.end(m.Deferred(s.job.id), claim_stands=stands and not s.stop)
    else:
        evidence = Evidence(s.commit, s.start, s.files, s.checks, s.findings, s.diff, s.published)
        w.end(m.Verified(s.job.id, evidence, s.claim, s.orders), claim_stands=True)


def _onward(w: Worker, _: object = None) -> None:
    go(w, VERIFY[VERIFY.index(w.s.phase) + 1])


@unless_final
def _failed(w: Worker, failure: Failure) -> None:
    conclude(w, w.broken(failure))


def _regenerations(w: Worker) -> list[str]:
    job = w.s.job
    return list(
        dict.fromkeys(
            command
            for pattern, command in job.regenerate.items()
            if any(matches(path, (pattern,)) for path in job.conflicts)
        )
    )


def _regenerate(w: Worker, index: int) -> Call | None:
    if not w.s.job.conflicts or index >= len(due := _regenerations(w)):
        return None
    return w.place, git.Run(due[index], "plain", _REGENERATE_TIMEOUT_MS, w.environment)


def _regenerated(w: Worker, ran: git.Ran) -> None:
    if ran.exit == 0:
        go(w, "regenerate", w.s.index + 1)
    else:
        command = _regenerations(w)[w.s.index]
        conclude(w, Fault("check", f"`{command}` exited {ran.exit}.", f"$ {command}\n{ran.output}"))


def _collection(w: Worker, message: str | None, tidy: bool = False) -> Call:
    s, task = w.s, w.s.job.task
    scope = judging.scope_of(s.job)
    only = (s.attributed or ()) if _is_users(w) else None
    return w.place, git.Collect(s.start, message, s.branch, scope, task.protect, s.job.conflicts, tidy, only)


def _is_users(w: Worker) -> bool:
    """Whether the job edits a workspace that the user may be at work in too."""
    return not w.s.made and not w.s.job.task.read_only


def _attribute(w: Worker, _: int) -> Call | None:
    return _collection(w, None) if _is_users(w) else None


def _attributed(w: Worker, work: git.Collected) -> None:
    s = w.s
    settle = w.take_settlement()
    found = attribution.attribute(s.job, s.claim, work, s.owners)
    if fault := judging.fault_in_git(s.branch, work):
        question = attribution.question_of_git(fault, w.place.path)
        if settle is not None and settle.approved is False and settle.question == question:
            conclude(w, fault)
            return
    else:
        if settle is not None and settle.approved is not None:
            w.emit(e.OwnerNamed(attribution.asked_about(settle.question, found), workers=not settle.approved))
            found = attribution.attribute(s.job, s.claim, work, s.owners)
        question = attribution.question_of_files(found, work, w.place.path, audit.refs_of(w))
    if question is None:
        w.withdraw()
        w.emit(e.Attributed(found.workers))
        _onward(w)
    else:
        w.ask(question)
        w.rest("attribute", _EDITED_POLL_MS)


def _collect(w: Worker, _: int) -> Call:
    s, task = w.s, w.s.job.task
    by_person = s.claim is not None and s.claim.by_person
    if task.read_only or (task.commit == "agent" and not by_person):
        return _collection(w, None, tidy=not task.read_only)
    summary = " ".join(((s.claim and s.claim.report.summary) or task.objective).split())
    subject = f"{task.id}{' (repair)' if s.job.role == 'repair' else ''}: {summary}"
    if s.hook_refusals:  # The hook may be one that judges the message, which no worker can mend.
        subject = f"chore: {summary[:1].lower()}{summary[1:]}".rstrip(".")
    if len(subject) > _SUBJECT_CHARS_MAX:
        subject = f"{subject[: _SUBJECT_CHARS_MAX - 1]}…\n\n{fill(summary[:2000], _SUBJECT_CHARS_MAX)}"
    return _collection(w, subject)


def _collected(w: Worker, work: git.Collected) -> None:
    s = w.s
    if s.attributed is not None:
        work = attribution.workers_part(work, s.attributed, s.owners)
    fault = judging.fault_in_work(s.job, s.branch, work)
    if fault and s.job.task.read_only and s.job.task.workspace is not None:
        _edited(w, work, fault)
        return
    w.withdraw()
    w.emit(e.Gathered(work.commit, work.files, work.uncommitted))
    for link in work.left_out:
        text = f"The link {link.path} to {link.source} is left out of the commit."
        w.warn("link", f"{text} Merging it could delete your files.", (link.path,))
    if fault:
        conclude(w, fault)
    else:
        _onward(w)


def _edited(w: Worker, work: git.Collected, fault: Fault) -> None:
    """Git cannot tell which reader did it, so none of them is blamed."""
    s = w.s
    paths = sorted({*work.files, *work.uncommitted})
    question = Question(
        "edited",
        f"The shared workspace {s.job.task.workspace} was changed during read-only work.",
        evidence="\n".join(paths) or fault.reason,
        remedy=f"Undo the changes in {w.place.path}, or approve to accept the findings and ignore them.",
        request="\n".join(paths),
        approvable=True,
        key=f"edited:{s.site.name}:{s.seat.folder}",
    )
    settle = w.take_settlement()
    if settle is not None and settle.approved and settle.question.request == question.request:
        w.emit(e.Soiled())
        w.emit(e.Gathered(s.start))
        _onward(w)
    else:
        w.ask(question)
        w.rest("collect", _EDITED_POLL_MS)


def _in_scratch(w: Worker) -> bool:
    task = w.s.job.task
    users = w.s.attributed is not None or (task.read_only and not w.s.made)
    return bool(task.checks) and w.s.job.manned and (task.verify == "clean" or w.s.soiled or users)


def checks_place(w: Worker) -> git.Place:
    return w.at(scratch_path(w)) if _in_scratch(w) else w.place


def _scratch(w: Worker, _: int) -> Call | None:
    return (w.s.site.repository, git.Checkout(scratch_path(w), w.s.commit)) if _in_scratch(w) else None


def _scratch_furnish(w: Worker, _: int) -> Call | None:
    return (checks_place(w), furnishing(w)) if _in_scratch(w) else None


def _scratch_setup(w: Worker, index: int) -> Call | None:
    return commands.run(w, checks_place(w), w.s.job.task.setup, index, "setup") if _in_scratch(w) else None


def _scratch_inputs(w: Worker, _: int) -> Call | None:
    """A check may read the findings and the inputs."""
    s = w.s
    if not _in_scratch(w):
        return None
    findings = (git.Parcel(layout.findings_file(s.job.id), digest=s.findings.digest),) if s.findings else ()
    return checks_place(w), git.Put((*prompt.parcels(s.job, s.seat.port), *findings))


def _check(w: Worker, index: int) -> Call | None:
    return commands.run(w, checks_place(w), w.s.job.task.checks, index, "check")


def _ran(w: Worker, ran: git.Ran) -> None:
    s = w.s
    setup = s.phase == "scratch_setup"
    command = (s.job.task.setup if setup else s.job.task.checks)[s.index]
    outcome = commands.record(w, command, ran, setup)
    if outcome == "again":
        w.move(s.phase, s.index)
    elif outcome == "failed":
        # The same set-up passed before the work, so here too the work is at fault.
        conclude(w, commands.fault_of(w, command, ran, "check"))
    elif not setup and (ran.changed or ran.head != s.commit):
        what = f"changed {commands.named(ran.changed)}" if ran.changed else "moved the branch"
        reason = f"The check `{command.run}` {what}, so it did not judge the commit."
        fix = "Run it before you report."
        conclude(w, Fault("check", reason, signature=f"changes:{command.run}", commit=s.commit, fix=fix))
    else:
        go(w, s.phase, s.index + 1)


def _recollect(w: Worker, _: int) -> Call | None:
    """An edit made between collecting and checking would have been checked, but not committed."""
    return _collection(w, None) if w.s.checks and w.s.job.manned and not _in_scratch(w) else None


def _recollected(w: Worker, work: git.Collected) -> None:
    if work.commit == w.s.commit and not work.uncommitted:
        _onward(w)
    elif w.s.collections < _COLLECTIONS_MAX or w.s.job.task.read_only:
        w.move("collect")
    else:
        conclude(w, Fault("git", "Files kept changing while the checks ran.", signature="restless"))


def _findings(w: Worker, _: int) -> Call | None:
    job = w.s.job
    text_bytes_max = judging.PLAN_BYTES_MAX if job.role == "planning" else _PREVIEW_BYTES
    return (w.place, git.Keep(layout.findings_file(job.id), text_bytes_max)) if job.manned else None


def _findings_kept(w: Worker, kept: git.Kept) -> None:
    if kept.digest is not None:
        w.emit(e.Stored(findings=kept))
    if fault := judging.fault_in_answer(w.s.job, w.s.claim, kept):
        conclude(w, fault)
    else:
        _onward(w)


def _diff(w: Worker, _: int) -> Call | None:
    s = w.s
    return (w.place, git.Diff(s.start, s.commit, _PREVIEW_BYTES)) if s.job.task.review else None


def _diff_kept(w: Worker, kept: git.Kept) -> None:
    w.emit(e.Stored(diff=kept))
    _onward(w)


def _push(w: Worker, _: int) -> Call | None:
    job = w.s.job
    if not job.publish or job.remote is None:
        return None
    return w.s.site.repository, git.Push(job.remote, layout.branch(w.setting.run, job.id), w.s.commit)


def _pushed(w: Worker, _: git.Done) -> None:
    w.emit(e.Stored(published=True))
    _onward(w)


def _audited(w: Worker, found: git.Audited | Failure) -> None:
    audit.report(w, found)
    _onward(w)


def _tidy(w: Worker, index: int) -> Call | None:
    abandoned = w.s.set_aside is not None and w.s.set_aside.path == scratch_path(w)
    if index or (w.s.job.manned and not _in_scratch(w) and not abandoned):
        return None
    return w.s.site.repository, git.RemoveCheckout(scratch_path(w))


def _tidied(w: Worker, _: object) -> None:
    go(w, "tidy", 1)


PHASES = {
    "regenerate": Phase(_regenerate, _regenerated, _failed),
    "attribute": Phase(_attribute, _attributed, _failed),
    "collect": Phase(_collect, _collected, _failed),
    "scratch": Phase(_scratch, _onward, _failed),
    "scratch_furnish": Phase(_scratch_furnish, _onward, _failed),
    "scratch_setup": Phase(_scratch_setup, _ran, _failed),
    "scratch_inputs": Phase(_scratch_inputs, _onward, _failed),
    "check": Phase(_check, _ran, _failed),
    "recollect": Phase(_recollect, _recollected, _failed),
    "findings": Phase(_findings, _findings_kept, _failed),
    "diff": Phase(_diff, _diff_kept, _failed),
    "push": Phase(_push, _pushed, _failed),
    "audit": Phase(audit.call, _audited, unless_final(_audited)),
    "tidy": Phase(_tidy, _tidied, _tidied),
}
