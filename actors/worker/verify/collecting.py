"""Commits the work, and judges what git shows of it."""

from textwrap import fill

from msgspec.structs import replace

from ...plan.patterns import matches
from ...policy import commit_messages
from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault, Question
from ..context import Phases, Worker
from . import attribution, audit, judging, messes, scratch
from .pipeline import conclude, go, go_past, onward, refused

_REGENERATE_TIMEOUT_MS = 30 * 60_000
_EDITED_POLL_MS = 60_000
_SUBJECT_CHARS_MAX = 72


def _regenerations(worker: Worker) -> list[str]:
    job = worker.job
    return list(
        dict.fromkeys(
            command
            for pattern, command in job.regenerate.items()
            if any(matches(path, (pattern,)) for path in job.conflicts)
        )
    )


def _regenerate(worker: Worker, index: int) -> Call | None:
    if not worker.job.conflicts or index >= len(due := _regenerations(worker)):
        return None
    return worker.place, git.Run(due[index], "plain", _REGENERATE_TIMEOUT_MS, worker.variables)


def _regenerated(worker: Worker, ran: git.Ran) -> None:
    if ran.exit == 0:
        go(worker, "regenerate", worker.progress.index + 1)
    else:
        command = _regenerations(worker)[worker.progress.index]
        conclude(worker, Fault("check", f"`{command}` exited {ran.exit}.", f"$ {command}\n{ran.output}"))


def collection(worker: Worker, message: str | None, tidy: bool = False) -> tuple[git.Place, git.Collect]:
    job = worker.job
    task = job.task
    scope = judging.scope_of(job)
    only = (worker.verification.attributed or ()) if _is_users(worker) else None
    return worker.place, git.Collect(
        worker.workspace.start,
        message,
        worker.workspace.branch,
        scope,
        task.protect,
        job.conflicts,
        tidy,
        only,
        mess_rules=messes.rules_of(job) if message is not None or tidy else None,
    )


def _is_users(worker: Worker) -> bool:
    """Whether the job edits a workspace that the user may be at work in too."""
    return not worker.workspace.made and not worker.job.task.read_only


def _attribute(worker: Worker, _: int) -> Call | None:
    return collection(worker, None) if _is_users(worker) else None


def _attributed(worker: Worker, work: git.Collected) -> None:
    answer = worker.take_answer()
    found = attribution.attribute(worker.job, worker.state.claim, work, worker.verification.owners)
    if fault := judging.fault_in_git(worker.workspace.branch, work):
        question = attribution.question_of_git(fault, worker.place.path)
        if answer is not None and answer.approved is False and answer.question == question:
            conclude(worker, fault)
            return
    else:
        if answer is not None and answer.approved is not None:
            worker.emit(
                e.OwnerNamed(attribution.asked_about(answer.question, found), workers=not answer.approved)
            )
            found = attribution.attribute(worker.job, worker.state.claim, work, worker.verification.owners)
        question = attribution.question_of_files(found, work, worker.place.path, audit.refs_of(worker))
    if question is None:
        worker.withdraw()
        worker.emit(e.Attributed(found.workers))
        onward(worker)
    else:
        worker.ask(question)
        worker.rest("attribute", _EDITED_POLL_MS)


def _collect(worker: Worker, _: int) -> Call:
    task = worker.job.task
    by_person = worker.state.claim is not None and worker.state.claim.by_person
    if task.read_only or (task.commit == "agent" and not by_person):
        return collection(worker, None, tidy=not task.read_only)
    summary = " ".join(((worker.state.claim and worker.state.claim.report.summary) or task.objective).split())
    subject = f"{task.id}{' (repair)' if worker.job.role == 'repair' else ''}: {summary}"
    if len(subject) > _SUBJECT_CHARS_MAX:
        subject = f"{subject[: _SUBJECT_CHARS_MAX - 1]}…\n\n{fill(summary[:2000], _SUBJECT_CHARS_MAX)}"
    place, collect = collection(worker, subject)
    # No worker can mend segue's message, so a hook that judges it is offered others.
    others = commit_messages.subjects(task, worker.state.claim and worker.state.claim.report, ())
    findings = _optional_findings(worker)
    compare = scratch.comparison(worker, "") if findings and not _is_users(worker) else None
    return place, replace(collect, other_messages=others, findings=findings, compare=compare)


def _optional_findings(worker: Worker) -> str | None:
    """Their place, if nothing follows from there being none."""
    job = worker.job
    is_plain = job.role == "work" and not job.task.lists_items and worker.conversation.taken_over is None
    return layout.findings_file(job.id) if is_plain else None


def _collected(worker: Worker, work: git.Collected) -> None:
    job, verification = worker.job, worker.verification
    if verification.attributed is not None:
        work = attribution.workers_part(work, verification.attributed, verification.owners)
    fault = judging.fault_in_work(job, worker.workspace.branch, work)
    if fault and job.task.read_only and job.task.workspace is not None:
        _edited(worker, work, fault)
        return
    worker.withdraw()
    worker.emit(e.Gathered(work.commit, work.files, work.uncommitted))
    for link in work.left_out:
        text = f"The link {link.path} to {link.source} is left out of the commit."
        worker.warn("link", f"{text} Merging it could delete your files.", (link.path,))
    for warning in messes.warnings_of(work):
        worker.emit(e.Remarked(warning))
    if fault:
        conclude(worker, fault)
    elif work.differences is not None:
        worker.emit(e.Compared(work.differences))
        go_past(worker, "compare")
    else:
        go_past(worker, "findings" if work.lacks_findings else "collect")


def _edited(worker: Worker, work: git.Collected, fault: Fault) -> None:
    """Git cannot tell which reader did it, so none of them is blamed."""
    paths = sorted({*work.files, *work.uncommitted})
    question = Question(
        "edited",
        f"The shared workspace {worker.job.task.workspace} was changed during read-only work.",
        evidence="\n".join(paths) or fault.reason,
        remedy=f"Undo the changes in {worker.place.path}, or approve to accept the findings and ignore them.",
        request="\n".join(paths),
        approvable=True,
        key=f"edited:{worker.ready_host.name}:{worker.state.placement.folder}",
    )
    answer = worker.take_answer()
    if answer is not None and answer.approved and answer.question.request == question.request:
        worker.emit(e.UnownedEditsFound())
        worker.emit(e.Gathered(worker.workspace.start))
        onward(worker)
    else:
        worker.ask(question)
        worker.rest("collect", _EDITED_POLL_MS)


PHASES: Phases = {
    "regenerate": Phase(_regenerate, _regenerated, refused=refused),
    "attribute": Phase(_attribute, _attributed, refused=refused, purpose="collect the work", on_news="wake"),
    "collect": Phase(_collect, _collected, refused=refused, purpose="collect the work", on_news="wake"),
}
