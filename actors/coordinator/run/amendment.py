"""Takes an edited plan into a run: new tasks, and edits to unfinished ones. Finished work stays."""

from msgspec.structs import replace

from ...errors import SegueError
from ...plan.graph import cycles
from ...plan.model import FIXED_ONCE_BEGUN, Plan, Task
from ...plan.rules import needs_remote
from ...policy import retry
from ...protocol import coordinator_events as events
from ...protocol import messages, question_keys
from ..context import Coordinator
from ..hosts import availability
from ..integration import batches
from ..spending import budgets
from ..state import CoordinatorState
from ..tasks import follow_ups, found, lifecycle, retrying
from ..tasks.state import Failed, TaskRow

_NEW_TASK = "Put it back as it was, and add a new task for the change."


def amend(coordinator: Coordinator, edited: Plan) -> None:
    state = coordinator.state
    _require_what_is_settled(state, edited)
    edited, expansions = found.carried_into(state, edited)
    plan = _merged(state, edited)
    _require_a_way_for_commits(state, plan)
    old_plan, permissions = state.plan, state.permissions
    before = {id: row.task for id, row in state.tasks.items()}
    for row in state.tasks.values():
        if row.author is not None and not _has_begun(state, row):
            coordinator.end_job(state.jobs[row.author])  # It is queued again, in the lane that fits it now.
    coordinator.emit(events.PlanAmended(plan))
    found.warn_of_edits(coordinator, expansions)
    coordinator.close_question(question_keys.REPEATED_FAILURES)
    budgets.review_all(coordinator)
    if plan.integrate and state.integration is None:
        batches.begin(coordinator)
    availability.discover(coordinator)
    for job in state.jobs.values():
        if job.has_begun and job.phase != "ended":
            availability.send_revised_job(coordinator, job)
    if state.permissions != permissions:
        send_permissions(coordinator)
    for id, row in state.tasks.items():
        _follow_edit(coordinator, row, before.get(id, row.task), old_plan)


def _follow_edit(coordinator: Coordinator, row: TaskRow, old: Task, old_plan: Plan) -> None:
    state, task = coordinator.state, row.task
    if not isinstance(row.outcome, Failed):
        if task.attempts != old.attempts and _has_begun(state, row):
            job = lifecycle.author_of(coordinator, row)
            coordinator.emit(events.AttemptsEdited(job.id, job.attempts_max + task.attempts - old.attempts))
        if task.verification_key != old.verification_key and lifecycle.is_in_review(state, row):
            lifecycle.recall_from_review(coordinator, row)
        _replace_unknown_agent(coordinator, row)
        lifecycle.make_ready(coordinator, row)
        return
    edited = task != old or any(
        state.plan.agents.get(name) != old_plan.agents.get(name) for name in task.agents
    )
    if edited and not row.outcome.was_cancelled and not _is_stopping(state, row):
        retrying.retry_task(coordinator, row)


def _replace_unknown_agent(coordinator: Coordinator, row: TaskRow) -> None:
    """An attempt may wait for an agent that its host has yet to find. Once dropped, it is not looked for."""
    state = coordinator.state
    job = state.jobs[row.author] if row.author is not None else None
    if job is None or job.phase != "queued" or job.restart is None or job.host is None:
        return
    agent = retry.agent_for(row.task, job.agent)
    if agent != job.agent and job.agent not in state.hosts.ready[job.host].agents:
        note, by_person = job.restart
        coordinator.emit(events.JobTried(job.id, job.attempts, job.attempts_max, agent))
        coordinator.queue(job, again=True, note=note, by_person=by_person)


def send_permissions(coordinator: Coordinator) -> None:
    """Tells the rules to every job that may yet meet a dialog."""
    state = coordinator.state
    for job in state.jobs.values():
        # A job that never began may be of a task that was removed.
        if not job.has_begun or not job.has_agent:
            continue
        unfinished = not job.for_integration and state.tasks[job.task].commit is None
        if (
            job.phase != "ended"
            or unfinished
            or (job.id in state.repairs and state.repairs[job.id].may_come_back)
        ):
            coordinator.tell(job, messages.Permit(state.permissions))


def _has_begun(state: CoordinatorState, row: TaskRow) -> bool:
    return row.author is not None and state.jobs[row.author].has_begun


def _is_stopping(state: CoordinatorState, row: TaskRow) -> bool:
    return row.current_job is not None and state.jobs[row.current_job].phase == "stopping"


def _require_a_way_for_commits(state: CoordinatorState, plan: Plan) -> None:
    """The plan's file does not show where tasks have begun, or that integration has."""
    if plan.remote is not None:
        return
    begun = {job.task: job.host for job in state.jobs.values() if job.spec is None and job.host is not None}
    placed = tuple(
        replace(task, hosts=(begun[task.id],)) if task.id in begun else task for task in plan.tasks
    )
    hosts = {host for task in placed if not task.read_only for host in task.hosts}
    if needs_remote(replace(plan, tasks=placed)) or (
        state.integration is not None and hosts - {state.integration.host}
    ):
        problem = "Commits of this run have to cross hosts, and the edited plan names no git remote."
        raise SegueError(problem, 'Add remote = "origin", or keep the tasks on the hosts that they had.')


def _merged(state: CoordinatorState, edited: Plan) -> Plan:
    given = {task.id: task for task in (*edited.tasks, *follow_ups.carried_into(state, edited))}
    for id, row in state.tasks.items():
        if not _has_begun(state, row):
            continue
        if id not in given:
            raise SegueError(f"Task {id} has begun, so it cannot be removed.", "Put it back, or cancel it.")
        if row.commit is not None:
            given[id] = row.task
        for key in FIXED_ONCE_BEGUN:
            if getattr(given[id], key) != getattr(row.task, key):
                raise SegueError(f"Task {id} has begun, so its `{key}` cannot change.", _NEW_TASK)
        _require_its_host(state, row, given[id])
    after = {id: task.after for id, task in given.items()}
    if any(parent not in given for parents in after.values() for parent in parents) or cycles(after):
        fix = "Keep the dependencies of completed tasks as they were."
        raise SegueError("The edited plan does not fit the tasks that are completed.", fix)
    return replace(edited, tasks=tuple(given.values()), backend=state.plan.backend)


def _require_its_host(state: CoordinatorState, row: TaskRow, task: Task) -> None:
    host = state.jobs[row.author or ""].host
    if task.hosts != row.task.hosts and host not in task.hosts:
        problem = f"Task {task.id} has begun on {host or 'this machine'}, so its `host` cannot change."
        raise SegueError(problem, _NEW_TASK)


def _require_what_is_settled(state: CoordinatorState, edited: Plan) -> None:
    plan, afresh = state.plan, "Put it back, or start afresh with `segue run --new`."
    if edited.base != plan.base:
        fix = f"{afresh} `segue integrate --onto` brings the result up to date."
        raise SegueError("The run has begun, so its `base` cannot change.", fix)
    if plan.integrate and not edited.integrate:
        raise SegueError("Integration has begun, so `integrate` cannot be taken out.", afresh)
    if state.integration is not None and edited.integration.history != plan.integration.history:
        raise SegueError("Integration has begun, so its `history` cannot change.", afresh)
