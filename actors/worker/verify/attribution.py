"""Whose is a change in a workspace of the user's? Pure.

The user may be at work there too, and git cannot tell who wrote a file. So a change is the worker's only on
evidence, and all else is asked about.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from ...plan.patterns import matches
from ...protocol.repository import Collected
from ...protocol.values import Claim, Fault, Job, Question
from ..commands import named
from .judging import scope_of


class Attribution(NamedTuple):
    workers: tuple[str, ...]
    doubtful: tuple[str, ...]


def attribute(job: Job, claim: Claim | None, work: Collected, decided: dict[str, bool]) -> Attribution:
    """`decided` holds what a person has said of a path: True for the worker's, and False for their own."""
    task, scope = job.task, scope_of(job)
    brief = " ".join((task.objective, *task.acceptance, *(check.run for check in task.checks)))
    words = {word.strip(".").removeprefix("/") for word in re.split(r"[^\w./-]+", brief)}
    changed = dict.fromkeys((*work.files, *work.uncommitted, *work.users))
    users, uncommitted = set(work.users), set(work.uncommitted)
    reported = claim.report.files if claim else ()
    meant = {path for name in reported for path in _meant_by(name, changed)}

    def is_in_bounds(path: str) -> bool:
        return (not scope or matches(path, scope)) and not matches(path, task.protect)

    def is_still_users(path: str) -> bool:
        """They were at work on it before, and nothing points to the worker."""
        untouched = path not in meant and (bool(reported) or not is_in_bounds(path))
        return path in users and path in uncommitted and path not in work.files and untouched

    def is_workers(path: str) -> bool:
        if path in users:
            return False
        if path in meant:
            return True
        if not is_in_bounds(path):
            return False
        if path not in uncommitted or (claim is not None and claim.by_person):
            return True
        # A report that lists files has left this one out.
        return not reported and (bool(scope) or path in words or len(changed) == 1)

    workers = tuple(path for path in changed if decided.get(path, is_workers(path)))
    known = {*workers, *decided}
    return Attribution(
        workers, tuple(path for path in changed if path not in known and not is_still_users(path))
    )


def workers_part(work: Collected, workers: tuple[str, ...], decided: dict[str, bool]) -> Collected:
    ours = set(workers)
    theirs = {*work.files, *work.uncommitted, *decided} - ours
    return replace(
        work,
        files=tuple(path for path in work.files if path in ours),
        uncommitted=tuple(path for path in work.uncommitted if path in ours),
        hazards=tuple(hazard for hazard in work.hazards if hazard.path not in theirs),
    )


def question_of_files(found: Attribution, work: Collected, folder: str, refs: str) -> Question | None:
    if not found.doubtful:
        return None
    remedy = "Approve if they are yours: the task leaves them alone. Deny to count them as the task's work."
    if earlier := [path for path in found.doubtful if path in work.users]:
        remedy += (
            f" You had uncommitted changes in {named(earlier)} before the task began, which would count too."
            f" They are saved as {refs}/before."
        )
    listed = "\n".join(found.doubtful)
    text = f"segue cannot tell who changed {named(found.doubtful)} in {folder}. Are these changes yours?"
    return Question("edited", text, listed, remedy, listed, approvable=True, deniable=True)


def asked_about(question: Question, found: Attribution) -> tuple[str, ...]:
    return tuple(path for path in found.doubtful if f"\n{path}\n" in f"\n{question.request}\n")


def question_of_git(fault: Fault, folder: str) -> Question:
    """An agent that is told to switch branches or abort a merge would undo what may be the user's."""
    remedy = f"If that was you, put it right, and segue goes on. Deny to have the agent do it. {fault.fix}"
    text = f"segue cannot collect the work in {folder}. {fault.reason}"
    return Question("edited", text, remedy=remedy.strip(), deniable=True)


def _meant_by(name: str, changed: Collection[str]) -> list[str]:
    """Workers shorten their lists, add remarks such as "(new)", and give paths from outside the checkout."""
    name = name.strip("`'\"").removeprefix("./")
    name = re.sub(r"\s+\(.*\)$", "", name).rstrip("*").rstrip("/")
    if within := [path for path in changed if path == name or path.startswith(f"{name}/")]:
        return within
    return sorted((path for path in changed if name.endswith(f"/{path}")), key=len)[-1:]
