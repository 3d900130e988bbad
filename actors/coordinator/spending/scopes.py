"""Which budgets a job is under."""

from ...plan.model import Budget
from ..jobs.state import JobRow
from ..state import CoordinatorState

Scope = str | None
"""A task, or None for the run."""


def scopes_of(job: JobRow) -> tuple[Scope, ...]:
    return (None,) if job.for_integration else (None, job.task)


def budget_of(state: CoordinatorState, scope: Scope) -> Budget | None:
    if scope is None:
        return state.plan.budget
    return row.task.budget if (row := state.tasks.get(scope)) else None


def has_budget(state: CoordinatorState, job: JobRow) -> bool:
    return job.has_agent and any(budget_of(state, scope) for scope in scopes_of(job))


def is_capped(state: CoordinatorState, job: JobRow) -> bool:
    reached = state.spending.reached
    return bool(reached) and job.has_agent and any(scope in reached for scope in scopes_of(job))
