"""The task graph, one task a row, with its edges drawn beside it as `git log --graph` would."""

from typing import NamedTuple

from ....actors.plan.graph import waves
from ....actors.plan.model import Plan

_LANES_MAX = 8
_INDENT_MAX = 5


class Row(NamedTuple):
    task: str
    before: str
    """What is drawn before the task's mark."""
    after: str


def rows_of(plan: Plan) -> list[Row]:
    """A graph that is too wide to draw is only indented by depth."""
    layers = waves(plan)
    order = [task for layer in layers for task in layer]
    if (rows := _drawn(order, {task.id: task.after for task in plan.tasks})) is not None:
        return rows
    step = min(_INDENT_MAX / len(layers), 1)
    return [Row(task, " " * int(depth * step), "") for depth, layer in enumerate(layers) for task in layer]


def _drawn(order: list[str], after: dict[str, tuple[str, ...]]) -> list[Row] | None:
    """A task's lane runs down from it to its last dependent."""
    last_child = {parent: task for task in order for parent in after[task]}
    lanes: list[str | None] = [None] * _LANES_MAX
    drawn: list[tuple[str, str, int]] = []
    for task in order:
        joined = [number for number, owner in enumerate(lanes) if owner in after[task]]
        ending = [number for number in joined if last_child[lanes[number] or ""] == task]
        free = ending or [number for number, owner in enumerate(lanes) if owner is None]
        if not free:
            return None
        own = free[0]
        left, right = min((own, *joined)), max((own, *joined))
        picture = ""
        for number, owner in enumerate(lanes):
            if number in joined:
                corners = "╰┴╯" if number in ending else "├┼┤"
                picture += corners[0 if number == left else 2 if number == right else 1]
            else:
                picture += "│" if owner is not None else "─" if left < number < right else " "
            picture += "─" if left <= number < right else " "
        drawn.append((task, picture, own))
        for number in ending:
            lanes[number] = None
        lanes[own] = task if task in last_child else None
    cols = max((max(len(picture.rstrip()), 2 * own + 1) for _, picture, own in drawn), default=0)
    return [Row(task, picture[: 2 * own], picture[2 * own + 1 : cols]) for task, picture, own in drawn]
