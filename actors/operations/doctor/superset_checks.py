"""Looks at Superset: its CLI, the login, this machine's service, and what a plan names on each host."""

from collections.abc import Callable, Generator, Iterator

from ...errors import SegueError
from ...hosts import matching
from ...hosts.handshake import TOO_OLD
from ...plan.model import THIS_MACHINE
from ...protocol import sessions as port
from ...protocol.failure import Failure
from ...protocol.repository import Place
from ...protocol.values import HostNeed, RunEnvironment
from ...runtime.sync_sessions import SyncSessions
from ..account import connect, host_named, must
from .machine_checks import Finding

FALLBACKS: dict[port.Feature, tuple[str, str]] = {
    "hints": ("snapshot", "segue reads each worker's screen instead"),
    "agent_wait": ("agents wait", "segue polls with `terminals read`"),
    "transcript": ("agents read", "reports are read from the screen"),
    "explain": ("agents explain", "`segue why` shows the last screen"),
    "send_wait": ("terminals send --wait", "segue reads the screen to see that a message was taken"),
    "keys": ("terminals send --keys", "a dialog that Enter does not answer, or an interrupt, needs a person"),
    "terminal_wait": ("terminals wait", "segue polls for the end of a remote command"),
    "model": ("agents create --model", "`model` is refused; set it in a Superset agent of its own"),
    "parallel": ("safe parallel calls", "segue makes one call at a time"),
    "attach": ("terminals attach", "`segue attach` names the workspace to open in the app"),
    "notifications": ("notifications show", "only the plan's `notify` command tells you"),
    "panes": ("panes", "`segue panes` is not offered; `segue watch` shows the workers"),
    "pages": ("pages publish", "`report --publish` is not offered; `report --html` writes the page"),
    "hosts_add": ("hosts add", "`segue hosts add` is not offered; set the host up on that machine"),
}
"""For each optional feature, its command and what happens without it."""


def examine_superset(
    program: str, may_update: Callable[[str], bool]
) -> Generator[Finding, None, tuple[SyncSessions, str] | None]:
    """Gives the CLI and this machine's host id, when both work."""
    subject = "superset"
    try:
        superset = connect(program)
        if "terminals" not in superset.features and may_update(f"{TOO_OLD} Run `superset update`?"):
            yield Finding(subject, "note", must(superset.ask(port.Update()), "`superset update` failed"))
            superset = connect(program)
        if "terminals" not in superset.features:
            raise SegueError(TOO_OLD, "Run `superset update`, or let `segue doctor --yes` run it.")
        yield Finding(subject, "ok", program)
        yield from _features(superset)
        subject = "login"
        yield Finding(subject, "ok", must(superset.ask(port.WhoAmI()), "Superset"))
        subject = "host service"
        here = must(superset.ask(port.ThisHost()), "Superset")
        # `status` has said "down" while everything worked, so the service itself is asked.
        must(superset.ask(port.ListProjects(here)), "Superset")
        yield Finding(subject, "ok", f"answers on this machine ({here})")
    except SegueError as error:
        yield Finding.of(subject, error)
        return None
    return superset, here


def _features(superset: SyncSessions) -> Iterator[Finding]:
    if present := [command for feature, (command, _) in FALLBACKS.items() if feature in superset.features]:
        yield Finding("features", "ok", ", ".join(present))
    for feature, (command, fallback) in FALLBACKS.items():
        if feature not in superset.features:
            yield Finding("features", "note", f"no {command}: {fallback}")


def examine_this_host(
    superset: SyncSessions, here: str, environment: RunEnvironment | None
) -> Iterator[Finding]:
    """Without a plan: what one could name."""
    agents = superset.ask(port.ListAgents(here))
    if not isinstance(agents, Failure):
        names = ", ".join(dict.fromkeys(_name_of(agent, agents) for agent in agents))
        yield Finding("agents", "ok" if names else "warning", f"Superset has: {names or 'none'}")
    if environment is not None:
        try:
            project = _project(superset, HostNeed(THIS_MACHINE), "This machine", here, environment, True)
            yield Finding("project", "ok", project.name)
        except SegueError as error:
            yield Finding.of("project", error, "warning")


def _name_of(agent: port.AgentInfo, agents: tuple[port.AgentInfo, ...]) -> str:
    """Its preset's id, unless others have that too."""
    shared = sum(other.names[:1] == agent.names[:1] for other in agents) > 1
    return (agent.names or (agent.id,))[-1 if shared or agent.names[:1] == ("custom",) else 0]


def examine_host(
    superset: SyncSessions, here: str, need: HostNeed, environment: RunEnvironment, guarded: bool
) -> tuple[Finding, Place | None]:
    """Matches as a run does, but wakes nothing. Gives the host's repository, when the host is fit."""
    subject = f"host {need.name or 'local'}"
    try:
        host = port.HostInfo(here, "this machine", True)
        if need.name != THIS_MACHINE:
            host = host_named(superset, need.name)
        if not host.online:
            text = f"{host.name} is offline, so it was not examined. A run would try to wake it."
            return Finding(subject, "warning", text, f"`segue hosts wake {host.name}` does that now."), None
        project = _project(superset, need, host.name, host.id, environment, host.id == here)
        silent = f"Superset does not answer for {host.name}"
        agents = must(superset.ask(port.ListAgents(host.id)), silent)
        matching.find_agents(need, host.name, agents, superset.features, guarded)
        listed = must(superset.ask(port.ListWorkspaces(host.id)), silent)
        workspaces = tuple(each for each in listed if each.project == project.id)
        matching.find_workspaces(need, host.name, workspaces, environment)
        place = (
            Place(project.path) if host.id == here else matching.find_command_place(project, host.id, listed)
        )
    except SegueError as error:
        return Finding.of(subject, error), None
    text = f"has the project {project.name}, and {', '.join(need.agents)}"
    if place is None:
        later = "It has no workspace in which to try commands. A run makes one."
        return Finding(subject, "note", text, later), None
    return Finding(subject, "ok", text), place


def _project(
    superset: SyncSessions, need: HostNeed, label: str, id: str, environment: RunEnvironment, here: bool
) -> port.Project:
    projects = must(superset.ask(port.ListProjects(id)), f"Superset does not answer for {label}")
    return matching.find_project(need, label, projects, environment, here)
