"""Pushes what other hosts need and no Worker pushes: the base, and work from before the plan had hosts."""

from ...protocol import coordinator_events as events
from ...protocol import question_keys
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import Place, Push
from ...protocol.values import Question
from .. import job_specs, tickets
from ..context import Coordinator

_TRIES_MAX = 4
_RETRY_MS = 5_000


def advance(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.publishing.unpublished and not state.publishing.is_busy and job_specs.crosses_hosts(state):
        push(coordinator)


def push(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.plan.remote is None or not job_specs.crosses_hosts(state):
        coordinator.emit(events.Publishing("dropped"))
        coordinator.close_question(question_keys.PUSH)
        return
    host, source = state.publishing.unpublished[0]
    place = Place(state.environment.repository) if host is None else state.hosts.ready[host].repository
    coordinator.emit(events.Publishing("pushing"))
    coordinator.decision.effects.append(
        Operate(tickets.PUSH, place, Push(state.plan.remote, source.branch, source.commit))
    )


def pushed(coordinator: Coordinator, result: object) -> None:
    state = coordinator.state
    if not isinstance(result, Failure):
        coordinator.emit(events.Publishing("done"))
        coordinator.close_question(question_keys.PUSH)
        return
    coordinator.emit(events.Publishing("failed"))
    if result.kind == "refused" or state.publishing.failures >= _TRIES_MAX:
        problem = f"segue cannot push to the remote {state.plan.remote}: {result.detail}"
        fix = "Make `git push` work without a prompt, or name another `remote` in the plan."
        if not state.slots.jobs_started:
            coordinator.emit(events.RunHalted(problem, fix))
        elif state.run.ending is None:
            coordinator.ask(Question("host", problem, remedy=fix, key=question_keys.PUSH))
    coordinator.decision.alarm(tickets.PUSH, _RETRY_MS * min(state.publishing.failures, 60))
