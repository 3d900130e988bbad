"""The invariants `counted` and `budget`, and the budgets that seeds draw."""

from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from ...actors.engine.summary import RunSummary
from ...actors.plan.model import Budget, Plan
from ...actors.protocol import worker_events as we
from ...actors.protocol.messages import Spent
from ...actors.protocol.step import Event, Step
from ...actors.protocol.values import COORDINATOR
from ..world import facts
from ..world.options import Backend
from .history import History, job_of
from .truth import Truth
from .violation import require

_SHARE = 0.3
_TOKENS_A_TASK = 20_000
_TOKENS_A_DOLLAR = 65_536
_NEWS_MS = 30_000
"""Until a Worker has heard of a budget."""
_STOP_MS, _STOP_LOOKS = 120_000, 24
"""A turn has been left to run when it is seen at work for longer, and more often."""


def with_budgets(plan: Plan, dice: Random, backend: Backend) -> Plan:
    """Some plans that can be measured get budgets, most of them too small."""
    unmeasured = backend != "local" and any("script" in task.agents for task in plan.tasks)
    if dice.random() >= _SHARE or unmeasured or any(host for task in plan.tasks for host in task.hosts):
        return plan

    def budget(tasks: int, share: float) -> Budget | None:
        tokens = int(tasks * _TOKENS_A_TASK * dice.uniform(0.05, 1.5))
        usd = round(tokens / _TOKENS_A_DOLLAR, 2) or 0.01
        kinds = Budget(usd), Budget(tokens=tokens), Budget(usd, tokens)
        return dice.choice(kinds) if dice.random() < share else None

    return replace(
        plan,
        budget=budget(len(plan.tasks), 0.7),
        tasks=tuple(replace(task, budget=budget(1, 0.3)) for task in plan.tasks),
        agents={
            name: replace(agent, reports_usage=agent.protocol != "acp" or name != "script")
            for name, agent in plan.agents.items()
        },
    )


def raised(plan: Plan, factor: int) -> Plan:
    def of(budget: Budget | None) -> Budget | None:
        return budget and Budget(budget.usd and budget.usd * factor, budget.tokens and budget.tokens * factor)

    tasks = tuple(replace(task, budget=of(task.budget)) for task in plan.tasks)
    return replace(plan, budget=of(plan.budget), tasks=tasks)


class Budgets:
    def __init__(self, history: History, truth: Truth) -> None:
        self._history = history
        self._truth = truth
        self._used: dict[str, int] = {}
        """By terminal: the tokens that its program's record has, or is about to have."""
        self._used_by_agent: dict[str, int] = {}
        """Only those of its latest agent: a launch that is made again has the same terminal's name."""
        self._used_at_reply: dict[str, int] = {}
        """The same, as of its latest report."""
        self._owed: dict[str, int] = {}
        """The same, as of the latest report that segue took."""
        self._told: dict[str, tuple[int, float]] = {}
        """Tokens and dollars, by meter."""
        self._spent: dict[str | None, tuple[int, float]] = {}
        """The same by task, and for the run."""
        self._reached_ms: dict[str | None, int | None] = {}
        self._turns: dict[str, int] = {}
        self._at_work: dict[str, tuple[int, int]] = {}
        """By job: since when it has been seen at work over a budget, and how often."""

    def learn(self, fact: facts.Fact) -> None:
        if isinstance(fact, facts.TokensUsed):
            self._used[fact.terminal] = self._used.get(fact.terminal, 0) + fact.tokens
            self._used_by_agent[fact.terminal] = self._used_by_agent.get(fact.terminal, 0) + fact.tokens
        elif isinstance(fact, facts.AgentStarted):
            self._used_by_agent.pop(fact.terminal, None)
        elif self._used and isinstance(fact, facts.TurnEnded) and fact.report == "done":
            self._used_at_reply[fact.terminal] = self._used_by_agent.get(fact.terminal, 0)

    def stepped(self, step: Step) -> None:
        """After the history has learnt of it."""
        if not self._used:
            return
        if isinstance(step.message, Spent):
            self._count(step.message)
        if step.actor == COORDINATOR:  # Only its steps change what is spent, or the plan.
            self._note_reached(step.t)
        if (job := job_of(step)) != step.actor:
            for event in step.events:
                if type(event) is not we.Moved:  # Half of a Worker's events.
                    self._check(job, event, step.t)

    def check_settled(self, summary: Callable[[], RunSummary]) -> None:
        if not self._used:
            return
        counted, least, most = summary().usage.tokens or 0, sum(self._owed.values()), sum(self._used.values())
        require(counted <= most, "counted", f"the run counts {counted} tokens, and {most} were used")
        require(counted >= least, "counted", f"the run counts {counted} tokens, and its reports took {least}")

    def _scopes(self, job: str) -> tuple[str | None, ...]:
        made = self._history.jobs[job]
        return (None,) if made.for_integration else (None, made.task)

    def _count(self, spent: Spent) -> None:
        before, now = (
            self._told.get(spent.meter, (0, 0.0)),
            (spent.total.tokens or 0, spent.total.cost_usd or 0),
        )
        if now > before:
            self._history.note(self._told, spent.meter, now)
            for scope in self._scopes(spent.job):
                tokens, usd = self._spent.get(scope, (0, 0.0))
                self._history.note(
                    self._spent, scope, (tokens + now[0] - before[0], usd + now[1] - before[1])
                )

    def _note_reached(self, now_ms: int) -> None:
        for scope, (tokens, usd) in self._spent.items():
            budget = self._history.plan.budget if scope is None else self._history.tasks[scope].budget
            is_reached = budget and (tokens >= (budget.tokens or 1e18) or usd > (budget.usd or 1e18) + 1e-6)
            if bool(is_reached) != (self._reached_ms.get(scope) is not None):
                self._history.note(self._reached_ms, scope, now_ms if is_reached else None)

    def _check(self, job: str, event: Event, now_ms: int) -> None:
        reached_ms = [at for scope in self._scopes(job) if (at := self._reached_ms.get(scope)) is not None]
        is_over = bool(reached_ms) and now_ms - min(reached_ms) > _NEWS_MS
        match event:
            case we.Reported(claim) if claim.report.kind == "done" and not claim.by_person:
                terminal = self._history.terminals[job]
                self._history.note(self._owed, terminal, self._used_at_reply.get(terminal, 0))
            case we.LaunchIntended() | we.Pressed(verdict="allow" | "approved" | "trust"):
                require(not is_over, "budget", f"{job} was set to work over a budget")
            case we.Typed(turn=turn):
                # A message that was begun within the budget may have to be typed again.
                is_new = self._turns.get(job) != turn
                self._history.note(self._turns, job, turn)
                require(not (is_over and is_new), "budget", f"{job} began a turn over a budget")
            case we.Looked(counting=True) if is_over and not self._awaits_command(job):
                since_ms, looks = self._at_work.get(job, (now_ms, 0))
                self._at_work[job] = since_ms, looks + 1
                is_left = now_ms - since_ms > _STOP_MS and looks > _STOP_LOOKS
                require(not is_left, "budget", f"{job} was left at work over a budget")
            case we.Looked():
                self._at_work.pop(job, None)
            case _:
                pass

    def _awaits_command(self, job: str) -> bool:
        """That counts against the time limit, but it spends nothing, and there is no turn to stop."""
        agent = self._truth.agents.get(self._history.terminals.get(job, ""))
        return agent is not None and agent.awaits_command
