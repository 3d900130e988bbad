"""Whether a run can still move by itself."""

from .rows import BRANCH_IN_USE_KEY
from .state import CoordinatorState


def needs_person(s: CoordinatorState) -> bool:
    """True when all that is left waits for an answer, a release or `resume`. Calls under way are not seen."""
    if s.ending is not None or s.cancelled or (s.pushing and not s.questions):
        return False
    if not (s.questions or s.paused or s.held):
        return False
    stuck_hosts = {host for host in s.down if f"host:{host}" in s.question_keys}
    for job in s.live.values():
        room = s.room_of(job)
        held = not job.landing and s.tasks[job.task].held
        at_gate = room is not None and job.id in room.waiting
        if job.question is None and not held and not at_gate and job.host not in stuck_hosts:
            return False
    landing = s.landing
    calling = landing and (landing.inspection or (landing.batch and landing.batch.passed))
    if landing and calling and BRANCH_IN_USE_KEY not in s.question_keys:
        return landing.host in stuck_hosts
    for hosts, agent, *_ in () if s.paused else s.lanes:
        for host in hosts:
            awaited = host not in s.sites or host in s.down or (agent and agent not in s.sites[host].agents)
            if (awaited and host not in stuck_hosts) or (host, agent) in s.limits:
                return False
    return True
