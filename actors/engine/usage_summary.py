"""Usage as the summary shows it. None is unknown, which is not zero."""

import msgspec

from ..plan.model import HUMAN
from ..protocol.usage import Usage
from ..protocol.values import Role
from .facts import TaskFacts
from .overview import Overview


class UsageSummary(msgspec.Struct, frozen=True):
    """The three counts do not overlap."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    estimated: bool = False
    """Some of the cost comes from a price list, not from the program."""
    partial: bool = False
    """More was used: some tokens have no known price, or an agent has told of none."""

    @property
    def tokens(self) -> int | None:
        return Usage(self.input_tokens, self.output_tokens, self.cached_tokens).tokens

    @property
    def is_known(self) -> bool:
        return self.tokens is not None or self.cost_usd is not None


class TurnUsage(msgspec.Struct, frozen=True):
    job: str
    role: Role
    agent: str
    attempt: int
    launch: int
    turn: int
    usage: UsageSummary


UNKNOWN = UsageSummary()


def usage_of(run: Overview, task: TaskFacts | None) -> tuple[UsageSummary, list[TurnUsage]]:
    """None is the integration."""
    account = run.account_of(task and task.task.id)
    if account is None:
        return UNKNOWN, []
    turns = [
        TurnUsage(each.job, run.jobs[each.job].role, *each[1:], _summary(usage))
        for each, usage in account.turns.items()
    ]
    return _summary(account.usage, task is not None and _lacks_an_agent(task, turns)), turns


def usage_so_far(run: Overview) -> UsageSummary:
    """For a view that is drawn often: it does not look for agents that have told of nothing."""
    return _summary(run.usage)


def run_usage(run: Overview) -> UsageSummary:
    usage = run.usage
    if usage == Usage():
        return UNKNOWN
    ended = (usage_of(run, task)[0] for task in run.tasks.values() if task.claim is not None)
    return _summary(usage, any(each.partial or not each.is_known for each in ended))


def _lacks_an_agent(task: TaskFacts, turns: list[TurnUsage]) -> bool:
    reviewers = {review.reviewer for review in task.reviews} - {HUMAN}
    lacks_author = task.claim is not None and all(turn.job != task.author for turn in turns)
    return lacks_author or bool(reviewers - {turn.agent for turn in turns})


def _summary(usage: Usage, lacks_an_agent: bool = False) -> UsageSummary:
    partial = lacks_an_agent or (usage.unpriced and usage.cost_usd is not None)
    tokens = usage.input_tokens, usage.output_tokens, usage.cached_tokens
    return UsageSummary(*tokens, usage.cost_usd, usage.estimated, partial)
