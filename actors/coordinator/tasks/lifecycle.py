"""A task's life, from the Coordinator's side: readiness, attempts, review, and its end."""

from msgspec.structs import replace

from ...plan.layout import author_job
from ...plan.model import HUMAN
from ...policy import retry
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ...protocol.repository import Merged
from ...protocol.values import Claim, Evidence, Fault, Note, Question
from ...screens.verdicts import approves
from .. import job_specs
from ..context import Coordinator
from ..jobs.admission import FAILURES_KEY
from ..rows import JobRow, TaskRow
from ..state import CoordinatorState

CANCELLED = "cancelled"
SAME_FAILURES_MAX = 3


def make_ready(c: Coordinator, row: TaskRow) -> None:
    c.touched[row.task.id] = None
    if row.unmet or row.failure is not None or row.commit is not None:
        return
    if row.author is None:
        role = "planning" if row.task.planning else "work"
        c.emit(e.JobMade(author_job(row.task.id), row.task.id, role))
    job = author_of(c, row)
    if job.host is None and job.phase == "ended":
        c.queue(job)


def author_of(c: Coordinator, row: TaskRow) -> JobRow:
    assert row.author is not None
    return c.s.jobs[row.author]


def verified(c: Coordinator, job: JobRow, evidence: Evidence, claim: Claim | None) -> None:
    s, row = c.s, c.s.tasks[job.task]
    if job.role == "repair":
        c.emit(e.TaskRebased(job.task, job_specs.published(s, job.id, evidence.commit)))
        c.queue(author_of(c, row), again=True)
    elif job.role == "review":
        assert claim is not None
        findings = evidence.findings and evidence.findings.digest
        reviewed(c, row, job.agent, approves(claim.report), claim.report.summary, findings)
        _close_terminal(c, job)
    else:
        c.emit(e.TaskVerified(job.task, evidence, claim))
        _seek_review(c, row)


def _seek_review(c: Coordinator, row: TaskRow) -> None:
    evidence, job = row.evidence, author_of(c, row)
    assert evidence is not None and job.host is not None
    if row.task.review is None:
        complete(c, row)
    elif row.task.review == HUMAN:
        diff = evidence.diff
        cut = diff is not None and diff.size_bytes > len(diff.text.encode())
        whole = f"The whole diff: {c.s.setting.folder}/store/{diff.digest}" if diff and cut else ""
        text = f"Review the change at {evidence.commit[:10]}."
        c.ask(Question("review", text, diff.text if diff else "", whole, evidence.commit, True, True), job)
    else:
        c.start(job_specs.review(c.s, row, job.host), row.task.id)


def is_in_review(s: CoordinatorState, row: TaskRow) -> bool:
    if row.job is None or row.commit is not None or row.failure is not None:
        return False
    job = s.jobs[row.job]
    return job.role == "review" or (job.phase == "ended" and job.question is not None)


def recall(c: Coordinator, row: TaskRow) -> None:
    """Takes a task back from its review, for its work to be verified again."""
    assert row.job is not None
    stop(c, c.s.jobs[row.job])
    c.leave_question(author_of(c, row))
    c.queue(author_of(c, row), again=True)


def reviewed(
    c: Coordinator, row: TaskRow, reviewer: str, approved: bool, summary: str, findings: str | None = None
) -> None:
    assert row.evidence is not None
    c.emit(e.TaskReviewed(row.task.id, reviewer, row.evidence.commit, approved, summary, findings))
    if approved:
        complete(c, row)
    elif reviewer != HUMAN and row.rounds >= row.task.review_rounds:
        fail(c, row, f"Not approved after {row.rounds} rounds of review: {summary}", "review")
    else:
        c.queue(author_of(c, row), again=True, note=review_note(row.reviews[-1]))


def review_note(review: e.TaskReviewed) -> Note:
    note = retry.from_person(review.summary or "No reason was given.", "The reviewer asks for changes:")
    return replace(note, findings=review.findings)


def complete(c: Coordinator, row: TaskRow) -> None:
    s, job = c.s, author_of(c, row)
    assert row.evidence is not None
    commit = row.evidence.commit
    carry = (
        job_specs.sources_of(s, row.task) if row.task.read_only else (job_specs.published(s, job.id, commit),)
    )
    c.emit(e.TaskCompleted(row.task.id, commit, c.d.wall_ms, carry))
    c.touched[row.task.id] = None
    _close_terminal(c, job)
    for child in row.children:
        if not s.tasks[child].unmet:
            make_ready(c, s.tasks[child])


