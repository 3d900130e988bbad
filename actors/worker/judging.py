"""Whether what git shows, and what a reviewer or a planner answered, can be accepted."""

from ..errors import SegueError
from ..plan.parse import parse_plan
from ..plan.patterns import matches
from ..protocol.repository import Collected, Kept
from ..protocol.values import Claim, Fault, FaultKind, Job
from ..screens.verdicts import has_verdict
from .commands import named

PLAN_BYTES_MAX = 200_000


def scope_of(job: Job) -> tuple[str, ...]:
    """Empty means anything."""
    return (*job.task.files, *job.regenerate) if job.task.files else ()


def fault_in_work(job: Job, branch: str | None, work: Collected) -> Fault | None:
    task = job.task

    def fault(kind: FaultKind, reason: str, details: str = "", fix: str = "") -> Fault:
        return Fault(kind, reason, details, signature=kind, commit=work.commit, fix=fix)

    def listed(kind: FaultKind, what: str, paths: list[str] | tuple[str, ...], fix: str) -> Fault:
        short = named(paths)
        return fault(kind, f"{what}: {short}.", "" if short == ", ".join(paths) else "\n".join(paths), fix)

    if work.unfinished:
        return fault("git", f"A git {work.unfinished} is half done.", fix="Finish it or abort it.")
    if work.branch != branch:
        return fault("git", f"The workspace is on {work.branch or 'no branch'}.", fix=f"Go back to {branch}.")
    if not work.descends:
        return fault("git", "The branch no longer holds the commit that the task started from.")
    touched = list(dict.fromkeys((*work.files, *work.uncommitted)))
    if task.read_only:
        return listed("scope", "A read-only task changed", touched, "Undo that.") if touched else None
    if protected := [path for path in touched if task.protect and matches(path, task.protect)]:
        return listed("scope", "Protected files were changed", protected, "Undo that.")
    scope = scope_of(job)
    if outside := [path for path in touched if scope and not matches(path, scope)]:
        return listed("scope", "Files outside the task's `files` were changed", outside, "Undo that.")
    if work.hook_output is not None:
        return fault("hook", "A commit hook refused or rewrote the work.", work.hook_output)
    if work.markers:
        return listed("git", "Conflict markers remain in", work.markers, "Resolve them.")
    if work.uncommitted:
        return listed("uncommitted", "Work is left uncommitted", work.uncommitted, "Commit it.")
    if not work.files and not task.allow_empty:
        return fault("empty", "Nothing was changed.")
    return None


def fault_in_answer(job: Job, claim: Claim | None, findings: Kept) -> Fault | None:
    if job.role == "review" and claim and not has_verdict(claim.report):
        return Fault("answer", "The summary must begin with APPROVED or CHANGES.", signature="verdict")
    if job.role != "planning":
        return None
    if findings.digest is None or findings.size_bytes > PLAN_BYTES_MAX:
        return Fault("answer", f"The findings file must hold a plan of at most {PLAN_BYTES_MAX} bytes.")
    try:
        # What a glob matches is checked when the plan is saved, where there are files to look at.
        parse_plan(findings.text.encode(), "plan.toml", expand=lambda glob: ["item"])
    except SegueError as error:
        return Fault("answer", "The plan is not valid.", str(error))
    return None
