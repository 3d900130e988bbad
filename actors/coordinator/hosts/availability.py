"""What the Coordinator asks of hosts, and does when they come and go or an agent is over its limit."""

from collections.abc import Container

from ...plan.model import Plan
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ...protocol.values import HOSTS, HostNeed, Question, Site
from .. import job_specs
from ..context import Coordinator
from ..rows import JobRow

LIMITS = "limits"
_LIMIT_POLL_MS = 5 * 60_000
"""Limits are on the wall clock, which runs on while the machine sleeps."""


def discover(c: Coordinator) -> None:
    plan = c.s.plan
    needs = needs_of(plan, c.s.landing and c.s.landing.host, set(c.s.completed))
    c.d.send(HOSTS, m.Discover(needs, plan.agents, plan.permissions is not None))


def needs_of(plan: Plan, landing_host: str | None, completed: Container[str] = ()) -> tuple[HostNeed, ...]:
    """A completed task cannot be edited, so what it asked for must not keep its host unfit."""
    agents: dict[str, dict[str, None]] = {}
    workspaces: dict[str, dict[str, None]] = {}
    models: set[str] = set()
    for task in plan.tasks:
        for host in task.hosts:
            names = agents.setdefault(host, {})
            if task.workspace is not None:
                workspaces.setdefault(host, {})[task.workspace] = None
            if task.id not in completed:
                names.update(dict.fromkeys(task.agents))
                models.update([host] if task.model else [])
    if landing_host is not None:
        agents.setdefault(landing_host, {})[plan.integration.agent] = None
    return tuple(
        HostNeed(
            host,
            (plan.hosts[host].project if host in plan.hosts else None) or plan.project,
            tuple(names),
            tuple(workspaces.get(host, ())),
            host in models,
        )
        for host, names in agents.items()
    )


def host_up(c: Coordinator, site: Site) -> None:
    changed = c.s.sites.get(site.name, site) != site
    c.emit(e.SiteOpened(site))
    for job in c.s.jobs.values() if changed else ():
        if job.host == site.name and job.phase != "ended":
            revise(c, job)
    c.close_question(f"host:{site.name}")
    _touch_jobs_on(c, site.name)


def revise(c: Coordinator, job: JobRow) -> None:
    assert job.host is not None
    c.tell(job, m.Revise(job_specs.spec_of(c.s, job), c.s.sites[job.host]))


def host_down(c: Coordinator, down: m.HostDown) -> None:
    s = c.s
    c.emit(e.SiteClosed(down))
    _touch_jobs_on(c, down.host)
    if down.unfit and not s.seatings:
        if s.halted is None:
            c.emit(e.RunHalted(down.reason, down.remedy))
    elif down.remedy and s.ending is None:
        c.ask(Question("host", down.reason, remedy=down.remedy, request=down.host, key=f"host:{down.host}"))


def _touch_jobs_on(c: Coordinator, host: str) -> None:
    for job in c.s.live.values():
        if job.host == host:
            c.touch(job)


def limit_hit(c: Coordinator, job: JobRow, hit: m.LimitHit) -> None:
    assert job.host is not None
    if c.s.limits.get((job.host, hit.agent), 0) < hit.until_wall_ms:
        c.emit(e.AgentLimited(job.host, hit.agent, hit.until_wall_ms))
    if hit.moved_to is not None:
        c.emit(e.JobTried(job.id, job.attempts, job.allowance, hit.moved_to))
    elif not job.limited:
        c.emit(e.JobLimited(job.id, True))
        c.touch(job)
    if hit.frees_slot:
        c.move(job, "parked")
    lift_limits(c)


def limit_left(c: Coordinator, job: JobRow) -> None:
    """When the last agent that waited has gone on, the limit is over, whatever its notice said."""
    if not job.limited or job.host is None:
        return
    c.leave_limit(job)
    alike = (other for other in c.s.live.values() if (other.host, other.agent) == (job.host, job.agent))
    if (job.host, job.agent) in c.s.limits and not any(other.limited for other in alike):
        c.emit(e.AgentLimited(job.host, job.agent, None))


def lift_limits(c: Coordinator) -> None:
    s = c.s
    for (host, agent), until_ms in list(s.limits.items()):
        if until_ms <= c.d.wall_ms:
            c.emit(e.AgentLimited(host, agent, None))
    if s.limits:
        c.d.alarm(LIMITS, min(min(s.limits.values()) - c.d.wall_ms, _LIMIT_POLL_MS))