def _close_terminal(c: Coordinator, job: JobRow) -> None:
    if c.s.plan.close_terminals:
        c.tell(job, m.Stop())


def try_again(c: Coordinator, job: JobRow, fault: Fault) -> bool:
    """Queues the job's next attempt, if it has one."""
    c.emit(e.JobFaulted(job.id, fault))
    agent = retry.next_agent(c.s.task_of(job), job.agent, job.attempts, job.allowance, fault)
    if agent is not None:
        c.emit(e.JobTried(job.id, job.attempts + 1, job.allowance, agent))
        c.queue(job, again=True, note=retry.feedback(fault))
    return agent is not None


def rejected(c: Coordinator, job: JobRow, fault: Fault) -> None:
    row = c.s.tasks[job.task]
    if job.role == "repair" and not job.manned and job.spec is not None:
        _repair(c, row, Merged(job.spec.base.commit, job.spec.conflicts), manned=True)
    elif job.role == "review":
        fail(c, row, f"The review could not be done. {fault.reason}", fault.signature)
    elif job.role == "repair":
        fail(c, row, f"Its dependencies conflict, and the repair failed. {fault.reason}", fault.signature)
    else:
        fail(c, row, fault.reason, fault.signature)


def conflicted(c: Coordinator, job: JobRow, merged: Merged) -> None:
    generated = all(job_specs.is_generated(c.s.plan, path) for path in merged.conflicts)
    _repair(c, c.s.tasks[job.task], merged, manned=not generated)


def _repair(c: Coordinator, row: TaskRow, merged: Merged, manned: bool) -> None:
    job = author_of(c, row)
    assert job.host is not None
    id = f"{job.id}.repair{row.helpers + 1}"
    c.start(job_specs.conflict_repair(c.s, id, row.task, merged, job.host, manned), row.task.id)


def fail(c: Coordinator, row: TaskRow, reason: str, signature: str = "") -> None:
    s = c.s
    c.emit(e.TaskFailed(row.task.id, reason, c.d.wall_ms, signature))
    touch_with_dependents(c, row)
    if signature and s.signatures[signature] >= SAME_FAILURES_MAX and signature not in s.accepted_signatures:
        _suspect_the_plan(c, signature)


def touch_with_dependents(c: Coordinator, row: TaskRow) -> None:
    rows, seen = [row], {row.task.id}
    for each in rows:
        c.touched[each.task.id] = None
        for child in each.children:
            if child not in seen:
                seen.add(child)
                rows.append(c.s.tasks[child])


def _suspect_the_plan(c: Coordinator, signature: str) -> None:
    s = c.s
    if FAILURES_KEY in s.question_keys or not any(new for *_, new in s.lanes):
        return
    alike = [row for row in s.tasks.values() if row.failure is not None and row.signature == signature]
    c.ask(
        Question(
            "failures",
            f"{len(alike)} tasks have failed in the same way, so launches are paused.",
            "\n".join(f"{row.task.id}: {row.failure}" for row in alike),
            "Fix the cause and run `segue retry --failed`, or edit the plan and run "
            "`segue resume --plan FILE`. Approve to launch the rest as they are.",
            signature,
            approvable=True,
            key=FAILURES_KEY,
        )
    )


def cancel(c: Coordinator, row: TaskRow, reason: str = CANCELLED) -> None:
    if row.job is not None:
        stop(c, c.s.jobs[row.job])
    if row.author is not None and (author := author_of(c, row)).host is not None:
        c.leave_question(author)
        c.tell(author, m.TakeClaim(None))
    fail(c, row, reason)


def stop(c: Coordinator, job: JobRow) -> None:
    """A job that has begun keeps a slot until its agent is known to have gone."""
    if job.phase in ("ended", "stopping"):
        return
    if job.host is None or (job.phase == "queued" and job.again):
        if job.note is not None and job.fault is None:
            c.tell(job, m.Tell(job.note))  # A reviewer's words are kept for a retry.
        c.end(job)
    else:
        c.end(job, "stopping")
        c.tell(job, m.Stop())
