"""An agent that is over its usage limit on a host gets no new job there until the limit resets."""

from ...protocol import coordinator_events as events
from ...protocol import messages
from .. import tickets
from ..context import Coordinator
from ..jobs.state import JobRow

_LIMIT_POLL_MS = 5 * 60_000
"""Limits are on the wall clock, which runs on while the machine sleeps."""


def limit_hit(coordinator: Coordinator, job: JobRow, hit: messages.LimitHit) -> None:
    assert job.host is not None
    if coordinator.state.hosts.usage_limits.get((job.host, hit.agent), 0) < hit.until_wall_ms:
        coordinator.emit(events.AgentLimited(job.host, hit.agent, hit.until_wall_ms))
    if hit.moved_to is not None:
        coordinator.emit(events.JobTried(job.id, job.attempts, job.attempts_max, hit.moved_to))
    elif not job.limited:
        coordinator.emit(events.JobLimited(job.id, True))
        coordinator.touch(job)
    if hit.frees_slot:
        coordinator.move_job(job, "parked")
    lift_limits(coordinator)


def limit_left(coordinator: Coordinator, job: JobRow) -> None:
    """When the last agent that waited has gone on, the limit is over, whatever its notice said."""
    state = coordinator.state
    if not job.limited or job.host is None:
        return
    coordinator.leave_limit(job)
    alike = (
        other for other in state.live_jobs.values() if (other.host, other.agent) == (job.host, job.agent)
    )
    if (job.host, job.agent) in state.hosts.usage_limits and not any(other.limited for other in alike):
        coordinator.emit(events.AgentLimited(job.host, job.agent, None))


def lift_limits(coordinator: Coordinator) -> None:
    state = coordinator.state
    for (host, agent), until_ms in list(state.hosts.usage_limits.items()):
        if until_ms <= coordinator.decision.wall_ms:
            coordinator.emit(events.AgentLimited(host, agent, None))
    if state.hosts.usage_limits:
        wait_ms = min(state.hosts.usage_limits.values()) - coordinator.decision.wall_ms
        coordinator.decision.alarm(tickets.LIFT_LIMITS, min(wait_ms, _LIMIT_POLL_MS))
