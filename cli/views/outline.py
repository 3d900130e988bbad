"""The shape of a valid plan."""

import textwrap

from ...actors.plan.model import Plan
from .status.usage import budget_in_words
from .text import aligned, columns_of, counted, one_line


def outline(
    plan: Plan, waves: list[list[str]], chain: list[str], matches: dict[str, int] | None, warnings: list[str]
) -> str:
    """`matches` is None outside a repository."""
    size = f"{counted(len(plan.tasks), 'task')} in {counted(len(waves), 'wave')}"
    lines = [f'The plan "{one_line(plan.name)}" is valid: {size}, at most {plan.max_parallel} at a time.', ""]
    for number, wave in enumerate(waves, 1):
        lines += _hanging(f"Wave {number}: ", ", ".join(wave))
    lines += _hanging(f"Longest chain ({len(chain)}): ", " -> ".join(chain))
    for task in plan.tasks:
        if task.items_from:
            lister = ", ".join(task.items_from)
            lines += _hanging("Found during the run: ", f"{task.id}, once for each item from {lister}")
    if plan.budget:
        lines.append(f"Budget of the run: {budget_in_words(plan.budget)}")
    by_budget: dict[str, list[str]] = {}
    for task in plan.tasks:
        if task.budget:
            by_budget.setdefault(budget_in_words(task.budget), []).append(task.id)
    for budget, ids in by_budget.items():
        lines += _hanging(f"Budget of {budget} each: ", ", ".join(ids))
    if unchecked := [task.id for task in plan.tasks if not task.checks and not task.read_only]:
        lines += _hanging("Unchecked (no `checks`): ", ", ".join(unchecked))
    if matches:
        rows = [(f"  {one_line(pattern)}", counted(count, "file")) for pattern, count in matches.items()]
        lines += ["", "What the patterns match today:", *aligned(rows)]
    elif matches is None and any(task.files or task.protect for task in plan.tasks):
        lines += ["", "This folder is in no git repository, so the patterns' files are not counted."]
    if warnings:
        lines += ["", *(f"Warning: {one_line(warning)}" for warning in warnings)]
    return "\n".join(lines)


def _hanging(label: str, text: str) -> list[str]:
    return textwrap.wrap(
        label + one_line(text),
        max(columns_of(), 40),
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
