"""Brings each host up, holds its workers while it is away, and wakes it.

A host is up once its own service has answered. The cloud's word that it is online is not enough.
"""

from typing import Any

from msgspec.structs import replace

from ...errors import SegueError
from ...plan.model import THIS_MACHINE
from ...protocol import host_events as e
from ...protocol import messages as m
from ...protocol import sessions as port
from ...protocol.failure import Failure
from ...protocol.repository import Place
from ...protocol.values import COORDINATOR, WORKER_PREFIX, Site
from .. import matching
from ..context import HostManager
from ..polling import polls
from ..state import HostRow

LOG_IN = "Run `superset auth login`."
_START_SERVICE = "Open the Superset app, or run `superset start`."
_BACKOFF_MS_MAX = 60_000
_TRIES_PER_WAKE = 8
_WAKES_MAX = 3
_TRIES_AT_START = 4
_LOCAL_PATIENCE_MS = 5 * 60_000
_REMOTE_PATIENCE_MS = 2 * 60 * 60_000
_WAKE_PATIENCE_MS = 5 * 60_000


def probe(h: HostManager, host: HostRow) -> None:
    if "workspaces" not in h.s.features:
        _check(h, host, _embedded, None)
    elif host.name == THIS_MACHINE:
        if not host.id:
            h.emit(e.HostLearnt(host.name, h.s.this_host, "this machine"))
        _enter(h, host, "projects")
    else:
        _enter(h, host, "presence")


def _enter(h: HostManager, host: HostRow, phase: e.HostPhase) -> None:
    h.emit(e.HostMoved(host.name, phase))
    h.call(host.ticket, _request(host))


def _request(host: HostRow) -> port.Request[object]:
    match host.phase:
        case "presence":
            return port.ListHosts()
        case "wake":
            return port.WakeHost(host.id)
        case "projects":
            return port.ListProjects(host.id)
        case "agents":
            return port.ListAgents(host.id)
        case _:
            return port.ListWorkspaces(host.id)


def outcome(h: HostManager, host: HostRow, result: object) -> None:
    reply = h.parse(_request(host), result)
    if host.phase == "wake":
        h.emit(e.HostWoken(host.name, reply.detail if isinstance(reply, Failure) else ""))
        _away(h, host, f"{host.label} is offline.")
    elif isinstance(reply, Failure):
        _failed(h, host, reply)
    else:
        _check(h, host, _STEPS[host.phase], reply)


def _check(h: HostManager, host: HostRow, step: Any, reply: object) -> None:
    try:
        step(h, host, reply)
    except SegueError as error:
        unfit(h, host, error.problem, error.fix)


def _presence(h: HostManager, host: HostRow, hosts: tuple[port.HostInfo, ...]) -> None:
    found = matching.find_host(host.id or host.name, hosts)
    if not host.id:
        h.emit(e.HostLearnt(host.name, found.id, found.name))
    if found.online:
        _enter(h, host, "projects")
    elif host.wakes < _WAKES_MAX and host.tries >= host.wakes * _TRIES_PER_WAKE:
        _report(h, host, m.HostDown(host.name, f"{host.label} is offline."))
        _enter(h, host, "wake")
    else:
        _away(h, host, f"{host.label} is offline.")


def _projects(h: HostManager, host: HostRow, projects: tuple[port.Project, ...]) -> None:
    if host.site is not None and host.current:
        _up(h, host, host.site)
        return
    project = matching.find_project(host.need, host.label, projects, h.setting, _is_here(h, host))
    h.emit(e.HostLearnt(host.name, project=project))
    _enter(h, host, "agents")


def _agents(h: HostManager, host: HostRow, agents: tuple[port.AgentInfo, ...]) -> None:
    guarded = h.s.discover is not None and h.s.discover.guarded
    found = matching.find_agents(host.need, host.label, agents, h.s.features, guarded)
    h.emit(e.HostLearnt(host.name, agents=found))
    if host.need.workspaces or not _is_here(h, host):
        _enter(h, host, "workspaces")
    else:
        _workspaces(h, host, ())


def _workspaces(h: HostManager, host: HostRow, workspaces: tuple[port.Workspace, ...]) -> None:
    project = host.project
    assert project is not None
    ours = tuple(each for each in workspaces if each.project == project.id)
    place = Place(project.path)
    if not _is_here(h, host):
        # Commands run in a terminal of the main workspace, so that a task's own holds only its agent.
        main = next((each for each in ours if each.main), None)
        if main is None:
            fix = "Open the project once in Superset on that host."
            raise SegueError(f"The project {project.name} has no main workspace on {host.label}.", fix)
        place = Place(project.path, host.id, main.id)
    named = matching.find_workspaces(host.need, host.label, ours, h.setting)
    _up(h, host, Site(host.name, host.id, host.label, project.id, place, h.s.features, host.agents, named))


