"""What every part of the world shares: time, dice, faults, the record of facts, and the accounts."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from ...actors.plan.model import Plan
from ...actors.protocol.usage import Reading
from .facts import Fact, LoginFailed, RequestKind
from .faults import Injector
from .options import Generation, Options, Span
from .outside import Schedule
from .secrets import MachineSecrets

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS


@dataclass
class Accounts:
    logged_out: list[str] = field(default_factory=list[str])
    """Agent programs, and superset."""
    limited_until_ms: dict[str, int] = field(default_factory=dict[str, int])
    """By agent program."""
    limit_forms: dict[str, str] = field(default_factory=dict[str, str])
    turned_away: list[str] = field(default_factory=list[str])
    """Agent programs that get a notice in place of every answer."""


class WorldContext:
    def __init__(
        self,
        plan: Plan,
        schedule: Schedule,
        seed: int,
        generation: Generation,
        injector: Injector,
        options: Options,
    ) -> None:
        self.plan = plan
        self.tasks = {task.id: task for task in plan.tasks}
        self.schedule = schedule
        self.seed = seed
        self.full = generation == "full"
        self.injector = injector
        self.strikes = injector.strikes
        self.options = options
        self.secrets = MachineSecrets(plan)
        self.has_budget = any(each.budget for each in (plan, *plan.tasks))
        self.usage_records: dict[str, Callable[[], tuple[Reading, ...]]] = {}
        """By terminal."""
        self.facts: list[Fact] = []
        self.accounts = Accounts()
        self.snapshot_entries: dict[str, str] = {}
        """The text of each workspace in `snapshot`, until one of its terminals changes."""
        self.planned_requests: dict[str, list[RequestKind]] = {}
        """The prompts of `Options.permission_prompts` that each task has yet to show."""
        self._dice: dict[str, Random] = {}
        self._issued: Counter[str] = Counter()
        self._on_heal: list[Callable[[], None]] = []

    @property
    def now_ms(self) -> int:
        return self.schedule.now_ms

    def dice(self, purpose: str) -> Random:
        """One stream for each purpose, so that a fault in one place changes little elsewhere."""
        dice = self._dice.get(purpose)
        if dice is None:
            dice = self._dice[purpose] = Random(f"{self.seed}:{purpose}")
        return dice

    def latency_ms(self, purpose: str, span: Span) -> int:
        return 0 if self.options.zero_latency else draw(self.dice(purpose), span)

    def at(self, due_ms: int, action: Callable[[], None]) -> None:
        self.schedule.after(max(0, due_ms - self.now_ms), action)

    def new_id(self, purpose: str) -> str:
        self._issued[purpose] += 1
        digits = hex_digits(f"{self.seed}:{purpose}:{self._issued[purpose]}")
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"

    def leaked_secret(self, subject: str, lead: str = "") -> str:
        """Nothing, or a line that holds a secret."""
        struck = self.strikes("shown-secret", subject)
        return lead + self.secrets.line(self.injector.details()) if struck else ""

    def log_out(self, program: str) -> None:
        self.accounts.logged_out.append(program)
        self.facts.append(LoginFailed(self.now_ms, program))

    def limit(self, program: str, length_ms: int) -> None:
        self.accounts.limited_until_ms[program] = self.now_ms + length_ms

    def after_or_on_heal(self, delay_ms: int | None, action: Callable[[], None]) -> None:
        """Runs `action` once: after the delay, if there is one, or as soon as the faults stop."""
        pending = [action]

        def once() -> None:
            if pending:
                pending.pop()()

        self._on_heal.append(once)
        if delay_ms is not None:
            self.schedule.after(delay_ms, once)

    def heal(self) -> None:
        self.injector.heal()
        self.accounts.limited_until_ms.clear()
        self.accounts.logged_out.clear()
        self.accounts.turned_away.clear()
        actions, self._on_heal = self._on_heal, []
        for action in actions:
            action()


def draw(dice: Random, span: Span) -> int:
    return span[0] + int(dice.random() * (span[1] - span[0] + 1))


def hex_digits(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=16).hexdigest()
