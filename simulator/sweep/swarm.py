"""From a seed to a scenario. Each seed leaves some kinds of fault out and skews the rest."""

from collections.abc import Iterable
from random import Random

from ...actors.plan.model import Plan
from ...actors.protocol import commands
from ..world.faults import FORGE_FAULTS, LIST_FAULTS, TYPICAL_RATES, rates_of
from ..world.local.programs import can_run
from ..world.options import Backend, Generation, Options
from .budgets import with_budgets
from .items import with_templates
from .plans import plan_for
from .scenario import Scenario, ScheduledCommand
from .steering import sayings, story

_MINUTE_MS = 60_000
_COMMANDS_SPAN_MS = 10 * _MINUTE_MS
_LOCAL_SHARE = 0.4
_FOLLOW_UPS_SHARE = 0.3
RATE_MAX = 0.7


def scenario_for(
    seed: int,
    plan: Plan | None = None,
    faults: Iterable[str] | None = None,
    generation: Generation | None = None,
    backend: Backend | None = None,
) -> Scenario:
    """With `faults`, only those strike, and no command is scheduled."""
    dice = Random(f"{seed}/scenario")
    if backend is None:
        may_be_local = generation is None and (plan is None or can_run(plan))
        backend = "local" if dice.random() < _LOCAL_SHARE and may_be_local else "superset"
    if plan is None:
        drawn = with_templates(plan_for(dice, backend), Random(f"{seed}/items"))
        plan = with_budgets(drawn, Random(f"{seed}/budgets"), backend)
    if faults is None:
        share = dice.choice((0.1, 0.25, 0.5))
        names = [name for name in TYPICAL_RATES if dice.random() < share]
        if "pull-request" in names:  # Or too few seeds would have both.
            names += (name for name in FORGE_FAULTS if name not in names and dice.random() < 0.5)
        if any(task.items_from for task in plan.tasks):  # Likewise.
            names += (name for name in LIST_FAULTS if name not in names and dice.random() < 0.5)
    else:
        names = list(rates_of(faults))
    rates = {name: min(TYPICAL_RATES[name] * dice.choice((0.5, 1, 2, 4)), RATE_MAX) for name in names}
    remote = sorted({host for task in plan.tasks for host in task.hosts if host})
    options = Options(
        backend,
        project_setup_ms=dice.choice((None, None, None, 20_000)),
        asleep=tuple(host for host in remote if dice.random() < 0.25),
    )
    scheduled_commands, held_back = (
        _scheduled_commands(dice, plan) if faults is None and dice.random() < 0.5 else ((), ())
    )
    if faults is None:
        scheduled_commands += _follow_ups(Random(f"{seed}/follow-ups"), plan)
    return Scenario(
        plan,
        seed,
        dice.choice(("basic", "full")) if generation is None else generation,
        rates,
        options=options,
        jitter_ms=dice.choice((0, 5, 200, 3000)),
        heal_ms=dice.choice((10, 20, 45)) * _MINUTE_MS,
        scheduled_commands=scheduled_commands,
        held_back=held_back,
    )


def _scheduled_commands(dice: Random, plan: Plan) -> tuple[tuple[ScheduledCommand, ...], tuple[str, ...]]:
    scheduled_commands: list[ScheduledCommand] = []
    held_back: tuple[str, ...] = ()
    for _ in range(dice.randint(1, 12)):
        task, at_ms = (
            dice.choice(plan.tasks).id,
            dice.randrange(_COMMANDS_SPAN_MS) // dice.choice((1, 4, 100)),
        )
        if len(plan.tasks) > 1 and dice.random() < 0.05:
            scheduled_commands.append(ScheduledCommand(at_ms, commands.Amend(plan)))
            held_back = (task,)
            continue
        for action in story(dice, task):
            scheduled_commands.append(ScheduledCommand(at_ms, action))
            at_ms += dice.choice((0, 500, 20_000, 120_000))
    return tuple(scheduled_commands), held_back


def _follow_ups(dice: Random, plan: Plan) -> tuple[ScheduledCommand, ...]:
    """Messages that come late, when their task is likely to be completed."""
    scheduled: list[ScheduledCommand] = []
    for _ in range(dice.randint(1, 3) if dice.random() < _FOLLOW_UPS_SHARE else 0):
        at_ms = dice.randrange(2 * _MINUTE_MS, _COMMANDS_SPAN_MS)
        for action in dice.choice(sayings(dice, dice.choice(plan.tasks).id)):
            scheduled.append(ScheduledCommand(at_ms, action))
            at_ms += dice.choice((0, 500, 20_000, 120_000))
    return tuple(scheduled)
