"""Holds the run, and each task, to its budget.

While a budget is reached, no job under it gets a slot, and those that are under way are told. Each gives its
slot back at a safe point and queues again, so all that waits for a budget waits in the queue. The question is
open just while something does: a run that ends with the turn that crossed its budget asks nothing.

A budget that is blind to an agent, since none of its units is known of it, counts as reached.
"""

from collections.abc import Iterable
from shlex import join

from ...plan.model import Budget
from ...protocol import coordinator_events as events
from ...protocol import messages, question_keys
from ...protocol.usage import dollars
from ...protocol.values import Question, RunWarning
from ..context import Coordinator
from ..jobs.state import JobRow
from ..state import CoordinatorState
from .scopes import Scope, budget_of, is_capped, scopes_of

_UNKNOWN = {"usd": "what {} costs", "tokens": "how many tokens {} uses"}


def review(coordinator: Coordinator, scopes: Iterable[Scope]) -> None:
    """After anything that bears on these budgets."""
    state = coordinator.state
    for scope in scopes:
        budget = budget_of(state, scope)
        reached = None
        if budget and _overruns(state, scope, budget):
            reached = events.BudgetReached(scope, budget)
        elif budget and (agent := _blind_to(state, scope, budget)):
            reached = events.BudgetReached(scope, budget, agent)
        if reached == (before := state.spending.reached.get(scope)):
            continue
        coordinator.emit(reached or events.BudgetLifted(scope))
        coordinator.close_question(question_keys.budget(scope))
        for job in _jobs_under(state, scope) if None in (before, reached) else ():
            coordinator.touch(job)
            if job.has_begun:
                coordinator.tell(job, messages.Capped(is_capped(state, job)))


def review_all(coordinator: Coordinator) -> None:
    spending = coordinator.state.spending
    tasks = (*spending.accounts, *spending.reached, *(task for task, _ in spending.gaps))
    review(coordinator, dict.fromkeys((None, *tasks)))


def note_gap(coordinator: Coordinator, job: JobRow, gap: messages.Unmeasured) -> None:
    coordinator.emit(events.UsageMissed(gap))
    review(coordinator, scopes_of(job))
    for scope in scopes_of(job):
        budget = budget_of(coordinator.state, scope)
        units = budget.units if budget else ()
        if len(missed := [unit for unit in units if unit in gap.units]) < len(units):
            for unit in missed:
                text = f"segue does not know {_UNKNOWN[unit].format(gap.agent)}, so `{unit}` leaves it out."
                coordinator.warn(RunWarning("budget", text, ()))


def accept_gap(coordinator: Coordinator, agent: str) -> None:
    coordinator.emit(events.GapAccepted(agent))
    review_all(coordinator)


def ask(coordinator: Coordinator) -> None:
    """The run's question stands for all, since raising a task's budget would start nothing."""
    state = coordinator.state
    for scope, reached in state.spending.reached.items():
        if scope is None:
            waits = any(lane.agent is not None for lane in state.queue.lanes)
        else:
            queued = (job.phase == "queued" for job in _jobs_under(state, scope))
            waits = None not in state.spending.reached and any(queued)
        if not waits:
            coordinator.close_question(question_keys.budget(scope))
        elif not state.questions.is_open(question_keys.budget(scope)):
            coordinator.ask(_question(state, reached))


def _jobs_under(state: CoordinatorState, scope: Scope) -> list[JobRow]:
    ids = (*state.live_jobs, *state.queue.entries) if scope is None else (state.tasks[scope].current_job,)
    jobs = (state.jobs[id] for id in ids if id is not None)
    return [job for job in jobs if job.has_agent and job.phase != "ended"]


def _overruns(state: CoordinatorState, scope: Scope, budget: Budget) -> list[str]:
    """In words, without what is used: that may still grow while the question is open."""
    tokens, usd = state.spending.used_by(scope)
    found: list[str] = []
    if budget.usd is not None and usd >= budget.usd:
        found.append(dollars(budget.usd))
    if budget.tokens is not None and tokens >= budget.tokens:
        found.append(f"{budget.tokens:,} tokens")
    return found


def _blind_to(state: CoordinatorState, scope: Scope, budget: Budget) -> str | None:
    """An agent that the plan has since dropped can spend no more."""
    spending, plan = state.spending, state.plan
    for (task, agent), units in spending.gaps.items():
        if scope in (None, task) and agent not in spending.accepted_gaps and set(budget.units) <= set(units):
            unfinished = (row.task for row in state.tasks.values() if row.commit is None)
            if any(agent in each.agents for each in unfinished) or (
                plan.integrate and agent == plan.integration.agent
            ):
                return agent
    return None


def _question(state: CoordinatorState, reached: events.BudgetReached) -> Question:
    scope, budget, agent = reached.task, reached.budget, reached.blind_to
    whose = "The run" if scope is None else f"Task {scope}"
    where = "at the top of the plan"
    if scope is not None:
        written = state.first_in_series(state.tasks[scope]).task
        where = f"for {written.template or written.id} in the plan"
    file = state.environment.plan_path or "FILE"
    resume = f"run `{join(('segue', 'resume', state.environment.run, '--plan', file))}`"
    key = question_keys.budget(scope)
    if agent is None:
        text = f"{whose} has reached its budget of {' and '.join(_overruns(state, scope, budget))}."
        remedy = f"Raise `budget` {where}, and {resume}. The work so far is kept, and no attempt is spent."
        return Question("budget", text, remedy=remedy, key=key)
    unknown = " or ".join(_UNKNOWN[unit].format(agent) for unit in budget.units)
    text = f"{whose} is stopped, since its budget cannot hold: segue does not know {unknown}."
    remedy = f"Change the agent, or `budget` {where}, and {resume}. Approve to leave this agent out of it."
    return Question("budget", text, remedy=remedy, request=agent, approvable=True, key=key)
