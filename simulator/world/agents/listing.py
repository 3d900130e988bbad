"""What a scripted agent writes when its task is to list items."""

from ....actors.plan.expansion import instances
from ....actors.plan.names import slug
from .. import facts
from ..context import WorldContext

SHELL_WORDS = "$(touch owned); reboot"
WILD = "**"
UPWARDS = "../outside"
_ITEMS = 3


def written_list(context: WorldContext, task: str) -> str | None:
    """None when it forgets. Faults aside, it has the same items every time that it is asked."""
    if context.strikes("no-list", task):
        return None
    items = [f"{slug(task)}-item{number}" for number in range(1, _ITEMS + 1)]
    if context.strikes("empty-list", task):
        items = []
    elif context.strikes("hostile-items", task):
        items[1:] = (SHELL_WORDS, WILD, UPWARDS)
    context.facts.append(facts.ItemsListed(context.now_ms, task, tuple(items)))
    for template in context.plan.tasks:
        if task in template.items_from:
            context.tasks |= {each.id: each for each in instances(template, items, {}, set()).tasks}
    if context.strikes("untidy-list", task):
        return "\ufeff# Items\r\n\r\n" + "".join(f"- {item}\r\n" for item in (*items, *items[:1]))
    return "".join(f"{item}\n" for item in items)
