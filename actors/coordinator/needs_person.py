"""Whether a run can still move by itself."""

from ..protocol import question_keys
from .state import CoordinatorState


def needs_person(state: CoordinatorState) -> bool:
    """True when all that is left waits for an answer, a release or `resume`. Calls under way are not seen."""
    if (
        state.run.ending is not None
        or state.run.cancelled
        or (state.publishing.is_busy and not state.questions.open)
    ):
        return False
    if not (state.questions.open or state.run.paused or state.tally.held):
        return False
    stuck_hosts = {
        host for host in state.hosts.down if state.questions.is_open(question_keys.host_down(host))
    }
    for job in state.live_jobs.values():
        shared = state.shared_workspace_of(job)
        held = not job.for_integration and state.tasks[job.task].held
        awaits_lock = shared is not None and job.id in shared.lock_queue
        if job.question is None and not held and not awaits_lock and job.host not in stuck_hosts:
            return False
    integration = state.integration
    if integration and integration.next_batch.gathering == "begun":
        return False
    calling = integration and (integration.inspection or (integration.batch and integration.batch.passed))
    if integration and calling and not state.questions.is_open(question_keys.BRANCH_IN_USE):
        return integration.host in stuck_hosts
    for lane in () if state.run.paused else state.queue.lanes:
        for host in lane.hosts:
            awaited = not state.hosts.is_up(host) or (
                lane.agent and lane.agent not in state.hosts.ready[host].agents
            )
            if (awaited and host not in stuck_hosts) or (host, lane.agent) in state.hosts.usage_limits:
                return False
    return True
