"""Starts a run, takes it up again in a new process, and ends it when nothing is left to do."""

from ...protocol import coordinator_events as events
from ...protocol.values import RunWarning
from ..context import Coordinator
from ..hosts import availability, usage_limits
from ..integration import batches, branch
from ..state import CoordinatorState
from ..tasks import lifecycle


def start(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.run.started:
        if state.run.halted is not None:
            coordinator.emit(events.RunReopened())
            availability.discover(coordinator)
        usage_limits.lift_limits(coordinator)
        branch.inspect_again(coordinator)
        return
    coordinator.emit(events.RunStarted())
    if state.plan.integrate:
        batches.begin(coordinator)
    availability.discover(coordinator)
    for row in state.tasks.values():
        if not row.node.unmet:
            lifecycle.make_ready(coordinator, row)


def end_if_done(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.run.ending is not None or not state.run.started or not _is_done(state):
        return
    for id in list(state.questions.open):
        coordinator.emit(events.QuestionClosed(id))
    for job in state.live_jobs.values():  # Only those whose host is away are left.
        text = (
            f"The host of {job.task} was away when the run ended. Its agent may still be at work, and segue "
            "has not looked for stray commits or for changes to shared git state there."
        )
        if job.has_agent:
            coordinator.warn(RunWarning("unaudited", text, ()), None if job.for_integration else job.task)
    done = state.tally.statuses["completed"]
    left_out = len(state.integration.left_out) if state.integration else 0
    gave_up = state.run.following is not None and state.run.following.ending == "gave_up"
    ending = "completed" if done == len(state.tasks) and not left_out and not gave_up else "failed"
    if state.run.cancelled:
        ending = "cancelled"
    coordinator.emit(events.RunEnded(ending))
    rest = f", {left_out} left out of the integration" if left_out else ""
    rest += ", and its pull request needs you" * gave_up
    text = f"Run {state.environment.run} {ending}: {done} of {len(state.tasks)} tasks completed{rest}."
    coordinator.announce("ended", text)


def _is_done(state: CoordinatorState) -> bool:
    if not state.tally.is_settled or state.run.is_following:
        return False
    # An agent on a host that is away cannot be closed, and must not keep the run from ending.
    if any(job.phase != "stopping" or job.host not in state.hosts.down for job in state.live_jobs.values()):
        return False
    return batches.is_idle(state) or (state.run.cancelled and state.begun_integration.batch is None)
