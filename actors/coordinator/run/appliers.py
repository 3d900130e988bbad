"""How events change the run as a whole."""

from ...protocol import coordinator_events as events
from ...protocol.appliers import Appliers
from ..state import CoordinatorState

APPLIERS = Appliers[CoordinatorState]()
APPLIERS.ignore(events.Ignored)
on = APPLIERS.on


@on(events.RunStarted)
def run_started(state: CoordinatorState, event: events.RunStarted) -> None:
    state.run.started = True


@on(events.RunPaused)
def run_paused(state: CoordinatorState, event: events.RunPaused) -> None:
    state.run.paused = event.paused


@on(events.RunCancelled)
def run_cancelled(state: CoordinatorState, event: events.RunCancelled) -> None:
    state.run.cancelled = True


@on(events.RunHalted)
def run_halted(state: CoordinatorState, event: events.RunHalted) -> None:
    state.run.halted = event


@on(events.RunEnded)
def run_ended(state: CoordinatorState, event: events.RunEnded) -> None:
    state.run.ending = event.ending


@on(events.RunReopened)
def run_reopened(state: CoordinatorState, event: events.RunReopened) -> None:
    state.run.ending, state.run.halted, state.run.cancelled = None, None, False
    state.run.following = state.run.following if state.run.is_following else None


@on(events.Steered)
def steered(state: CoordinatorState, event: events.Steered) -> None:
    state.run.commands[event.id] = event.refusal


@on(events.Warned)
def warned(state: CoordinatorState, event: events.Warned) -> None:
    warning = event.warning
    earlier = state.run.warned.pop((warning.kind, warning.text), None)
    state.run.warned[warning.kind, warning.text] = event
    if (row := state.tasks.get(event.task or "")) is not None:
        replaced = earlier and earlier.warning
        row.warnings = (*(each for each in row.warnings if each != replaced), warning)


@on(events.PlanAmended)
def plan_amended(state: CoordinatorState, event: events.PlanAmended) -> None:
    new_agents = event.plan.agents != state.plan.agents
    state.adopt(event.plan)
    state.hosts.outdated = {host for host in state.hosts.named if new_agents or host in state.hosts.outdated}


@on(events.RuleAdded)
def rule_added(state: CoordinatorState, event: events.RuleAdded) -> None:
    state.run.added_rules += (event.rule,)
