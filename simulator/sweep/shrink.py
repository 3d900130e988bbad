"""Cuts a failing scenario down, for as long as it still breaks the same invariant."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from ...actors.plan.model import Plan
from ...actors.protocol.commands import Amend
from ..world.options import Options
from .edits import with_only
from .scenario import Scenario
from .trial import Trial, Verdict

Item = TypeVar("Item")

_TRIALS_MAX = 400


def shrink(scenario: Scenario, verdict: Verdict) -> Scenario:
    """Greedy: it ends where no one task, fault, command or feature can go, or the budget is spent."""
    best, budget = replace(scenario, rates={}, injections=tuple(verdict.injections)), _TRIALS_MAX
    improved = True
    while improved and budget > 0:
        improved = False
        for candidate in _smaller(best):
            budget -= 1
            again = Trial(candidate).run()
            if again.invariant == verdict.invariant:
                best, improved = replace(candidate, injections=tuple(again.injections)), True
            if improved or budget <= 0:
                break
    return best


def _smaller(s: Scenario) -> Iterator[Scenario]:
    yield from _without(
        s.plan.tasks, lambda tasks: _with_plan(s, with_only(s.plan, {t.id for t in tasks})), 1
    )
    yield from _without(s.injections or (), lambda kept: replace(s, injections=kept))
    yield from _without(s.scheduled_commands, lambda kept: replace(s, scheduled_commands=kept))
    plan = s.plan
    simpler = (
        replace(s, jitter_ms=0),
        replace(s, options=Options(s.options.backend)),
        _with_plan(s, replace(plan, integrate=False)),
        _with_plan(s, replace(plan, regenerate={}, close_terminals=False, notify=None)),
        _with_plan(s, replace(plan, tasks=tuple(replace(task, hosts=("",)) for task in plan.tasks))),
        _with_plan(s, replace(plan, tasks=tuple(replace(task, workspace=None) for task in plan.tasks))),
        _with_plan(s, replace(plan, tasks=tuple(replace(task, review=None) for task in plan.tasks))),
    )
    yield from (candidate for candidate in simpler if candidate != s)


def _without(
    items: tuple[Item, ...], make: Callable[[tuple[Item, ...]], Scenario], keep_min: int = 0
) -> Iterator[Scenario]:
    """Leaves out all of them, then halves, quarters and so on."""
    size = len(items)
    while size:
        for start in reversed(range(0, len(items), size)):
            if len(kept := items[:start] + items[start + size :]) >= keep_min:
                yield make(kept)
        size //= 2


def _with_plan(s: Scenario, plan: Plan) -> Scenario:
    scheduled_commands = tuple(
        replace(each, command=Amend(plan)) if isinstance(each.command, Amend) else each
        for each in s.scheduled_commands
    )
    held_back = s.held_back if len(plan.tasks) > len(s.held_back) else ()
    return replace(s, plan=plan, scheduled_commands=scheduled_commands, held_back=held_back)
