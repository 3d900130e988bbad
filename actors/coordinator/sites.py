"""What the Coordinator asks of hosts, and does when they come and go or an agent is over its limit."""

from ..plan import layout
from ..plan.model import HUMAN
from ..protocol import coordinator_events as e
from ..protocol import messages as m
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.repository import Place, Push
from ..protocol.values import HOSTS, HostNeed, Question, Site
from . import jobs
from .context import Coordinator
from .rows import JobRow

PUSH = "push_base"
LIMITS = "limits"
_PUSH_TRIES_MAX = 4
_PUSH_RETRY_MS = 5_000
_LIMIT_POLL_MS = 5 * 60_000
"""Limits are on the wall clock, which runs on while the machine sleeps."""


def discover(c: Coordinator) -> None:
    s, plan = c.s, c.s.plan
    agents: dict[str, dict[str, None]] = {host: {} for host in s.hosts}
    workspaces: dict[str, dict[str, None]] = {host: {} for host in s.hosts}
    models: set[str] = set()
    for task in plan.tasks:
        named = (task.agent, task.fallback, task.review if task.review != HUMAN else None)
        for host in task.hosts:
            agents[host].update(dict.fromkeys(filter(None, named)))
            workspaces[host].update({task.workspace: None} if task.workspace is not None else {})
            models.update((host,) if task.model else ())
    if s.landing is not None:
        agents.setdefault(s.landing.host, {})[plan.integration.agent] = None
    needs = tuple(
        HostNeed(
            host,
            (plan.hosts[host].project if host in plan.hosts else None) or plan.project,
            tuple(names),
            tuple(workspaces.get(host, ())),
            host in models,
        )
        for host, names in agents.items()
    )
    c.d.send(HOSTS, m.Discover(needs, plan.agents, plan.permissions is not None))
    if s.base_push is None:
        push_base(c)


def push_base(c: Coordinator) -> None:
    s = c.s
    if s.plan.remote is not None and jobs.crosses_hosts(s):
        c.emit(e.BasePushed("pushing"))
        push = Push(s.plan.remote, layout.base_branch(s.setting.run), s.setting.base)
        c.d.effects.append(Operate(PUSH, Place(s.setting.repository), push))


def base_pushed(c: Coordinator, result: object) -> None:
    s = c.s
    if not isinstance(result, Failure):
        c.emit(e.BasePushed("done"))
        c.close_question(PUSH)
        return
    c.emit(e.BasePushed("failed"))
    problem = f"segue cannot push to the remote {s.plan.remote}: {result.detail}"
    fix = "Make `git push` work without a prompt, or name another `remote` in the plan."
    hopeless = result.kind == "refused" or s.base_push_failures >= _PUSH_TRIES_MAX
    if hopeless and not s.seatings:
        c.emit(e.RunHalted(problem, fix))
        return
    if hopeless:
        c.ask(Question("host", problem, remedy=fix, key=PUSH))
    c.d.alarm(PUSH, _PUSH_RETRY_MS * min(s.base_push_failures, 60))


def host_up(c: Coordinator, site: Site) -> None:
    c.emit(e.SiteOpened(site))
    c.close_question(f"host:{site.name}")
    _touch_jobs_on(c, site.name)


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
    if hit.frees_slot:
        c.move(job, "parked")
    lift_limits(c)


def lift_limits(c: Coordinator) -> None:
    s = c.s
    for (host, agent), until_ms in list(s.limits.items()):
        if until_ms <= c.d.wall_ms:
            c.emit(e.AgentLimited(host, agent, None))
    if s.limits:
        c.d.alarm(LIMITS, min(min(s.limits.values()) - c.d.wall_ms, _LIMIT_POLL_MS))
