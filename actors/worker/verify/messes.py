"""Asks for messes to be looked for, and puts them into words: what, how to mend it, and how to allow it."""

import json

from ...plan.model import EVERYWHERE, Allowance, MessKind
from ...plan.patterns import literal
from ...protocol.repository import LARGE_FILE_BYTES, Collected, Mess, MessRules
from ...protocol.values import Fault, Job, RunWarning
from ..commands import named

_PATHS_SUGGESTED_MAX = 3
_FIXES: dict[MessKind, str] = {
    "conflict_markers": "Resolve each conflict, and remove its markers.",
    "tokens": "Take it out, and read it from the environment. In an example, put the word EXAMPLE in it.",
    "large_files": "Delete it, have git ignore it, or make it when it is needed.",
    "outside_links": "Commit the file itself.",
    "reverts": "Bring that work back, and build on it.",
    "whitespace_only": "Do what the objective asks.",
}


def rules_of(job: Job) -> MessRules | None:
    task = job.task
    if task.read_only or not job.has_agent:
        return None
    allow = task.allow
    if job.regenerate:
        allow += (Allowance("reverts", tuple(job.regenerate)),)
    # A repair or a follow-up may be there to satisfy a formatter.
    if task.allow_empty or job.role == "repair" or job.is_follow_up:
        allow += (Allowance("whitespace_only", EVERYWHERE),)
    return MessRules(allow, task.objective, job.built_on)


def fault_in(work: Collected) -> Fault | None:
    messes = [
        Mess(hazard.kind, (hazard.path,), hazard.source)
        for hazard in work.hazards
        if hazard.kind == "tokens" or hazard.kind == "large_files"
    ]
    messes += [mess for mess in work.messes if not mess.doubtful]
    if not messes:
        return None
    first, more = messes[0], len(messes) - 1
    problem = _problem(first) + f" There {'is' if more == 1 else 'are'} {more} more." * bool(more)
    reason = f"{problem} If that is meant, the plan can give the task `{_allowance(messes)}`."
    details = "\n".join(f"{_problem(mess)} {_FIXES[mess.kind]}" for mess in messes) if more else ""
    fix = f"{_FIXES[first.kind]} If the objective needs it as it is, report BLOCKED."
    return Fault("git", reason, details, f"mess:{first.kind}", work.commit, fix)


def warnings_of(work: Collected) -> list[RunWarning]:
    return [
        RunWarning(
            "revert", f"{_problem(mess)} If that is meant, `{_allowance([mess])}` says so.", mess.paths
        )
        for mess in work.messes
        if mess.doubtful
    ]


def _problem(mess: Mess) -> str:
    paths = named(mess.paths)
    match mess.kind:
        case "conflict_markers":
            return f"The work adds conflict markers to {paths}."
        case "tokens":
            return f"{paths} holds {mess.source}, and no commit may."
        case "large_files":
            return (
                f"{paths} is {int(mess.source) / 1e6:.1f} MB, and the limit is {LARGE_FILE_BYTES / 1e6:g} MB."
            )
        case "outside_links":
            return f"{paths} is a link to {mess.source}, which is outside the repository."
        case "reverts":
            return f"The work undoes what the task {mess.source} did in {paths}."
        case "whitespace_only":
            return f"Only white space or file modes were changed, in {paths}."


def _allowance(messes: list[Mess]) -> str:
    """As TOML."""
    paths: dict[str, list[str]] = {}
    for mess in messes:
        paths.setdefault(mess.kind, []).extend(map(literal, mess.paths))
    entries = (
        f"{kind} = {json.dumps(each if len(each) <= _PATHS_SUGGESTED_MAX else True, ensure_ascii=False)}"
        for kind, each in paths.items()
    )
    return f"allow = {{ {', '.join(entries)} }}"
