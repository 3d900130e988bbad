"""What a plan would do, worked out without starting anything."""

from pathlib import Path

from ...engine.preview import first_prompts
from ...errors import SegueError
from ...git.user_checkout import find_checkout
from ...plan.model import Plan
from ...plan.problems import did_you_mean, listed
from .plan_file import count_matches


def prompts(plan: Plan, task: str | None = None) -> dict[str, str]:
    """Each worker's first prompt, or those of one task or template."""
    chosen = [each.id for each in plan.tasks if task in (None, each.id, each.template)]
    if task is not None and not chosen:
        ids = [each.id for each in plan.tasks]
        raise SegueError(
            f"The plan has no task {task}.", did_you_mean(task, ids, f"Its tasks are {listed(ids)}.")
        )
    return first_prompts(plan, chosen)


def matches_here(plan: Plan, directory: Path) -> dict[str, int] | None:
    """How many files each pattern matches. None outside a repository."""
    try:
        root = find_checkout(directory).root
    except SegueError:
        return None
    return count_matches(plan, root)
