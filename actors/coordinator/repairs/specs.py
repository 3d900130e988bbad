"""Describes a repair, and its review, for their Workers. Each takes its rules from the tasks involved."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ...plan.model import HUMAN, Check, Task
from ...plan.patterns import literal, matches
from ...protocol import layout
from ...protocol.repository import InputFile, Involved, Merged
from ...protocol.values import Fault, Input, Job, Source
from .. import job_specs, review_briefs
from ..jobs.state import JobRow
from ..state import CoordinatorState
from . import involvement

_TASKS_DESCRIBED_MAX = 8
_OBJECTIVE_CHARS_MAX = 300
_SIDES = {
    "ours": "The first side, from <<<<<<< to =======, is the work of:",
    "theirs": "The second side, from ======= to >>>>>>>, is the work of:",
    "both": "Both sides build on:",
    None: "The tasks involved:",
}
_OF_ITS_OWN_JOB = ("SEGUE_FINDINGS", "SEGUE_INPUTS", "SEGUE_ITEMS")
"""A check that names these reads its worker's notes, which a repair does not have."""


def for_conflict(
    state: CoordinatorState,
    id: str,
    like: Task,
    merged: Merged,
    involved: tuple[Involved, ...],
    host: str,
    has_agent: bool,
    checked_next: Sequence[Check] = (),
) -> Job:
    """`checked_next` run on the result anyway, and a failure there gets a repair that may change more."""
    paths = ", ".join(path for path in merged.conflicts if not job_specs.is_generated(state.plan, path))
    if not has_agent:
        objective = "Rebuild generated files after a merge"
    elif paths:
        objective = (
            f"A merge has left conflicts in: {paths}. It is committed with its conflict markers. Resolve "
            "each conflict so that the work of both sides is kept, and remove every marker."
        )
    else:
        objective = (
            "A merge has left conflicts in generated files, and the command that rebuilds them fails, or a "
            "check does afterwards. Find the cause, and rebuild them."
        )
    task = _answering_for(state, replace(like.inherited_by("repair"), setup=like.setup), involved)
    later = _once(check.run for check in checked_next)
    task = replace(
        task,
        objective=objective,
        checks=tuple(check for check in task.checks if check.run not in later),
        attempts=like.attempts if has_agent else 1,
        allow_empty=True,
        hosts=(host,),
    )
    afterwards = "".join(f"\n- {run}" for run in later)
    return Job(
        id,
        "repair",
        _scoped_to_conflict(state, task, merged.conflicts, involved),
        Source(merged.commit, ""),
        context=state.plan.context,
        conflicts=merged.conflicts,
        regenerate=state.plan.regenerate,
        has_agent=has_agent,
        briefing=(
            *_described(state, involved),
            *([f"The result must then pass these checks. Run them too:{afterwards}"] if later else []),
        ),
        involved=involved,
    )


def _scoped_to_conflict(
    state: CoordinatorState, task: Task, conflicts: tuple[str, ...], involved: tuple[Involved, ...]
) -> Task:
    """To pass their checks, a repair may also change what the tasks could. The markers must go anyway."""
    files = [*map(literal, conflicts)]
    protect = _once((*task.protect, *state.plan.integration.protect))
    kept = tuple(pattern for pattern in protect if not any(matches(path, (pattern,)) for path in conflicts))
    if task.checks and kept == protect:
        for work in involved:
            files += state.tasks[work.task].task.files or map(literal, work.files)
    return replace(task, files=_once(files), protect=kept)


def for_clash(state: CoordinatorState, id: str, tasks: tuple[str, ...], fault: Fault, host: str) -> Job:
    """For tasks that pass alone and fail together."""
    assert fault.commit is not None
    involved = involvement.in_clash(state, tasks)
    objective = (
        "These tasks each pass their own checks, but fail together. This workspace holds their merged work. "
        f"{fault.reason} Its output is in {layout.inputs_folder(id)}/failure.txt. Make the checks pass, and "
        "keep what each task set out to do."
    )
    scopes = [state.tasks[work.task].task.files for work in involved]
    task = _answering_for(state, job_specs.integration_task(state, tasks[0], objective, host), involved)
    return Job(
        id,
        "repair",
        replace(task, files=_once(pattern for scope in scopes for pattern in scope) if all(scopes) else ()),
        Source(fault.commit, ""),
        input_files=_failure_files(id, fault),
        context=state.plan.context,
        regenerate=state.plan.regenerate,
        briefing=_described(state, involved),
        involved=involved,
    )


