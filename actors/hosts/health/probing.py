"""Probes a host with a chain of calls, which also learns all that a job there needs.

    presence -> projects -> agents -> workspaces -> up
        `-> wake, if it is offline        `-> make one for segue's commands, if another host has none

A host is up once its own service has answered. The cloud's word that it is online is not enough. A host
that is known already is up again as soon as it lists its projects.
"""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any, assert_never

from ...errors import SegueError
from ...plan.model import THIS_MACHINE
from ...protocol import host_events as events
from ...protocol import messages
from ...protocol import sessions as port
from ...protocol.failure import Failure
from ...protocol.repository import Place
from ...protocol.values import ReadyHost
from .. import matching
from ..context import HostManager
from ..state import HostRow
from . import outages

_TRIES_PER_WAKE = 8
_WAKES_MAX = 3
_NEXT_OPENING: dict[events.HostPhase, port.Opening] = {"checkout": "session", "session": "projectless"}
"""The first way needs a newer CLI and a branch that is checked out. A CLI knows one of the other two."""


def probe(manager: HostManager, host: HostRow) -> None:
    state = manager.state
    if "workspaces" not in state.features:
        with _unfit_on_error(manager, host):
            _local_backend(manager, host)
    elif host.name == THIS_MACHINE:
        if not host.id:
            manager.emit(events.HostLearnt(host.name, state.this_host, "this machine"))
        _enter(manager, host, "projects")
    else:
        _enter(manager, host, "presence")


def _enter(manager: HostManager, host: HostRow, phase: events.HostPhase) -> None:
    manager.emit(events.HostMoved(host.name, phase))
    manager.call(host.probe_ticket, _request(host))


def _request(host: HostRow) -> port.Request[object]:
    match phase := host.health.phase:
        case "presence":
            return port.ListHosts()
        case "wake":
            return port.WakeHost(host.id)
        case "projects":
            return port.ListProjects(host.id)
        case "agents":
            return port.ListAgents(host.id)
        case "workspaces":
            return port.ListWorkspaces(host.id)
        case "checkout" | "session" | "projectless":
            assert host.project is not None
            return port.OpenWorkspace(host.id, host.project.id, matching.COMMAND_WORKSPACE, phase)
        case "new" | "up" | "unfit":
            raise AssertionError(f"The phase {phase} makes no call.")
        case _:
            assert_never(phase)


def outcome(manager: HostManager, host: HostRow, result: object) -> None:
    reply = manager.parse(_request(host), result)
    if host.health.phase == "wake":
        manager.emit(events.HostWoken(host.name, reply.detail if isinstance(reply, Failure) else ""))
        outages.mark_away(manager, host, f"{host.label} is offline.")
    elif isinstance(reply, Failure) and reply.is_final and host.health.phase in _NEXT_OPENING:
        _enter(manager, host, _NEXT_OPENING[host.health.phase])
    elif isinstance(reply, Failure):
        outages.probe_failed(manager, host, reply)
    else:
        with _unfit_on_error(manager, host):
            _ON_REPLY[host.health.phase](manager, host, reply)


@contextmanager
def _unfit_on_error(manager: HostManager, host: HostRow) -> Generator[None, None, None]:
    try:
        yield
    except SegueError as error:
        outages.mark_unfit(manager, host, error.problem, error.fix)


def _presence(manager: HostManager, host: HostRow, hosts: tuple[port.HostInfo, ...]) -> None:
    found = matching.find_host(host.id or host.name, hosts)
    if not host.id:
        manager.emit(events.HostLearnt(host.name, found.id, found.name))
    if found.online:
        _enter(manager, host, "projects")
    elif host.health.wakes < _WAKES_MAX and host.health.tries >= host.health.wakes * _TRIES_PER_WAKE:
        outages.report_down(manager, host, messages.HostDown(host.name, f"{host.label} is offline."))
        _enter(manager, host, "wake")
    else:
        outages.mark_away(manager, host, f"{host.label} is offline.")


def _projects(manager: HostManager, host: HostRow, projects: tuple[port.Project, ...]) -> None:
    if host.ready_host is not None and host.meets_need:
        outages.mark_up(manager, host, host.ready_host)
        return
    project = matching.find_project(
        host.need, host.label, projects, manager.environment, manager.state.is_this_machine(host)
    )
    manager.emit(events.HostLearnt(host.name, project=project))
    _enter(manager, host, "agents")


def _agents(manager: HostManager, host: HostRow, agents: tuple[port.AgentInfo, ...]) -> None:
    state = manager.state
    guarded = state.discover is not None and state.discover.guarded
    found = matching.with_reviewers(
        host.need, lambda need: matching.find_agents(need, host.label, agents, state.features, guarded)
    )
    manager.emit(events.HostLearnt(host.name, agents=found))
    if host.need.workspaces or not state.is_this_machine(host):
        _enter(manager, host, "workspaces")
    else:
        _workspaces(manager, host, ())


def _workspaces(manager: HostManager, host: HostRow, workspaces: tuple[port.Workspace, ...]) -> None:
    state = manager.state
    project = host.project
    assert project is not None
    ours = tuple(each for each in workspaces if each.project == project.id)
    named = matching.find_workspaces(host.need, host.label, ours, manager.environment)
    if state.is_this_machine(host):
        place = Place(project.path)
    elif host.opened:
        place = Place(project.path, host.id, host.opened)
    elif (place := matching.find_command_place(project, host.id, workspaces)) is None:
        _enter(manager, host, "checkout")
        return
    outages.mark_up(
        manager,
        host,
        ReadyHost(host.name, host.id, host.label, project.id, place, state.features, host.agents, named),
    )


def _opened(manager: HostManager, host: HostRow, workspace: port.Workspace) -> None:
    manager.emit(events.HostLearnt(host.name, opened=workspace.id))
    _enter(manager, host, "workspaces")


def _local_backend(manager: HostManager, host: HostRow) -> None:
    state = manager.state
    discover, environment = state.discover, manager.environment
    assert discover is not None
    if host.name != THIS_MACHINE:
        raise SegueError(f"The local backend cannot use the host {host.name}.", "Use the Superset backend.")
    agents = matching.with_reviewers(
        host.need, lambda need: matching.local_agents(need, discover.agents, discover.guarded)
    )
    here = port.Workspace(
        matching.CURRENT, matching.CURRENT, "", environment.checkout or environment.repository
    )
    named = {matching.CURRENT: here} if matching.CURRENT in host.need.workspaces else {}
    place = Place(environment.repository)
    outages.mark_up(
        manager, host, ReadyHost(host.name, "local", "this machine", "", place, state.features, agents, named)
    )


_ON_REPLY: dict[events.HostPhase, Callable[[HostManager, HostRow, Any], None]] = {
    "presence": _presence,
    "projects": _projects,
    "agents": _agents,
    "workspaces": _workspaces,
    "checkout": _opened,
    "session": _opened,
    "projectless": _opened,
}


def recheck(manager: HostManager, host: HostRow) -> None:
    """Starts afresh: the host is woken again, and if it still needs a person, that is asked again."""
    if host.health.down is not None and host.health.down.remedy:
        manager.emit(
            events.HostLost(messages.HostDown(host.name, host.health.down.reason), manager.decision.now_ms)
        )
    manager.emit(events.HostMoved(host.name, "new"))
    probe(manager, host)
