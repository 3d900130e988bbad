"""Describes each kind of job for its Worker: an author, a reviewer, a merge or a repair."""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from ..plan.model import THIS_MACHINE, Plan, Task
from ..plan.patterns import literal, matches
from ..protocol import layout
from ..protocol.repository import InputFile, Merged
from ..protocol.values import Fault, Handover, Input, Job, Source
from . import review_briefs
from .jobs.state import JobRow
from .state import CoordinatorState
from .tasks.state import TaskRow

_INPUT_FILES_MAX = 20
_INPUT_CHARS_MAX = 2000
_TASKS_DESCRIBED_MAX = 8


def published(state: CoordinatorState, job: str, commit: str) -> Source:
    return Source(commit, layout.branch(state.environment.run, job))


def crosses_hosts(state: CoordinatorState) -> bool:
    return state.plan.remote is not None and state.hosts.named != (THIS_MACHINE,)


def _remote(state: CoordinatorState) -> str | None:
    return state.plan.remote if crosses_hosts(state) else None


def sources_of(state: CoordinatorState, task: Task) -> tuple[Source, ...]:
    return tuple(
        dict.fromkeys(source for parent in task.after for source in state.tasks[parent].output_commits)
    )


def spec_of(state: CoordinatorState, job: JobRow) -> Job:
    return job.spec or author(state, state.tasks[job.task])


def author(state: CoordinatorState, row: TaskRow) -> Job:
    task, added = row.task, state.follow_up_of(row)
    first = (added.first,) if added and task.after else ()
    return Job(
        row.author or layout.author_job(task.id),
        "planning" if task.planning else "work",
        task,
        row.base or state.base,
        sources_of(state, task),
        tuple(_input(state.tasks[parent]) for parent in dict.fromkeys((*first, *task.after))),
        added.input_files if added else (),
        context=_context(state, row),
        regenerate={} if task.read_only else state.plan.regenerate,
        remote=_remote(state),
        publish=crosses_hosts(state) and not task.read_only,
        handover=_handover(state, row),
    )


def _context(state: CoordinatorState, row: TaskRow) -> str:
    """A follow-up's objective means little without the one that it adds to."""
    first = state.first_in_series(row)
    if first is row:
        return state.plan.context
    earlier = f"This task follows up {first.task.id}, which is completed. Its objective was:"
    return f"{earlier}\n{first.task.objective.strip()}\n\n{state.plan.context}".strip()


def _handover(state: CoordinatorState, row: TaskRow) -> Handover | None:
    before = state.predecessor_of(row)
    if before is None or (left := state.follow_ups.handovers.get(before.id)) is None:
        return None
    return replace(left, is_set_up=state.task_of(before).setup_key == row.task.setup_key)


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


def submission(row: TaskRow) -> review_briefs.Submission:
    assert row.evidence is not None
    return review_briefs.Submission(row.evidence, row.warnings, row.reviews)


def review(state: CoordinatorState, row: TaskRow, host: str) -> Job:
    task, evidence = row.task, row.evidence
    assert evidence is not None and task.review is not None and row.author is not None
    reading = replace(task.inherited_by("review"), agent=task.review, read_only=True, hosts=(host,))
    id, work = f"{row.author}.review{row.helpers_made + 1}", submission(row)
    return Job(
        id,
        "review",
        reading,
        published(state, row.author, evidence.commit),
        inputs=(_input(row),),
        input_files=review_briefs.input_files(work),
        context=_context(state, row),
        briefing=review_briefs.sections(work, id),
    )