def _failure_files(id: str, fault: Fault) -> tuple[InputFile, ...]:
    logs = {f"failure-output-{at}.log": log for at, log in enumerate(fault.logs, 1)}
    folder = layout.inputs_folder(id)
    pointers = (f"The whole output of `{log.command}` is in {folder}/{name}" for name, log in logs.items())
    return (
        InputFile("failure.txt", "\n\n".join((fault.details or fault.reason, *pointers))),
        *(InputFile(name, digest=log.digest) for name, log in logs.items()),
    )


def _answering_for(state: CoordinatorState, own: Task, involved: Sequence[Involved]) -> Task:
    """With the tasks' checks and what those need, and the strictest of their rules."""
    tasks = [state.tasks[work.task].task for work in involved]
    judging = [state.tasks[work.task].task for work in involved if work.checked]
    checks = (
        replace(check, task=task.id)
        for task in judging
        for check in task.checks
        if not any(name in check.run for name in _OF_ITS_OWN_JOB)
    )
    setup = (replace(command, task=task.id) for task in judging for command in task.setup)
    every = (own, *tasks)
    return replace(
        own,
        checks=_distinct((*own.checks, *checks)),
        setup=_distinct((*own.setup, *setup)),
        copy=_once(pattern for task in (own, *judging) for pattern in task.copy),
        copy_to_hosts=all(task.copy_to_hosts for task in (own, *judging) if task.copy),
        protect=_once(pattern for task in every for pattern in task.protect),
        verify="workspace" if tasks and all(task.verify == "workspace" for task in tasks) else "commit",
        tests=_once(pattern for task in tasks for pattern in task.tests)
        if all(t.tests for t in tasks)
        else (),
        changed_tests="refuse" if any(task.changed_tests == "refuse" for task in every) else "warn",
        allow=tuple(dict.fromkeys(allowance for task in every for allowance in task.allow)),
    )


def _distinct(commands: Iterable[Check]) -> tuple[Check, ...]:
    found: dict[tuple[str, str | None], Check] = {}
    for command in commands:
        found.setdefault((command.run, command.task if "SEGUE_TASK" in command.run else None), command)
    return tuple(found.values())


def _once(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _described(state: CoordinatorState, involved: Sequence[Involved]) -> tuple[str, ...]:
    sections: list[str] = []
    for side, title in _SIDES.items():
        tasks = [state.tasks[work.task].task for work in involved if work.side == side]
        rows = [f"{task.id}: {' '.join(task.objective.split())[:_OBJECTIVE_CHARS_MAX]}" for task in tasks]
        if len(rows) > _TASKS_DESCRIBED_MAX:
            rows[_TASKS_DESCRIBED_MAX:] = [f"and {len(rows) - _TASKS_DESCRIBED_MAX} more"]
        sections += ["\n- ".join((title, *rows))] if rows else []
    return tuple(sections)


def submission(state: CoordinatorState, job: JobRow) -> review_briefs.Submission:
    repair = state.repairs[job.id]
    assert repair.verified is not None and job.spec is not None
    warnings = (warning for work in job.spec.involved for warning in state.tasks[work.task].warnings)
    return review_briefs.Submission(repair.verified.evidence, tuple(warnings), repair.reviews)


def review(state: CoordinatorState, id: str, job: JobRow, reviewer: str) -> Job:
    spec, work, verified = job.spec, submission(state, job), state.repairs[job.id].verified
    assert spec is not None and verified is not None and reviewer != HUMAN
    tasks = [state.tasks[each.task].task for each in spec.involved]
    task = replace(
        spec.task.inherited_by("review"),
        objective=spec.task.objective.replace(layout.inputs_folder(job.id), layout.inputs_folder(id)),
        agent=reviewer,
        read_only=True,
        hosts=spec.task.hosts,
        acceptance=tuple(f"{task.id}: {criterion}" for task in tasks for criterion in task.acceptance),
    )
    said = verified.claim.report.summary if verified.claim else ""
    return Job(
        id,
        "review",
        task,
        job_specs.published(state, job.id, work.evidence.commit),
        inputs=(Input(job.id, said),),
        input_files=(*spec.input_files, *review_briefs.input_files(work)),
        context=state.plan.context,
        briefing=(*_described(state, spec.involved), *review_briefs.sections(work, id)),
        repair=job.id,
    )