def _embedded(h: HostManager, host: HostRow, _: None) -> None:
    discover, setting = h.s.discover, h.setting
    assert discover is not None
    if host.name != THIS_MACHINE:
        raise SegueError(f"The local backend cannot use the host {host.name}.", "Use the Superset backend.")
    agents = matching.local_agents(host.need, discover.agents, discover.guarded)
    here = port.Workspace(matching.CURRENT, matching.CURRENT, "", setting.checkout or setting.repository)
    named = {matching.CURRENT: here} if matching.CURRENT in host.need.workspaces else {}
    place = Place(setting.repository)
    _up(h, host, Site(host.name, "local", "this machine", "", place, h.s.features, agents, named))


_STEPS = {"presence": _presence, "projects": _projects, "agents": _agents, "workspaces": _workspaces}


def _is_here(h: HostManager, host: HostRow) -> bool:
    return host.id == h.s.this_host


def _up(h: HostManager, host: HostRow, site: Site) -> None:
    if host.site is not None and site is not host.site:
        # A job keeps the agent that it has, even when an edited plan no longer names it.
        site = replace(site, agents=host.site.agents | site.agents)
    news, stranded = host.down is not None or not host.current, list(host.stranded)
    h.emit(e.HostMoved(host.name, "up"))
    h.emit(e.HostFound(site))
    if news:
        h.d.send(COORDINATOR, m.HostUp(site))
    for job in stranded:
        h.d.send(WORKER_PREFIX + job, m.Reachable(True))
    polls.restart(h, host)


def _failed(h: HostManager, host: HostRow, failure: Failure) -> None:
    label, here = host.label or host.name, _is_here(h, host)
    reason = f"Superset does not answer for {label}: {failure.detail}"
    hopeless = failure.kind not in ("unknown", "unreachable") or (here and host.tries + 1 >= _TRIES_AT_START)
    remedy = LOG_IN if failure.kind == "auth" else _START_SERVICE if here else "`segue doctor` checks it."
    if host.site is None and hopeless:
        unfit(h, host, reason, remedy)
    elif failure.kind == "auth":
        _away(h, host, reason, remedy)
    elif host.down is None and host.tries == 0 and (host.site is None or failure.kind == "unknown"):
        _rest(h, host)
    else:
        _away(h, host, reason)


def _away(h: HostManager, host: HostRow, reason: str, remedy: str = "") -> None:
    away_ms = h.d.now_ms - host.down_ms if host.down else 0
    if _is_here(h, host):
        overdue, way = away_ms >= _LOCAL_PATIENCE_MS, _START_SERVICE
    else:
        never_up = host.site is None and (bool(host.wake_problem) or away_ms >= _WAKE_PATIENCE_MS)
        overdue, way = never_up or away_ms >= _REMOTE_PATIENCE_MS, f"Bring {host.label or host.name} online."
    if overdue and not remedy:
        remedy = f"{way} segue goes on by itself once it is back."
        reason += f" Waking it failed: {host.wake_problem}" if host.wake_problem else ""
    if not (_is_here(h, host) and host.site is None):  # Soon it is either up or unfit.
        _report(h, host, m.HostDown(host.name, reason, remedy))
    _rest(h, host)


def _rest(h: HostManager, host: HostRow) -> None:
    delay_ms = min(1000 << min(host.tries, 10), _BACKOFF_MS_MAX)
    h.emit(e.HostMoved(host.name, host.phase, resting=True))
    h.d.alarm(f"host.{host.name}", delay_ms)


def unfit(h: HostManager, host: HostRow, problem: str, fix: str) -> None:
    h.emit(e.HostMoved(host.name, "unfit"))
    _report(h, host, m.HostDown(host.name, problem, fix, unfit=True))


def _report(h: HostManager, host: HostRow, down: m.HostDown) -> None:
    """Tells the Coordinator when the host goes, and again when it begins to need a person."""
    if host.down is not None and not down.unfit and (host.down.remedy or not down.remedy):
        return
    h.emit(e.HostLost(down, h.d.now_ms))
    h.d.send(COORDINATOR, down)
    for job in () if down.unfit and host.site is not None else host.watched:
        strand(h, host, job)


def strand(h: HostManager, host: HostRow, job: str) -> None:
    if job not in host.stranded:
        h.emit(e.JobStranded(job, host.name))
        h.d.send(WORKER_PREFIX + job, m.Reachable(False))


def recheck(h: HostManager, host: HostRow) -> None:
    """Starts afresh: the host is woken again, and if it still needs a person, that is asked again."""
    if host.down is not None and host.down.remedy:
        h.emit(e.HostLost(m.HostDown(host.name, host.down.reason), h.d.now_ms))
    h.emit(e.HostMoved(host.name, "new"))
    probe(h, host)
