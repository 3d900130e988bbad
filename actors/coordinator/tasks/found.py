"""Tasks found during the run: a template gives way to one task for each item that its listers name.

The lists are part of the listers' evidence. So an edited plan, whose file still holds the template, is
expanded again from the same items, and each item keeps its task's id.
"""

from ...errors import SegueError
from ...plan.expansion import Instances, expanded, instances
from ...plan.model import Plan, Task
from ...protocol import coordinator_events as events
from ...protocol.values import RunWarning
from ...text import first_few
from ..context import Coordinator
from ..state import CoordinatorState
from . import lifecycle

_REFUSALS_NAMED_MAX = 10


def add_tasks(coordinator: Coordinator) -> None:
    """A template that a person has cancelled waits for `retry`. A hold on it passes to its tasks."""
    state = coordinator.state
    for id in state.templates.waiting:
        row = state.tasks[id]
        if row.outcome is not None or not _is_listed(state, row.task):
            continue
        made, dependents = _instances(state, row.task, set(state.tasks)), row.node.children
        coordinator.emit(events.ItemsAdded(id, made.tasks))
        _warn(coordinator, row.task, made)
        for task in made.tasks if row.held else ():
            coordinator.emit(events.TaskHeld(task.id, True))
        for each in (*(task.id for task in made.tasks), *dependents):
            lifecycle.make_ready(coordinator, state.tasks[each])
            lifecycle.touch_with_dependents(coordinator, state.tasks[each])


def carried_into(state: CoordinatorState, edited: Plan) -> tuple[Plan, list[tuple[Task, Instances]]]:
    """The edited plan with the tasks that the run has found, and what became of each template."""
    done: list[tuple[Task, Instances]] = []
    for template in [task for task in edited.tasks if task.items_from]:
        _require_lists(state, template)
        if template.id not in state.templates.expanded or not _is_listed(state, template):
            continue
        given = {task.id for task in edited.tasks}
        made = _instances(state, template, given | set(state.tasks))
        if clash := next((task.id for task in made.tasks if task.id in given), None):
            problem = f"The run has found a task {clash}, and the edited plan has a task of that id."
            raise SegueError(problem, "Give the plan's task another id.")
        edited = expanded(edited, template.id, made.tasks)
        done.append((template, made))
    return edited, done


def warn_of_edits(coordinator: Coordinator, done: list[tuple[Task, Instances]]) -> None:
    for template, made in done:
        _warn(coordinator, template, made)


def _require_lists(state: CoordinatorState, template: Task) -> None:
    for id in template.items_from:
        row = state.tasks.get(id)
        if row is not None and row.commit is not None and not row.task.lists_items:
            problem = f"Task {id} is completed, and was not asked for a list of items."
            raise SegueError(problem, f"Add a task after it that lists them, and name that in {template.id}.")


def _is_listed(state: CoordinatorState, template: Task) -> bool:
    return all(id in state.tasks and state.tasks[id].commit is not None for id in template.items_from)


def _instances(state: CoordinatorState, template: Task, taken: set[str]) -> Instances:
    lists = (state.tasks[id].evidence for id in template.items_from)
    items = dict.fromkeys(item for evidence in lists if evidence for item in evidence.items or ())
    earlier = (row.task for row in state.tasks.values() if row.task.template == template.id)
    return instances(template, tuple(items), {task.item: task.id for task in earlier if task.item}, taken)


def _warn(coordinator: Coordinator, template: Task, made: Instances) -> None:
    if made.refusals:
        named = first_few(made.refusals, _REFUSALS_NAMED_MAX)
        text = f"{template.id} has no task for {len(made.refusals)} of the listed items: {named}"
        coordinator.warn(RunWarning("items", text, ()), template.items_from[0])
