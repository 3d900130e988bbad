"""What a plan would do, worked out without starting anything."""

from pathlib import Path

from ..coordinator import job_specs
from ..coordinator.state import CoordinatorState
from ..coordinator.tasks.state import VerifiedWork
from ..errors import SegueError
from ..plan.model import Plan
from ..plan.problems import did_you_mean, listed
from ..protocol.layout import author_job
from ..protocol.reports import Report
from ..protocol.values import Claim, Evidence, Setting
from ..runtime.checkout import find_checkout
from ..runtime.plan_file import count_matches
from ..worker.prompt import prompt

_SAMPLE_PORT = 20000
_UNKNOWN = "(known once it has completed)"


def prompts(plan: Plan, task: str | None = None) -> dict[str, str]:
    """Each worker's first prompt, or those of one task or template. The run's id and ports are samples."""
    chosen = [each.id for each in plan.tasks if task in (None, each.id, each.template)]
    if task is not None and not chosen:
        ids = [each.id for each in plan.tasks]
        raise SegueError(
            f"The plan has no task {task}.", did_you_mean(task, ids, f"Its tasks are {listed(ids)}.")
        )
    s = CoordinatorState(Setting("RUN", "", "", "local", "", ""), plan)
    for row in s.tasks.values():
        row.verified = VerifiedWork(Evidence("", ""), Claim(Report("done", _UNKNOWN)))
    return {
        id: prompt(job_specs.author(s, s.tasks[id]), f"RUN-{author_job(id)}-1", _SAMPLE_PORT) for id in chosen
    }


def matches_here(plan: Plan, directory: Path) -> dict[str, int] | None:
    """How many files each pattern matches. None outside a repository."""
    try:
        root = find_checkout(directory).root
    except SegueError:
        return None
    return count_matches(plan, root)
