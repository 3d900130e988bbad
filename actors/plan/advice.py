"""Warnings: what a valid plan probably does not mean."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from ..program_names import PROGRAM_NAMES
from .graph import dependency_order
from .model import HUMAN, THIS_MACHINE, Plan, Task
from .patterns import Segments, alternatives, covers, overlap, stems
from .placeholders import has_placeholder
from .problems import did_you_mean, listed, quoted

_OF_A_KIND_MAX = 10
_COMPARISONS_MAX = 50_000
_SHORT_TIMEOUT_MS = 60_000
_SHARED_INSTALL = re.compile(
    r"""(?:^|[;&|]\s*)(?:python[\d.]* -m )?pip[\d.]* install (?:(?!-t|--target|--prefix)\S+ )*["']?\./?"""
    r"""(?:\[\S*|["']?)(?:\s(?!.*(?:-t |--target|--prefix))|;|$)"""
)


def warnings(plan: Plan) -> list[str]:
    found: list[str] = []
    for kind in (_overlaps, _forbidden, _scripts, _shared_installs, _oddities, _misspellings, _unused):
        some = list(islice(_distinct(kind(plan)), _OF_A_KIND_MAX + 1))
        found += some[:_OF_A_KIND_MAX]
        if len(some) > _OF_A_KIND_MAX:
            found.append("There are more warnings like these.")
    return found


def _distinct(texts: Iterator[str]) -> Iterator[str]:
    seen: set[str] = set()
    for text in texts:
        if text not in seen:
            seen.add(text)
            yield text


def _name(task: Task) -> str:
    return quoted(task.template or task.id)


def _overlaps(plan: Plan) -> Iterator[str]:
    """Compares two patterns only if one's plain beginning starts the other's; no others can meet."""
    tasks = plan.tasks
    by_stem: dict[Segments, dict[str, int]] = {}
    for index, task in enumerate(tasks):
        for pattern in () if task.read_only else task.files:
            if pattern not in plan.regenerate:
                for stem in stems(pattern):
                    users = by_stem.setdefault(stem, {})
                    users[pattern] = users.get(pattern, 0) | 1 << index
    ordered = _ordered_with(plan) if by_stem else []
    comparisons = 0
    for a, a_users, b, b_users in _candidates(by_stem):
        comparisons += 1
        if comparisons > _COMPARISONS_MAX:
            yield "The plan has too many wide `files` patterns to compare them all; some may overlap."
            return
        if (a == b and a_users.bit_count() == 1) or not overlap(a, b):
            continue
        for first in _members(a_users):
            comparisons += 1
            for second in _members(b_users & ~ordered[first]):
                (low, mine), (high, theirs) = sorted([(first, a), (second, b)])
                ordered[first] |= 1 << second
                ordered[second] |= 1 << first
                yield (
                    f"{quoted(tasks[low].id)} and {quoted(tasks[high].id)} can run at the same time, and "
                    f"their files overlap ({quoted(mine)} and {quoted(theirs)}). Narrow `files`, or order "
                    "them with `after`."
                )


def _candidates(by_stem: dict[Segments, dict[str, int]]) -> Iterator[tuple[str, int, str, int]]:
    for stem, users in by_stem.items():
        for pattern, members in users.items():
            for depth in range(len(stem) + 1):
                for other, others in by_stem.get(stem[:depth], {}).items():
                    yield pattern, members, other, others


def _ordered_with(plan: Plan) -> list[int]:
    """For each task, as bits by position: the tasks that never edit beside it, and itself."""
    position = {task.id: index for index, task in enumerate(plan.tasks)}
    order = [position[name] for name in dependency_order({task.id: task.after for task in plan.tasks})]
    before = [1 << index for index in range(len(plan.tasks))]
    behind = list(before)
    sharing: dict[str | None, int] = {}
    for index in order:
        task = plan.tasks[index]
        if task.workspace is not None:
            sharing[task.workspace] = sharing.get(task.workspace, 0) | 1 << index
        for parent in task.after:
            before[index] |= before[position[parent]]
    for index in reversed(order):
        for parent in plan.tasks[index].after:
            behind[position[parent]] |= behind[index]
    return [before[i] | behind[i] | sharing.get(task.workspace, 0) for i, task in enumerate(plan.tasks)]


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _forbidden(plan: Plan) -> Iterator[str]:
    for task in plan.tasks:
        for pattern in task.files if task.protect and not task.read_only else ():
            if alternatives(pattern) and covers(task.protect, pattern):
                yield f"{_name(task)} lists {quoted(pattern)} in `files`, but `protect` forbids all of it."