def conflict_repair(
    state: CoordinatorState, id: str, like: Task, merged: Merged, host: str, has_agent: bool
) -> Job:
    """It may change only the conflicted paths. No set-up can be expected to pass until it has."""
    paths = ", ".join(path for path in merged.conflicts if not is_generated(state.plan, path))
    involved = list(_touching(state, merged.conflicts))
    objective = (
        f"A merge has left conflicts in: {paths}. It is committed with its conflict markers. Resolve each "
        "conflict so that the work of both sides is kept, and remove every marker."
        if paths
        else "A merge has left conflicts in generated files, and the command that rebuilds them fails. "
        "Find the cause, and rebuild them."
    )
    task = replace(
        like.inherited_by("repair"),
        objective=(objective + _described(involved))
        if has_agent
        else "Rebuild generated files after a merge",
        attempts=like.attempts if has_agent else 1,
        files=tuple(map(literal, merged.conflicts)),
        allow_empty=True,
        hosts=(host,),
    )
    return Job(
        id,
        "repair",
        task,
        Source(merged.commit, ""),
        context=state.plan.context,
        conflicts=merged.conflicts,
        regenerate=state.plan.regenerate,
        has_agent=has_agent,
    )


def is_generated(plan: Plan, path: str) -> bool:
    return bool(plan.regenerate) and matches(path, tuple(plan.regenerate))


def _touching(state: CoordinatorState, paths: tuple[str, ...]) -> Iterable[TaskRow]:
    wanted = set(paths)
    for id in reversed(state.tally.completed):
        evidence = state.tasks[id].evidence
        if evidence is not None and not wanted.isdisjoint(evidence.files):
            yield state.tasks[id]


def _described(rows: list[TaskRow]) -> str:
    lines = [f"- {row.task.id}: {' '.join(row.task.objective.split())[:300]}" for row in rows]
    return "\n\nThe tasks involved:\n" + "\n".join(lines[:_TASKS_DESCRIBED_MAX]) if lines else ""


def integration_task(state: CoordinatorState, id: str, objective: str, host: str) -> Task:
    """Every field of the plan's `[integrate]` table is a field of a task."""
    may_copy = all(row.task.copy_to_hosts for row in state.tasks.values() if row.task.copy)
    return Task(
        id,
        objective,
        **asdict(state.plan.integration),
        copy_to_hosts=may_copy,
        verify="commit",
        hosts=(host,),
    )


def merge(state: CoordinatorState, id: str, base: Source, tasks: tuple[str, ...], host: str) -> Job:
    names = ", ".join(tasks[:_TASKS_DESCRIBED_MAX]) + (" and others" * (len(tasks) > _TASKS_DESCRIBED_MAX))
    task = integration_task(state, tasks[0] if tasks else "base", f"Integrate {names}", host)
    return Job(
        id,
        "merge",
        replace(task, attempts=1, allow_empty=True, protect=()),
        base,
        tuple(source for name in tasks for source in state.tasks[name].output_commits),
        regenerate=state.plan.regenerate,
        has_agent=False,
        remote=_remote(state),
    )


def clash_repair(state: CoordinatorState, id: str, tasks: tuple[str, ...], fault: Fault, host: str) -> Job:
    """For tasks that pass alone and fail together. Any task that has landed may be the other party."""
    assert fault.commit is not None
    involved = [state.tasks[name] for name in (*tasks, *reversed(state.begun_integration.landed))]
    objective = (
        "These tasks each pass their own checks, but fail together. This workspace holds their merged work. "
        f"{fault.reason} Its output is in {layout.inputs_folder(id)}/failure.txt. Make the checks pass, and "
        "keep what each task set out to do."
    )
    files = tuple(dict.fromkeys(pattern for row in involved for pattern in row.task.files))
    protected = (pattern for name in tasks for pattern in state.tasks[name].task.protect)
    task = replace(
        integration_task(state, tasks[0], objective + _described(involved), host),
        files=files if all(row.task.files for row in involved) else (),
        protect=tuple(dict.fromkeys((*state.plan.integration.protect, *protected))),
    )
    return Job(
        id,
        "repair",
        task,
        Source(fault.commit, ""),
        input_files=(InputFile("failure.txt", fault.details or fault.reason),),
        context=state.plan.context,
        regenerate=state.plan.regenerate,
    )
