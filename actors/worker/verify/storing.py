"""Keeps what later tasks and reviewers need: the findings, the diff and the pushed branch."""

from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import Note
from ..context import Phases, Worker
from . import judging
from .pipeline import conclude, onward, refused, send_back

_PREVIEW_BYTES = 4000


def _findings(worker: Worker, index: int) -> Call | None:
    """An agent that was taken over may write where it did before. That is the second place to look."""
    job, agent = worker.job, worker.conversation.taken_over
    path = layout.findings_file(agent.job if agent and index else job.id)
    text_bytes_max = judging.PLAN_BYTES_MAX if job.role == "planning" else _PREVIEW_BYTES
    return (worker.place, git.Keep(path, text_bytes_max)) if job.has_agent else None


def _findings_kept(worker: Worker, kept: git.Kept) -> None:
    if kept.digest is None and worker.conversation.taken_over and not worker.progress.index:
        worker.move("findings", 1)
        return
    if worker.progress.index and any(kept.digest == given.findings for given in worker.job.inputs):
        kept = git.Kept()  # They are the earlier task's, unchanged.
    if kept.digest is not None:
        worker.emit(e.Stored(findings=kept))
    job, free_turns = worker.job, worker.notes.free_turns
    fault = judging.fault_in_answer(job, worker.state.claim, kept)
    if fault and job.role == "review" and "verdict" not in free_turns:
        send_back(worker, "verdict", Note(f"{fault.reason} {fault.fix}"))
    elif fault:
        conclude(worker, fault)
    elif _owes_findings(worker, kept) and "findings" not in free_turns:
        text = (
            "You wrote no findings, and nobody reads this terminal. Write them to "
            f"{layout.findings_file(job.id)}. If you found nothing, say there what you looked at."
        )
        send_back(worker, "findings", Note(text))
    else:
        onward(worker)


def _owes_findings(worker: Worker, kept: git.Kept) -> bool:
    job, claim = worker.job, worker.state.claim
    is_reader = job.role == "work" and job.task.read_only and not job.task.lists_items
    return is_reader and not kept.text.strip() and claim is not None and not claim.by_person


def _diff(worker: Worker, _: int) -> Call | None:
    if not (worker.job.task.review or (worker.job.involved and worker.job.has_agent)):
        return None
    return worker.place, git.Diff(worker.workspace.start, worker.verification.commit, _PREVIEW_BYTES)


def _diff_kept(worker: Worker, kept: git.Kept) -> None:
    worker.emit(e.Stored(diff=kept))
    onward(worker)


def _push(worker: Worker, _: int) -> Call | None:
    job = worker.job
    if not job.publish or job.remote is None:
        return None
    return worker.ready_host.repository, git.Push(
        job.remote, layout.branch(worker.environment.run, job.id), worker.verification.commit
    )


def _pushed(worker: Worker, _: git.Done) -> None:
    worker.emit(e.Stored(published=True))
    onward(worker)


PHASES: Phases = {
    "findings": Phase(_findings, _findings_kept, refused=refused),
    "diff": Phase(_diff, _diff_kept, refused=refused),
    "push": Phase(_push, _pushed, refused=refused, purpose="push the task's branch"),
}
