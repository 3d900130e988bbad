"""The prompts that a plan would give, worked out with no run."""

from collections.abc import Iterable

from ..agents.programs import is_configured_sandboxed
from ..coordinator import job_specs
from ..coordinator.state import CoordinatorState
from ..coordinator.tasks.state import VerifiedWork
from ..plan.model import Agent, Plan
from ..protocol.layout import author_job
from ..protocol.reports import Report
from ..protocol.values import Claim, Evidence, RunEnvironment
from ..worker.prompt import Terms, prompt

_SAMPLE_PORT = 20000
_UNKNOWN = "(known once it has completed)"


def first_prompts(plan: Plan, tasks: Iterable[str]) -> dict[str, str]:
    """The run's id and the ports are samples."""
    state = CoordinatorState(RunEnvironment("RUN", "", "", "local", "", ""), plan)
    for row in state.tasks.values():
        row.verified = VerifiedWork(Evidence("", ""), Claim(Report("done", _UNKNOWN)))
    return {
        id: prompt(
            job_specs.author(state, state.tasks[id]),
            f"RUN-{author_job(id)}-1",
            _terms(plan, state.tasks[id].task.agent),
        )
        for id in tasks
    }


def _terms(plan: Plan, name: str) -> Terms:
    """As on the local backend."""
    sandboxed = is_configured_sandboxed(plan.agents.get(name) or Agent(like=name))
    return Terms(_SAMPLE_PORT, sandboxed, "in place" if plan.backend == "superset" else "passed")
