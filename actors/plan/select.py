"""A part of a plan, for trying a few tasks first."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..errors import SegueError
from .model import Plan
from .problems import did_you_mean, listed, quoted


def only(plan: Plan, ids: Iterable[str]) -> Plan:
    """Those tasks and all that they depend on, in the plan's order. A template means its instances."""
    after = {task.id: task.after for task in plan.tasks}
    named = {task.id: [task.id] for task in plan.tasks}
    for task in plan.tasks:
        if task.template is not None and task.template not in after:
            named.setdefault(task.template, []).append(task.id)
    wanted = list(ids)
    the_ids = f"Its tasks are {listed(list(after))}."
    if not wanted:
        raise SegueError("No task was chosen from the plan.", the_ids)
    if unknown := [name for name in wanted if name not in named]:
        problem = f"The plan {quoted(plan.name)} has no task {listed(unknown)}."
        raise SegueError(problem, did_you_mean(unknown[0], named, the_ids))
    kept: set[str] = set()
    stack = [task for name in wanted for task in named[name]]
    while stack:
        if (name := stack.pop()) not in kept:
            kept.add(name)
            stack += after[name]
    return replace(plan, tasks=tuple(task for task in plan.tasks if task.id in kept))
