"""Takes an edited plan into a run: new tasks, and edits to unfinished ones. Finished work stays."""

from msgspec.structs import replace

from ...errors import SegueError
from ...plan.graph import cycles
from ...plan.model import Plan, Task
from ...plan.rules import needs_remote
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ..context import Coordinator
from ..hosts import availability
from ..integration import batches
from ..jobs.admission import FAILURES_KEY
from ..rows import TaskRow
from ..state import CoordinatorState
from ..tasks import lifecycle, retrying

_FIXED_ONCE_BEGUN = ("after", "read_only", "workspace")


def amend(c: Coordinator, edited: Plan) -> None:
    s = c.s
    plan = _merged(s, edited)
    _require_a_way_for_commits(s, plan)
    old_plan, permissions = s.plan, s.permissions
    before = {id: row.task for id, row in s.tasks.items()}
    for row in s.tasks.values():
        if row.author is not None and not _has_begun(s, row):
            c.end(s.jobs[row.author])  # It is queued again, in the lane that fits it now.
    c.emit(e.PlanAmended(plan))
    c.close_question(FAILURES_KEY)
    if plan.integrate and s.landing is None:
        batches.begin(c)
    availability.discover(c)
    for job in s.jobs.values():
        if job.host is not None and job.phase != "ended":
            availability.revise(c, job)
    if s.permissions != permissions:
        permit(c)
    for id, row in s.tasks.items():
        _follow_edit(c, row, before.get(id, row.task), old_plan)


def _follow_edit(c: Coordinator, row: TaskRow, old: Task, old_plan: Plan) -> None:
    s, task = c.s, row.task
    if row.failure is None:
        if task.terms != old.terms and lifecycle.is_in_review(s, row):
            lifecycle.recall(c, row)
        lifecycle.make_ready(c, row)
        return
    edited = task != old or any(s.plan.agents.get(name) != old_plan.agents.get(name) for name in task.agents)
    if edited and row.failure != lifecycle.CANCELLED and not _is_stopping(s, row):
        retrying.revive(c, row)


def permit(c: Coordinator) -> None:
    """Tells the rules to every job that may yet meet a dialog."""
    s = c.s
    for job in s.jobs.values():
        if job.host is None or not job.manned:  # A job that never began may be of a task that was removed.
            continue
        if job.phase != "ended" or (not job.landing and s.tasks[job.task].commit is None):
            c.tell(job, m.Permit(s.permissions))


def _has_begun(s: CoordinatorState, row: TaskRow) -> bool:
    return row.author is not None and s.jobs[row.author].host is not None


def _is_stopping(s: CoordinatorState, row: TaskRow) -> bool:
    return row.job is not None and s.jobs[row.job].phase == "stopping"


def _require_a_way_for_commits(s: CoordinatorState, plan: Plan) -> None:
    """The plan's file does not show where tasks have begun, or that integration has."""
    if plan.remote is not None:
        return
    begun = {job.task: job.host for job in s.jobs.values() if job.spec is None and job.host is not None}
    placed = tuple(
        replace(task, hosts=(begun[task.id],)) if task.id in begun else task for task in plan.tasks
    )
    hosts = {host for task in placed if not task.read_only for host in task.hosts}
    if needs_remote(replace(plan, tasks=placed)) or (s.landing is not None and hosts - {s.landing.host}):
        problem = "Commits of this run have to cross hosts, and the edited plan names no git remote."
        raise SegueError(problem, 'Add remote = "origin", or keep the tasks on the hosts that they had.')


def _merged(s: CoordinatorState, edited: Plan) -> Plan:
    given = {task.id: task for task in edited.tasks}
    for id, row in s.tasks.items():
        if not _has_begun(s, row):
            continue
        if id not in given:
            raise SegueError(f"Task {id} has begun, so it cannot be removed.", "Put it back, or cancel it.")
        if row.commit is not None:
            given[id] = row.task
        for key in _FIXED_ONCE_BEGUN:
            if getattr(given[id], key) != getattr(row.task, key):
                fix = "Put it back as it was, and add a new task for the change."
                raise SegueError(f"Task {id} has begun, so its `{key}` cannot change.", fix)
    after = {id: task.after for id, task in given.items()}
    if any(parent not in given for parents in after.values() for parent in parents) or cycles(after):
        fix = "Keep the dependencies of completed tasks as they were."
        raise SegueError("The edited plan does not fit the tasks that are completed.", fix)
    return replace(edited, tasks=tuple(given.values()), name=s.plan.name, backend=s.plan.backend)
