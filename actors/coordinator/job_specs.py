"""Describes each kind of job. Authors, reviewers and repairers differ only in this data."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..plan import layout
from ..plan.model import THIS_MACHINE, Plan, Task
from ..plan.patterns import literal, matches
from ..protocol.repository import Merged, Parcel
from ..protocol.values import Fault, Input, Job, Source
from .rows import JobRow, TaskRow
from .state import CoordinatorState

_INPUT_FILES_MAX = 20
_INPUT_CHARS_MAX = 2000
_TASKS_DESCRIBED_MAX = 8


def run_base(s: CoordinatorState) -> Source:
    return Source(s.setting.base, layout.base_branch(s.setting.run))


def published(s: CoordinatorState, job: str, commit: str) -> Source:
    return Source(commit, layout.branch(s.setting.run, job))


def crosses_hosts(s: CoordinatorState) -> bool:
    return s.plan.remote is not None and s.hosts != (THIS_MACHINE,)


def _remote(s: CoordinatorState) -> str | None:
    return s.plan.remote if crosses_hosts(s) else None


def sources_of(s: CoordinatorState, task: Task) -> tuple[Source, ...]:
    return tuple(dict.fromkeys(source for parent in task.after for source in s.tasks[parent].carry))


def spec_of(s: CoordinatorState, job: JobRow) -> Job:
    return job.spec or author(s, s.tasks[job.task])


def author(s: CoordinatorState, row: TaskRow) -> Job:
    task = row.task
    return Job(
        row.author or layout.author_job(task.id),
        "planning" if task.planning else "work",
        task,
        row.base or run_base(s),
        sources_of(s, task),
        tuple(_input(s.tasks[parent]) for parent in task.after),
        context=s.plan.context,
        regenerate={} if task.read_only else s.plan.regenerate,
        remote=_remote(s),
        publish=crosses_hosts(s) and not task.read_only,
    )


def _input(row: TaskRow) -> Input:
    assert row.evidence is not None
    report = row.claim and row.claim.report
    files = row.evidence.files
    more = len(files) - _INPUT_FILES_MAX
    return Input(
        row.task.id,
        report.summary[:_INPUT_CHARS_MAX] if report else "",
        report.handoff if report else "",
        (*files[:_INPUT_FILES_MAX], f"and {more} more") if more > 0 else files,
        row.evidence.findings and row.evidence.findings.digest,
    )


def review(s: CoordinatorState, row: TaskRow, host: str) -> Job:
    task, evidence = row.task, row.evidence
    assert evidence is not None and task.review is not None and row.author is not None
    reading = Task(
        task.id,
        task.objective,
        task.review,
        task.attempts,
        task.timeout_ms,
        acceptance=task.acceptance,
        read_only=True,
        hosts=(host,),
    )
    diff = evidence.diff and evidence.diff.digest
    return Job(
        f"{row.author}.review{row.helpers + 1}",
        "review",
        reading,
        published(s, row.author, evidence.commit),
        inputs=(_input(row),),
        parcels=(Parcel("diff.patch", digest=diff),),
        context=s.plan.context,
    )


def conflict_repair(s: CoordinatorState, id: str, like: Task, merged: Merged, host: str, manned: bool) -> Job:
    """It may change only the conflicted paths. No set-up can be expected to pass until it has."""
    paths = ", ".join(path for path in merged.conflicts if not is_generated(s.plan, path))
    involved = list(_touching(s, merged.conflicts))
    objective = (
        f"A merge has left conflicts in: {paths}. It is committed with its conflict markers. Resolve each "
        "conflict so that the work of both sides is kept, and remove every marker."
        if paths
        else "A merge has left conflicts in generated files, and the command that rebuilds them fails. "
        "Find the cause, and rebuild them."
    )
    task = Task(
        like.id,
        (objective + _described(involved)) if manned else "Rebuild generated files after a merge",
        like.agent,
        like.attempts if manned else 1,
        like.timeout_ms,
        files=tuple(map(literal, merged.conflicts)),
        copy=like.copy,
        copy_to_hosts=like.copy_to_hosts,
        allow_empty=True,
        hosts=(host,),
        model=like.model,
        effort=like.effort,
        fallback=like.fallback,
    )
    return Job(
        id,
        "repair",
        task,
        Source(merged.commit, ""),
        context=s.plan.context,
        conflicts=merged.conflicts,
        regenerate=s.plan.regenerate,
        manned=manned,
    )


def is_generated(plan: Plan, path: str) -> bool:
    return bool(plan.regenerate) and matches(path, tuple(plan.regenerate))


def _touching(s: CoordinatorState, paths: tuple[str, ...]) -> Iterable[TaskRow]:
    wanted = set(paths)
    for id in reversed(s.completed):
        evidence = s.tasks[id].evidence
        if evidence is not None and not wanted.isdisjoint(evidence.files):
            yield s.tasks[id]


def _described(rows: list[TaskRow]) -> str:
    lines = [f"- {row.task.id}: {' '.join(row.task.objective.split())[:300]}" for row in rows]
    return "\n\nThe tasks involved:\n" + "\n".join(lines[:_TASKS_DESCRIBED_MAX]) if lines else ""


def landing_task(s: CoordinatorState, id: str, objective: str, host: str) -> Task:
    how = s.plan.integration
    return Task(
        id,
        objective,
        how.agent,
        how.attempts,
        how.timeout_ms,
        protect=how.protect,
        checks=how.checks,
        setup=how.setup,
        copy=how.copy,
        copy_to_hosts=all(row.task.copy_to_hosts for row in s.tasks.values() if row.task.copy),
        hosts=(host,),
    )


def merge(s: CoordinatorState, id: str, base: Source, tasks: tuple[str, ...], host: str) -> Job:
    names = ", ".join(tasks[:_TASKS_DESCRIBED_MAX]) + (" and others" * (len(tasks) > _TASKS_DESCRIBED_MAX))
    task = landing_task(s, tasks[0] if tasks else "base", f"Integrate {names}", host)
    return Job(
        id,
        "merge",
        replace(task, attempts=1, allow_empty=True, protect=()),
        base,
        tuple(source for name in tasks for source in s.tasks[name].carry),
        regenerate=s.plan.regenerate,
        manned=False,
        remote=_remote(s),
    )


def clash_repair(s: CoordinatorState, id: str, tasks: tuple[str, ...], fault: Fault, host: str) -> Job:
    """For tasks that pass alone and fail together. Any task that has landed may be the other party."""
    assert fault.commit is not None and s.landing is not None
    involved = [s.tasks[name] for name in (*tasks, *reversed(s.landing.landed))]
    objective = (
        "These tasks each pass their own checks, but fail together. This workspace holds their merged work. "
        f"{fault.reason} Its output is in {layout.inputs_folder(id)}/failure.txt. Make the checks pass, and "
        "keep what each task set out to do."
    )
    files = tuple(dict.fromkeys(pattern for row in involved for pattern in row.task.files))
    task = replace(
        landing_task(s, tasks[0], objective + _described(involved), host),
        files=files if all(row.task.files for row in involved) else (),
        protect=tuple(
            dict.fromkeys(
                (*s.plan.integration.protect, *(p for name in tasks for p in s.tasks[name].task.protect))
            )
        ),
    )
    return Job(
        id,
        "repair",
        task,
        Source(fault.commit, ""),
        parcels=(Parcel("failure.txt", fault.details or fault.reason),),
        context=s.plan.context,
        regenerate=s.plan.regenerate,
    )
