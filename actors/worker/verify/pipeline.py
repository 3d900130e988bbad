"""Verify: segue's own look at the work. Git says what changed, and segue runs every check itself."""

from msgspec.structs import replace

from ...policy import summaries
from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.values import Claim, Evidence, Fault, Note, RunWarning
from ..context import Worker
from ..phases import VERIFY


def begin(worker: Worker) -> None:
    worker.release_lock()
    if worker.state.set_up_for == worker.job.task.setup_key:
        go(worker, VERIFY[0])
    else:
        worker.end(m.Deferred(worker.job.id), claim_stands=True)  # Its next turn begins with the new set-up.


def conclude(worker: Worker, fault: Fault) -> None:
    worker.emit(e.Concluded(fault))
    go(worker, "audit")


def send_back(worker: Worker, about: str, note: Note) -> None:
    """Gives the agent a turn that costs no attempt. Only for what is not in `free_turns` yet."""
    worker.emit(e.SentBack(about))
    worker.note(note, "feedback")
    go(worker, "audit")


def go(worker: Worker, phase: str, index: int = 0, tries: int = 0) -> None:
    if worker.proceed(VERIFY, phase, index, tries):
        return
    stands = worker.workspace.prepared or worker.state.claim_stands
    if (fault := worker.verification.fault) is not None:
        worker.reject(_naming_strays(worker, fault), stands and fault.kind in ("setup", "broken"))
    elif worker.proof.sent_back:
        worker.end(m.Deferred(worker.job.id))
    elif worker.orders.preempted is not None:
        worker.end(m.Deferred(worker.job.id), claim_stands=stands and not worker.orders.stop)
    else:
        verified = m.Verified(worker.job.id, _evidence(worker), _whole_claim(worker), worker.orders.heard)
        worker.end(verified, claim_stands=True)


def _whole_claim(worker: Worker) -> Claim | None:
    """A reviewer's last word is its verdict, and a person's summary stands alone."""
    claim = worker.state.claim
    if claim is None or worker.job.role == "review":
        return claim
    report = summaries.whole(worker.state.reports, claim.report)
    return replace(claim, report=replace(report, summary=claim.report.summary) if claim.by_person else report)


def _evidence(worker: Worker) -> Evidence:
    seen, start = worker.verification, worker.workspace.start
    kept = (seen.findings, seen.diff, seen.published)
    items, warnings = seen.listed and seen.listed.items, seen.proof.warnings
    if items is None and worker.job.task.lists_items:
        text = f"{worker.job.task.id} wrote no list of items, not even an empty one, so it adds no tasks."
        warnings += (RunWarning("items", text, ()),)
    return Evidence(seen.commit, start, seen.files, seen.checks, *kept, warnings, seen.proof.linear, items)


def onward(worker: Worker, _: object = None) -> None:
    go_past(worker, worker.progress.phase)


def go_past(worker: Worker, phase: str) -> None:
    go(worker, VERIFY[VERIFY.index(phase) + 1])


def refused(worker: Worker, failure: Failure) -> None:
    conclude(worker, worker.broken(failure))


def _naming_strays(worker: Worker, fault: Fault) -> Fault:
    """A worker that is sent back to its branch must know how to bring its work along."""
    strays = [saved.commit[:10] for saved in worker.verification.audit.saved if saved.kind == "stray"]
    if not strays or fault.kind not in ("git", "empty"):
        return fault
    advice = f"Your work in {', '.join(strays)} is on no branch: `git merge {strays[0]}` brings it in."
    return replace(fault, fix=f"{fault.fix} {advice}".strip())
