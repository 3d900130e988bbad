"""Puts tasks in the place of a template whose items have been listed.

Until then the template stands in the plan as one task that never starts, so whatever reads a plan's graph
needs to know nothing of items. Afterwards the plan is as a written list of those items would have made it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from .items import id_for, instance, refusal
from .limits import TASKS_MAX
from .model import Plan, Task
from .problems import InvalidError


class Instances(NamedTuple):
    tasks: tuple[Task, ...]
    refusals: tuple[str, ...]
    """A line for each item that has no task."""


def instances(template: Task, items: Sequence[str], ids: Mapping[str, str], taken: set[str]) -> Instances:
    """`ids` has those of the items that had a task before. `taken` has every id of the run."""
    tasks: list[Task] = []
    refusals: list[str] = []
    taken = taken | set(ids.values())
    for item in items:
        try:
            if item not in ids and len(taken) >= TASKS_MAX:
                raise InvalidError(f"the run has reached the limit of {TASKS_MAX:,} tasks", "")
            tasks.append(instance(template, item, ids.get(item) or id_for(template, item, taken)))
            taken.add(tasks[-1].id)
        except InvalidError as error:
            refusals.append(refusal(item, error.message))
    return Instances(tuple(tasks), tuple(refusals))


def expanded(plan: Plan, template: str, tasks: Sequence[Task]) -> Plan:
    """What waited for the template waits for its tasks or, with none, for what the template waited for."""
    before = {task.id: task for task in plan.tasks}
    known = before | {task.id: task for task in tasks}
    successors = [task.id for task in tasks] or before[template].after

    def rewritten(task: Task) -> Iterator[Task]:
        if task.id == template:
            yield from (_paired(replace(each, after=task.after), known) for each in tasks)
        elif template in task.after:
            after = (id for parent in task.after for id in (successors if parent == template else (parent,)))
            yield _paired(replace(task, after=tuple(dict.fromkeys(after))), known)
        else:
            yield task

    return replace(plan, tasks=tuple(each for task in plan.tasks for each in rewritten(task)))


def _paired(task: Task, known: Mapping[str, Task]) -> Task:
    """Of another template's tasks, it waits only for the one with its own item, if there is one."""
    if task.item is None:
        return task
    parents = [known[id] for id in task.after]
    shared = {parent.template for parent in parents if parent.item == task.item}
    kept = (each.id for each in parents if each.item == task.item or each.template not in shared)
    return replace(task, after=tuple(kept))
