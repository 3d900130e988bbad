"""The shape of a plan's dependencies. Nothing here recurses, and all is linear in tasks and edges."""

from collections.abc import Mapping, Sequence

from .model import Plan


def waves(plan: Plan) -> list[list[str]]:
    """Task ids by how many tasks must run before them, one after another. Each wave is in plan order."""
    after = _edges(plan)
    depth: dict[str, int] = {}
    for task in dependency_order(after):
        depth[task] = max((depth[parent] + 1 for parent in after[task]), default=0)
    found: list[list[str]] = [[] for _ in range(max(depth.values(), default=-1) + 1)]
    for task in after:
        found[depth[task]].append(task)
    return found


def heights(plan: Plan) -> dict[str, int]:
    """The number of tasks in the longest chain that starts at each task: 1 when nothing waits for it."""
    after = _edges(plan)
    height = dict.fromkeys(after, 1)
    for task in reversed(dependency_order(after)):
        for parent in after[task]:
            height[parent] = max(height[parent], height[task] + 1)
    return height


def longest_chain(plan: Plan) -> list[str]:
    """The ids of the longest chain, first to last. Ties go to the earlier task."""
    height = heights(plan)
    children = dependents(_edges(plan))
    chain: list[str] = []
    candidates = list(height)
    while candidates:
        chain.append(max(candidates, key=height.__getitem__))
        candidates = children[chain[-1]]
    return chain


def dependents(after: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {task: [] for task in after}
    for task, parents in after.items():
        for parent in parents:
            children[parent].append(task)
    return children


def dependency_order(after: Mapping[str, Sequence[str]]) -> list[str]:
    """Every task after its dependencies. Tasks in or behind a cycle are left out."""
    children = dependents(after)
    waiting = {task: len(parents) for task, parents in after.items()}
    order = [task for task, count in waiting.items() if count == 0]
    for task in order:
        for child in children[task]:
            waiting[child] -= 1
            if waiting[child] == 0:
                order.append(child)
    return order


def cycles(after: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Cycles that share no task, at least one if there is any. In each, a task waits for the next."""
    stuck = set(after).difference(dependency_order(after))
    visited: set[str] = set()
    found: list[list[str]] = []
    for task in after:
        path: list[str] = []
        while task in stuck and task not in visited:
            visited.add(task)
            path.append(task)
            task = next(parent for parent in after[task] if parent in stuck)
        if task in path:
            found.append(path[path.index(task) :])
    return found


def _edges(plan: Plan) -> dict[str, tuple[str, ...]]:
    return {task.id: task.after for task in plan.tasks}
