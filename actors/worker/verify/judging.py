"""Whether what git shows, and what a reviewer or a planner answered, can be accepted."""

from shlex import quote

from ...errors import SegueError
from ...plan.parse import parse_plan
from ...plan.patterns import matches
from ...policy.verdicts import verdict_of
from ...protocol.repository import EXCHANGE, Collected, Hazard, Kept
from ...protocol.values import Claim, Fault, FaultKind, Job
from ..commands import named
from . import messes

PLAN_BYTES_MAX = 200_000
_UNDO_OR_ASK = "Undo that. If the task needs the change, keep it and report BLOCKED instead."


def scope_of(job: Job) -> tuple[str, ...]:
    """Empty means anything."""
    return (*job.task.files, *job.regenerate) if job.task.files else ()


def fault_in_git(branch: str | None, work: Collected) -> Fault | None:
    def fault(reason: str, fix: str = "") -> Fault:
        return Fault("git", reason, signature="git", commit=work.commit, fix=fix)

    if work.unfinished:
        return fault(f"A git {work.unfinished} is half done.", "Finish it or abort it.")
    if work.branch != branch:
        return fault(f"The workspace is on {work.branch or 'no branch'}.", f"Go back to {branch}.")
    return (
        None if work.descends else fault("The branch no longer holds the commit that the task started from.")
    )


def _hazard_in_words(hazard: Hazard) -> tuple[str, str] | None:
    """What is wrong, and what the worker can do."""
    path, word = hazard.path, quote(hazard.path)
    match hazard.kind:
        case "link":
            return (
                f"{path} is a link to {hazard.source}, and merging it could delete files.",
                "Commit no such link.",
            )
        case "secret":
            problem = f"{path} holds a secret from {hazard.source or 'a copied file'}."
            return (
                problem,
                "Take it out: no commit may hold it. Read it from that file when the program runs.",
            )
        case "repository":
            problem = f"{path} is a git repository of its own, with work that nobody else could fetch."
            return problem, (
                f"To keep its files here: `git rm -r --cached --ignore-unmatch {word}`, move "
                f"{path}/.git into {EXCHANGE}/, and add the files. If it is a submodule, go back to a commit "
                "that its remote has, or report BLOCKED so that a person can push yours."
            )
        case "tokens" | "large_files":
            return None  # A plan can allow these, so they are worded as messes.


def fault_in_work(job: Job, branch: str | None, work: Collected) -> Fault | None:
    task = job.task

    def fault(kind: FaultKind, reason: str, details: str = "", fix: str = "") -> Fault:
        return Fault(kind, reason, details, signature=kind, commit=work.commit, fix=fix)

    def listed(kind: FaultKind, what: str, paths: list[str] | tuple[str, ...], fix: str) -> Fault:
        short = named(paths)
        return fault(kind, f"{what}: {short}.", "" if short == ", ".join(paths) else "\n".join(paths), fix)

    if misplaced := fault_in_git(branch, work):
        return misplaced
    touched = list(dict.fromkeys((*work.files, *work.uncommitted)))
    if task.read_only:
        return listed("scope", "A read-only task changed", touched, "Undo that.") if touched else None
    if protected := [path for path in touched if task.protect and matches(path, task.protect)]:
        return listed("scope", "Protected files were changed", protected, _UNDO_OR_ASK)
    scope = scope_of(job)
    if outside := [path for path in touched if scope and not matches(path, scope)]:
        return listed("scope", "Files outside the task's `files` were changed", outside, _UNDO_OR_ASK)
    if said := [words for hazard in work.hazards if (words := _hazard_in_words(hazard))]:
        details = "\n".join(f"{problem} {fix}" for problem, fix in said) if len(said) > 1 else ""
        return fault("git", said[0][0], details, said[0][1])
    if work.hook_output is not None:
        return fault("hook", "A commit hook refused or rewrote the work.", work.hook_output)
    if work.markers:
        return listed("git", "Conflict markers remain in", work.markers, "Resolve them.")
    if mess := messes.fault_in(work):
        return mess
    if work.uncommitted:
        return listed("uncommitted", "Work is left uncommitted", work.uncommitted, "Commit it.")
    if not work.files and not task.allow_empty:
        return fault("empty", "Nothing was changed.")
    return None


def fault_in_answer(job: Job, claim: Claim | None, findings: Kept) -> Fault | None:
    if job.role == "review" and claim and verdict_of(claim.report) is None:
        fix = (
            "Report again with the line `verdict: APPROVED` or `verdict: CHANGES`, and your reasons in the "
            "summary. An approval with a condition is CHANGES."
        )
        return Fault("answer", "The reviewer's verdict is not clear.", signature="verdict", fix=fix)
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
