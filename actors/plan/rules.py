"""What must hold between a plan's parts: no cycles, a way for commits to travel, agents that exist."""

from collections.abc import Callable, Iterator

from ..errors import SegueError
from ..program_names import PROGRAM_NAMES
from .budgets import check_budgets
from .graph import cycles, dependency_order
from .model import HUMAN, THIS_MACHINE, Plan, Task
from .problems import Problems, Where, listed, quoted

Locate = Callable[[Task | None, str], Where]
"""Where a task's key is written. None stands for the integration."""

_NAME_A_REMOTE = (
    'Add remote = "origin", or another git remote that every host can reach; that lets segue push its own '
    "branches there. Or put these tasks on one host."
)
_CYCLE_SHOWN_MAX = 12


def check_rules(plan: Plan, problems: Problems, at: Locate) -> None:
    _check_cycles(plan, problems, at)
    check_budgets(plan, problems, at)
    if plan.backend == "local":
        _check_local(plan, problems, at)
        return
    if plan.remote is None:
        _check_crossings(plan, problems, at)
    for task in plan.tasks:
        if task.copy and not task.copy_to_hosts and (hosts := _other_hosts(task)):
            problems.add(
                at(task, "copy"),
                f"{listed(task.copy)} would be sent to {listed(hosts)}, and such files often hold secrets",
                "Allow that with copy_to_hosts = true, or have `setup` make the files on the host.",
            )


def check_for_local(plan: Plan) -> None:
    """Raises `PlanError` for what the local backend cannot run."""
    problems = Problems("The plan")
    _check_local(plan, problems, lambda task, key: (key,) if task else ("integrate", key))
    problems.raise_any()


def needs_remote(plan: Plan) -> bool:
    problems = Problems("The plan")
    try:
        _check_crossings(plan, problems, lambda task, key: (key,))
        problems.raise_any()
    except SegueError:
        return True
    return False


def _check_cycles(plan: Plan, problems: Problems, at: Locate) -> None:
    tasks = {task.id: task for task in plan.tasks}
    for cycle in cycles({task.id: task.after for task in plan.tasks}):
        shown = [*cycle[:_CYCLE_SHOWN_MAX], *["..."] * (len(cycle) > _CYCLE_SHOWN_MAX), cycle[0]]
        problems.add(
            at(tasks[cycle[0]], "after"),
            f"dependency cycle: {' -> '.join(shown)}",
            "Each of these waits for the next, so none can start. Remove one of the dependencies.",
        )


def _check_local(plan: Plan, problems: Problems, at: Locate) -> None:
    known = (*PROGRAM_NAMES, *plan.agents)
    missing: set[str] = set()
    for task, key, agent in _agents_named(plan):
        if agent not in known and (task is not None or agent not in missing):
            missing.add(agent)
            fix = f"Use one of {', '.join(known)}, or define it under [agents.NAME] with a command."
            message = f"the local backend has no agent {quoted(agent)}"
            problems.add(at(task, key), message, problems.guess(agent, known, fix))
    for task in plan.tasks:
        if hosts := _other_hosts(task):
            problems.add(
                at(task, "host"),
                f"the local backend runs on this machine only, and cannot use the host {listed(hosts)}",
                'Use backend = "superset", or remove `host`.',
            )


def _agents_named(plan: Plan) -> Iterator[tuple[Task | None, str, str]]:
    for task in plan.tasks:
        yield task, "agent", task.agent
        if task.fallback:
            yield task, "fallback", task.fallback
        if task.review and task.review != HUMAN:
            yield task, "review", task.review
    yield None, "agent", plan.integration.agent


def _check_crossings(plan: Plan, problems: Problems, at: Locate) -> None:
    tasks = {task.id: task for task in plan.tasks}
    # A reader makes no commit, but its dependents start from the commits that it started from.
    author: dict[str, Task] = {}
    for name in dependency_order({task.id: task.after for task in plan.tasks}):
        task = tasks[name]
        authors = [author[parent] for parent in task.after if parent in author]
        if far := next((other for other in authors if _may_be_apart(other, task)), None):
            problems.add(
                at(task, "after"),
                f"{_placed(task)} needs the commits of {_placed(far)}, and commits cross hosts only "
                "through a git remote, which the plan does not name",
                _NAME_A_REMOTE,
            )
        if not task.read_only or authors:
            author[name] = authors[0] if task.read_only else task
    editors = [task for task in plan.tasks if not task.read_only]
    hosts = list(dict.fromkeys(host or "local" for task in editors for host in task.hosts))
    if plan.integrate and len(hosts) > 1:
        problems.add(
            ("integrate",),
            f"integration merges commits from the hosts {listed(hosts)}, and commits cross hosts only "
            "through a git remote, which the plan does not name",
            _NAME_A_REMOTE,
        )


def _may_be_apart(a: Task, b: Task) -> bool:
    return len(a.hosts) > 1 or a.hosts != b.hosts


def _placed(task: Task) -> str:
    hosts = " or ".join(host or "this machine" for host in task.hosts)
    return f"{quoted(task.template or task.id)} (on {hosts})"


def _other_hosts(task: Task) -> list[str]:
    return [host for host in task.hosts if host != THIS_MACHINE]
