"""Tasks found during the run: gives some plans a template, and checks what becomes of the listed items."""

import shlex
from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from ...actors.engine.summary import RunSummary
from ...actors.plan.model import Check, Plan, Task
from ...actors.protocol import coordinator_events as ce
from ..world import facts
from ..world.agents.listing import UPWARDS
from ..world.git.globs import fits
from .history import History
from .violation import require

_SHARE = 0.12
_CHECK = "test {item}"
_FILES = ("found/{item}/**", "src/shared.txt")


def with_templates(plan: Plan, dice: Random) -> Plan:
    """The last task becomes a template. Another lists its items, and one may wait for it."""
    if dice.random() >= _SHARE:
        return plan
    *others, waiting, last = plan.tasks
    lister = dice.choice(others)
    template = replace(
        last,
        id="found-{name}",
        template="found-{name}",
        objective="Do {item}.",
        after=tuple(dict.fromkeys((*(id for id in last.after if id != waiting.id), lister.id))),
        items_from=(lister.id,),
        checks=(Check(_CHECK, 120_000),),
        files=() if last.read_only else _FILES,
    )
    if dice.random() < 0.7:
        waiting = replace(waiting, after=(*waiting.after, template.id))
    tasks = (replace(task, lists_items=task is lister) for task in others)
    return replace(plan, tasks=(*tasks, template, waiting))


class Items:
    def __init__(self, history: History) -> None:
        self._history = history
        self._lists: dict[str, list[tuple[str, ...]]] = {}
        """By task: each list that its agents wrote."""

    def learn(self, fact: facts.Fact) -> None:
        if isinstance(fact, facts.ItemsListed):
            self._lists.setdefault(fact.task, []).append(fact.items)

    def check_added(self, event: ce.ItemsAdded) -> None:
        history = self._history
        template, made = history.tasks[event.template], [task.item for task in event.tasks]
        for lister in template.items_from:
            require(lister in history.completed, "items", f"{template.id} did not wait for {lister}")
        lists = [self._lists.get(lister, [()]) for lister in template.items_from]
        listed = {item for written in lists for items in written for item in items}
        require(listed.issuperset(made), "items", f"nobody listed some of {made}")
        require(len(set(made)) == len(made), "items", f"an item has two tasks: {made}")
        for written in lists:
            whole = any({*items} - {UPWARDS} <= {*made} for items in written)
            require(whole, "items", f"{template.id} has only {made} of {written[-1]}")
        for task in event.tasks:
            is_new = task.id not in history.statuses and task.id not in history.completed
            require(is_new, "final", f"an item took the id of {task.id}")
            _check_is_data(template, task)

    def check_settled(self, summary: Callable[[], RunSummary]) -> None:
        for task in summary().tasks if self._lists else ():
            is_due = task.items_from and all(id in self._history.completed for id in task.items_from)
            require(not is_due or task.status == "failed", "items", f"{task.id} never became tasks")


def _check_is_data(template: Task, task: Task) -> None:
    for before, check in zip(template.checks, task.checks, strict=True):
        if before.run == _CHECK:
            is_one_word = shlex.split(check.run) == ["test", task.item]
            require(is_one_word, "items", f"an item is more than a word in `{check.run}`")
    if template.files == _FILES:
        wider = fits("found/other/file", task.files) or ".." in task.files[0].split("/")
        require(not wider, "items", f"an item widened `files` to {task.files}")
