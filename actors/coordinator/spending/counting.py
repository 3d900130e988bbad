"""Enters what a Worker says that its agent has used."""

from ...protocol import coordinator_events as events
from ...protocol import messages
from ..context import Coordinator
from . import budgets
from .scopes import scopes_of


def count(coordinator: Coordinator, spent: messages.Spent) -> None:
    latest = coordinator.state.spending.latest.get(spent.meter)
    # A total that has shrunk comes from a record that was cut short. What was spent stays spent.
    if latest is None or (
        latest.after != spent.total and (latest.after.tokens or 0) <= (spent.total.tokens or 0)
    ):
        coordinator.emit(events.UsageCounted(spent))
        budgets.review(coordinator, scopes_of(coordinator.state.jobs[spent.job]))
