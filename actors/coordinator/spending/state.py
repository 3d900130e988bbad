"""The accounts. Channels give each meter's running total, and a job is charged the growth that it tells of.

So a session that is resumed, or passed on to a follow-up, is counted once.
"""

from typing import NamedTuple

import msgspec

from ...plan.model import Unit
from ...protocol.coordinator_events import BudgetReached
from ...protocol.usage import Usage, total


class Turn(NamedTuple):
    job: str
    agent: str
    attempt: int
    launch: int
    number: int


class Charge(msgspec.Struct):
    """A stretch of one meter."""

    meter: str
    turn: Turn
    before: Usage
    after: Usage


class Account(msgspec.Struct):
    charges: list[Charge] = []
    usage: Usage = Usage()

    def by_turn(self) -> dict[Turn, Usage]:
        parts: dict[Turn, list[Usage]] = {}
        for charge in self.charges:
            parts.setdefault(charge.turn, []).append(charge.after.since(charge.before))
        return {turn: total(each) for turn, each in parts.items()}

    def add_up(self) -> None:
        """Meter by meter, since a later total can price the tokens of an earlier one."""
        stretches: dict[str, list[tuple[Usage, Usage]]] = {}
        for charge in self.charges:
            known = stretches.setdefault(charge.meter, [])
            before = known.pop()[0] if known and known[-1][1] == charge.before else charge.before
            known.append((before, charge.after))
        self.usage = total(after.since(before) for each in stretches.values() for before, after in each)


class Spending(msgspec.Struct):
    accounts: dict[str | None, Account] = {}
    """By task. None has the integration's jobs."""
    latest: dict[str, Charge] = {}
    """By meter."""
    tokens: int = 0
    usd: float = 0.0
    """Of the whole run, as far as is known."""
    reached: dict[str | None, BudgetReached] = {}
    """By task. None is the run's."""
    gaps: dict[tuple[str | None, str], tuple[Unit, ...]] = {}
    """By account and agent: what is not known."""
    accepted_gaps: tuple[str, ...] = ()

    def used_by(self, task: str | None) -> tuple[int, float]:
        """Tokens and dollars, as far as is known. None is the whole run."""
        if task is None:
            return self.tokens, self.usd
        usage = self.accounts.get(task, Account()).usage
        return usage.tokens or 0, usage.cost_usd or 0.0
