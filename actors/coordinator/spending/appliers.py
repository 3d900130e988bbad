"""How events change the accounts."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ...protocol.usage import Usage
from ..state import CoordinatorState
from .state import Account, Charge, Turn

APPLIERS = Appliers[CoordinatorState]()
on = APPLIERS.on


@on(events.UsageCounted)
def usage_counted(state: CoordinatorState, event: events.UsageCounted) -> None:
    spending, spent = state.spending, event.spent
    job = state.jobs[spent.job]
    account = spending.accounts.setdefault(None if job.for_integration else job.task, Account())
    turn = Turn(job.id, spent.agent, job.attempts, spent.launch, spent.turn)
    charge = spending.latest.get(spent.meter)
    if charge is None or charge.turn != turn:
        before = charge.after if charge else Usage()
        charge = spending.latest[spent.meter] = Charge(spent.meter, turn, before, before)
        account.charges.append(charge)
    charge.after, earlier = spent.total, account.usage
    account.add_up()
    spending.tokens += (account.usage.tokens or 0) - (earlier.tokens or 0)
    spending.usd = round(spending.usd + (account.usage.cost_usd or 0) - (earlier.cost_usd or 0), 9)


@on(events.UsageMissed)
def usage_missed(state: CoordinatorState, event: events.UsageMissed) -> None:
    job = state.jobs[event.gap.job]
    state.spending.gaps[None if job.for_integration else job.task, event.gap.agent] = event.gap.units


@on(events.GapAccepted)
def gap_accepted(state: CoordinatorState, event: events.GapAccepted) -> None:
    state.spending.accepted_gaps += (event.agent,)


@on(events.BudgetReached)
def budget_reached(state: CoordinatorState, event: events.BudgetReached) -> None:
    state.spending.reached[event.task] = event


@on(events.BudgetLifted)
def budget_lifted(state: CoordinatorState, event: events.BudgetLifted) -> None:
    del state.spending.reached[event.task]
