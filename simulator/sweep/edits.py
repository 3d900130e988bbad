"""Every way in which a person can edit the plan in mid-run. An edit applies to the plan that is in force."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ...actors.errors import SegueError
from ...actors.plan.model import (
    HUMAN,
    THIS_MACHINE,
    Agent,
    Allowance,
    Budget,
    Check,
    Host,
    Permissions,
    Plan,
    Task,
)
from ...actors.plan.problems import Problems
from ...actors.plan.rules import check_rules
from ...actors.record import Record

_MINUTE_MS = 60_000
_MORE = Check("test more", 5 * _MINUTE_MS)
_INSTALL = Check("install more", 5 * _MINUTE_MS)


class Edit(Record, frozen=True, tag="edit"):
    name: str
    """One of `EDITS`."""
    task: str
    seed: int = 0


class Draft(NamedTuple):
    plan: Plan
    task: Task
    dice: Random
    agents: list[str]
    hosts: list[str]
    """Both are those that the world has."""


Values = Callable[[Draft], tuple[object, ...]]
"""What a key may become."""

_TASK_VALUES: dict[str, Values] = {
    "objective": lambda d: ("Do it another way.", "Do it the first way."),
    "agent": lambda d: tuple(d.agents),
    "attempts": lambda d: (1, 3),
    "timeout_ms": lambda d: (_MINUTE_MS, 30 * _MINUTE_MS),
    "after": lambda d: (
        d.task.after[1:],
        tuple(dict.fromkeys((*d.task.after, d.dice.choice(d.plan.tasks).id))),
    ),
    "files": lambda d: ((), ("lib/**",), (*d.task.files, "docs/**")),
    "protect": lambda d: ((), ("tests/**",), ("src/**",)),
    "acceptance": lambda d: ((), ("The empty case is handled.",)),
    "checks": lambda d: ((), (_MORE,), (*d.task.checks, _MORE)),
    "setup": lambda d: ((), (_INSTALL,)),
    "copy": lambda d: ((), (".env",)),
    "copy_to_hosts": lambda d: (False, True),
    "read_only": lambda d: (False, True),
    "allow_empty": lambda d: (False, True),
    "hosts": lambda d: ((THIS_MACHINE,), (d.dice.choice(d.hosts),), tuple(d.hosts)),
    "workspace": lambda d: (None, "one", "three"),
    "model": lambda d: (None, "small"),
    "effort": lambda d: (None, "high"),
    "attachments": lambda d: ((), ("/home/dev/sketch.png",)),
    "fallback": lambda d: (None, *d.agents),
    "review": lambda d: (None, HUMAN, d.dice.choice(d.agents)),
    "review_rounds": lambda d: (1, 3),
    "commit": lambda d: ("segue", "agent"),
    "verify": lambda d: ("commit", "workspace", "clean"),
    "tests": lambda d: ((), ("tests/**", "docs/**")),
    "allow": lambda d: ((), (Allowance("conflict_markers", ("docs/**",)),)),
    "changed_tests": lambda d: ("warn", "refuse"),
    "budget": lambda d: (None, Budget(tokens=10_000), Budget(usd=50)),
}
_INTEGRATION_VALUES: dict[str, Values] = {
    **{key: _TASK_VALUES[key] for key in ("agent", "attempts", "timeout_ms", "setup", "copy", "protect")},
    "checks": lambda d: ((), (_MORE,), (*d.plan.integration.checks, _MORE)),
    "history": lambda d: ("linear", "merges"),
}
_PLAN_VALUES: dict[str, Values] = {
    "name": lambda d: ("renamed",),
    "max_parallel": lambda d: (1, 2, 6),
    "integrate": lambda d: (False, True),
    "base": lambda d: (None, "main"),
    "context": lambda d: ("", "The shop sells tea."),
    "project": lambda d: (None, "shop"),
    "remote": lambda d: (None, "origin", "backup"),
    "agents": lambda d: (d.plan.agents | {"claude": Agent(like="claude", args=("--verbose",))},),
    "hosts": lambda d: ({}, {d.dice.choice(d.hosts): Host(max_parallel=1)}),
    "permissions": lambda d: (
        None,
        Permissions(allow=("deploy-site *", "pytest *")),
        Permissions(deny=("pytest *",)),
        Permissions(allow=("pytest *",), otherwise="deny"),
    ),
    "regenerate": lambda d: ({}, d.plan.regenerate | {"other.lock": "relock other"}),
    "notify": lambda d: (None, "ring"),
    "budget": _TASK_VALUES["budget"],
    "close_terminals": lambda d: (False, True),
}


def _changed(draft: Draft, record: object, key: str, values: Values) -> dict[str, object]:
    others = [value for value in values(draft) if value != getattr(record, key)]
    return {key: draft.dice.choice(others)} if others else {}


def _with_task(plan: Plan, edited: Task) -> Plan:
    return replace(plan, tasks=tuple(edited if task.id == edited.id else task for task in plan.tasks))


def _of_task(key: str) -> Callable[[Draft], Plan]:
    return lambda d: _with_task(d.plan, replace(d.task, **_changed(d, d.task, key, _TASK_VALUES[key])))


def _of_integration(key: str) -> Callable[[Draft], Plan]:
    def edit(d: Draft) -> Plan:
        how = d.plan.integration
        return replace(d.plan, integration=replace(how, **_changed(d, how, key, _INTEGRATION_VALUES[key])))

    return edit


def _of_plan(key: str) -> Callable[[Draft], Plan]:
    return lambda d: replace(d.plan, **_changed(d, d.plan, key, _PLAN_VALUES[key]))


def _like(d: Draft) -> Task:
    id = f"new{d.dice.randrange(3)}"
    files = d.task.files and (f"src/{id}/**",)
    return replace(d.task, id=id, objective=f"Do {id}.", files=files, lists_items=False, items_from=())


def _add(d: Draft) -> Plan:
    new = replace(_like(d), after=d.dice.choice(((), d.task.after, (d.task.id,))))
    return replace(d.plan, tasks=(*d.plan.tasks, new))


def _add_before(d: Draft) -> Plan:
    new = _like(d)
    plan = _with_task(d.plan, replace(d.task, after=(new.id,)))
    return replace(plan, tasks=(new, *plan.tasks))


def _remove(d: Draft) -> Plan:
    return with_only(d.plan, {task.id for task in d.plan.tasks} - {d.task.id})


def _remove_the_rest(d: Draft) -> Plan:
    return with_only(d.plan, {task.id for task in d.plan.tasks[: d.plan.tasks.index(d.task) + 1]})


def _rename(d: Draft) -> Plan:
    names = {d.task.id: _like(d).id}
    return replace(
        d.plan,
        tasks=tuple(
            replace(task, id=names.get(task.id, task.id), after=tuple(names.get(id, id) for id in task.after))
            for task in d.plan.tasks
        ),
    )


GRAPH_EDITS: dict[str, Callable[[Draft], Plan]] = {
    "add": _add,
    "add-before": _add_before,
    "remove": _remove,
    "remove-the-rest": _remove_the_rest,
    "reorder": lambda d: replace(d.plan, tasks=d.plan.tasks[::-1]),
    "task.id": _rename,
    "task.after": _of_task("after"),
}
EDITS: dict[str, Callable[[Draft], Plan]] = {
    **GRAPH_EDITS,
    **{f"task.{key}": _of_task(key) for key in _TASK_VALUES},
    **{f"integration.{key}": _of_integration(key) for key in _INTEGRATION_VALUES},
    **{f"plan.{key}": _of_plan(key) for key in _PLAN_VALUES},
}


def edited(plan: Plan, edit: Edit, first: Plan) -> Plan | None:
    """None for a plan that would not load. The world was made for the `first` plan."""
    dice = Random(f"{edit.seed}/edit")
    task = next((task for task in plan.tasks if task.id == edit.task), None) or dice.choice(plan.tasks)
    agents = sorted({"claude", "codex", *(name for task in first.tasks for name in task.agents)})
    hosts = sorted({THIS_MACHINE, *(host for task in first.tasks for host in task.hosts)})
    result = EDITS[edit.name](Draft(plan, task, dice, agents, hosts))
    return result if _is_valid(result) else None


def _is_valid(plan: Plan) -> bool:
    if not plan.tasks or len({task.id for task in plan.tasks}) < len(plan.tasks):
        return False
    for task in plan.tasks:
        if task.items_from and not (task.id == task.template and {*task.items_from} <= {*task.after}):
            return False
    # Superset refuses an effort that an agent does not know, which is no fault that the sweep is after.
    if any(task.effort and task.agent not in ("claude", "codex") for task in plan.tasks):
        return False
    problems = Problems("The plan")
    try:
        check_rules(plan, problems, lambda task, key: (key,))
        problems.raise_any()
    except SegueError:
        return False
    return True


def servable(plan: Plan, first: Plan) -> Plan:
    """Without the edits that a host can turn down."""
    models = {task.id: task.model for task in first.tasks}
    tasks = tuple(replace(task, model=models.get(task.id), budget=None) for task in plan.tasks)
    plan = replace(plan, budget=None)
    return replace(plan, tasks=tasks, permissions=first.permissions, project=first.project, hosts=first.hosts)


def with_only(plan: Plan, ids: set[str]) -> Plan:
    """A template goes with its listers."""
    ids = ids - {task.id for task in plan.tasks if not ids.issuperset(task.items_from)}
    kept = (task for task in plan.tasks if task.id in ids)
    return replace(
        plan, tasks=tuple(replace(task, after=tuple(id for id in task.after if id in ids)) for task in kept)
    )