def _scripts(plan: Plan) -> Iterator[str]:
    owners = [(_name(task), task.checks) for task in plan.tasks] + [
        ("the integration", plan.integration.checks)
    ]
    for owner, checks in owners:
        for check in checks:
            if re.search(r"(?<![\\&|\s])[ \t]*\n", check.run) and not re.search(r"\bset -\w*e", check.run):
                yield (
                    f"A check of {owner} has several lines, and only the last one's failure counts. "
                    "Begin it with `set -e`, or make each line a check."
                )


def _shared_installs(plan: Plan) -> Iterator[str]:
    for command in (each.run for task in plan.tasks for each in task.setup):
        if _SHARED_INSTALL.search(command) and "activate" not in command:
            yield (
                f"The set-up {quoted(command)} installs the workspace where you and every task share it, "
                "and replaces your own install. Install inside the workspace, as with "
                "`python3 -m venv .venv && .venv/bin/pip install -e .`, and have the checks use that."
            )


def _oddities(plan: Plan) -> Iterator[str]:
    for task in plan.tasks:
        if task.fallback == task.agent:
            yield f"The fallback of {_name(task)} is its own agent, so it changes nothing."
        if task.timeout_ms < _SHORT_TIMEOUT_MS:
            yield (
                f"The timeout of {_name(task)} is only {task.timeout_ms / 1000:g} seconds. "
                'Minutes are written "30m".'
            )
        if any(check.run.startswith("-") for check in (*task.setup, *task.checks)):
            yield f"A command of {_name(task)} begins with `-`. Each entry is one whole command line."
        texts = (task.id, *task.files, *(check.run for check in (*task.setup, *task.checks)))
        if task.template is None and any(map(has_placeholder, texts)):
            yield f"{_name(task)} has no `for_each`, so its {{item}} or {{name}} stays as written."


def _agents(plan: Plan) -> list[str]:
    return list(
        dict.fromkeys((*(agent for task in plan.tasks for agent in task.agents), plan.integration.agent))
    )


def _misspellings(plan: Plan) -> Iterator[str]:
    for agent in _agents(plan):
        if meant := _misspelt(agent, plan):
            yield f"The agent {quoted(agent)} is not built in. Did you mean {quoted(meant)}?"


def unknown_agents(plan: Plan, has_superset: bool) -> list[str]:
    """Warns of the other names that only Superset could know, when the plan would run without it."""
    named, known = _agents(plan), (*PROGRAM_NAMES, *plan.agents)
    if plan.backend == "superset" or (has_superset and plan.agents.keys().isdisjoint(named)):
        return []
    return [
        f"The agent {quoted(agent)} is neither built in nor under [agents], and Superset is not used here. "
        + did_you_mean(agent, known, f"Use one of {', '.join(known)}.")
        for agent in named
        if agent not in known and not _misspelt(agent, plan)
    ][:_OF_A_KIND_MAX]


def _misspelt(agent: str, plan: Plan) -> str | None:
    known = (*PROGRAM_NAMES, *plan.agents, HUMAN)
    if agent in known or agent.casefold() in known:
        return None
    alike = [name for name in known if abs(len(name) - len(agent)) <= 1]
    return next(iter(get_close_matches(agent, alike, n=1, cutoff=0.75)), None)


def _unused(plan: Plan) -> Iterator[str]:
    used = {host for task in plan.tasks for host in task.hosts}
    if idle := [host for host in plan.hosts if host not in used and host != THIS_MACHINE]:
        yield f"No task runs on {listed(idle)}, so those [hosts] settings do nothing."
    if plan.backend == "superset" and plan.agents:
        yield "[agents] is for the local backend. Superset starts its agents from its own settings."
    if plan.integrate and not plan.integration.checks:
        yield "[integrate] has no checks, so nothing tests the merged result."
    bypassing = [name for name, agent in plan.agents.items() if agent.bypass_permissions]
    if plan.permissions is not None and bypassing:
        yield f"[permissions] does not hold for {listed(bypassing)}: bypass_permissions skips the prompts."
