"""Finds what a plan names among what a host has. What is not there is a `SegueError`."""

import re
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ..agents.channels import channel_for
from ..agents.programs import PROGRAMS, is_configured_sandboxed, recognise
from ..errors import SegueError
from ..plan.model import Agent
from ..protocol.repository import Place
from ..protocol.sessions import AgentInfo, Feature, HostInfo, Project, Workspace
from ..protocol.values import HostNeed, RunEnvironment

CURRENT = "current"
COMMAND_WORKSPACE = "segue"
"""The name of the workspace that segue makes for its own commands, on a host that has none to offer."""


def find_host(name: str, hosts: tuple[HostInfo, ...]) -> HostInfo:
    found = [host for host in hosts if host.id == name] or [
        host for host in hosts if host.name.casefold() == name.casefold()
    ]
    if len(found) > 1:
        ids = ", ".join(host.id for host in found)
        raise SegueError(f"Several Superset hosts are named {name}.", f"Name one by its id: {ids}.")
    if not found:
        names = ", ".join(host.name for host in hosts) or "none"
        raise SegueError(f"Superset has no host {name}.", f"It has: {names}. `segue hosts add` adds one.")
    return found[0]


def find_project(
    need: HostNeed, label: str, projects: tuple[Project, ...], environment: RunEnvironment, here: bool
) -> Project:
    folder = environment.repository.rpartition("/")[2]
    if need.project is not None:
        name = need.project
        found = [each for each in projects if each.id == name] or [
            each for each in projects if each.name.casefold() == name.casefold()
        ]
        sought = f"named {name}"
    elif here:
        found = [
            each
            for each in projects
            if each.path.rstrip("/") in (environment.repository, environment.checkout)
        ]
        found = found or [each for each in projects if not each.path and each.name == folder]
        sought = f"at {environment.repository}"
    else:
        origin = environment.origin and _address(environment.origin)
        found = [each for each in projects if origin and each.url and _address(each.url) == origin]
        found = found or [each for each in projects if each.name == folder]
        sought = f"for the repository {folder}"
    if found and all(each.repositories > 1 for each in found):
        raise SegueError(
            f"The project {found[0].name} on {label} has several repositories, so its workspaces are not "
            "checkouts of one.",
            "Add this repository to Superset as a project of its own, or use `--backend local`.",
        )
    found = [each for each in found if each.repositories == 1]
    if len(found) == 1 or (found and here and need.project is None):
        return found[0] if found[0].path or not here else replace(found[0], path=environment.repository)
    listed = ", ".join(f"{each.name} ({each.id})" for each in found or projects) or "none"
    raise SegueError(
        f"{label} has {'several Superset projects' if found else 'no Superset project'} {sought}.",
        f"It has: {listed}. Add the repository in Superset, name one with `project` in the plan, "
        "or use `--backend local`.",
    )


def find_command_place(project: Project, host: str, workspaces: tuple[Workspace, ...]) -> Place | None:
    """The project's repository on another host, and a workspace for the terminals that run commands there.

    That is never a task's workspace, which holds only its agent. None when one has to be made.
    """
    mains = [each for each in workspaces if each.main and each.project == project.id]
    made = [each for each in workspaces if each.project is None and each.name == COMMAND_WORKSPACE]
    path = project.path or next((each.path for each in mains if each.path), None)
    if path is None:
        fix = "Run `superset update` on that host, and restart its service."
        raise SegueError(f"Superset does not say where the project {project.name} is.", fix)
    return next((Place(path, host, each.id) for each in (*mains, *made)), None)


def _address(url: str) -> str:
    """The same for a repository's SSH and HTTPS addresses."""
    bare = re.sub(r"^\w+://|^[^/@]*@", "", re.sub(r"^\w+://[^/@]*@", "", url.lower()))
    return bare.replace(":", "/").rstrip("/").removesuffix(".git")


def find_agents(
    need: HostNeed, label: str, agents: tuple[AgentInfo, ...], features: tuple[Feature, ...], guarded: bool
) -> dict[str, AgentInfo]:
    if need.models and "model" not in features:
        fix = "Remove `model` from the plan, set it in a Superset agent of its own, or run `superset update`."
        raise SegueError("This Superset CLI cannot choose a model.", fix)
    found: dict[str, AgentInfo] = {}
    for name in need.agents:
        candidates = (
            *(agent for agent in agents if agent.id == name),
            *(agent for agent in agents if name in agent.names[:1]),
            *(agent for agent in agents if name.casefold() in map(str.casefold, agent.names)),
        )
        if not candidates:
            names = ", ".join(dict.fromkeys(agent.names[-1] for agent in agents if agent.names)) or "none"
            raise SegueError(
                f"Superset has no terminal agent {name} on {label}.",
                f"It has: {names}. Add it in Superset's settings, or use `--backend local`.",
            )
        if guarded and candidates[0].skips_permissions:
            raise SegueError(
                f"Superset's agent {name} skips permission prompts, so [permissions] would do nothing.",
                "Add an agent in Superset that asks (see docs/permissions.md) and name it, "
                "remove [permissions], or use `--backend local`.",
            )
        found[name] = candidates[0]
    return found


def local_agents(need: HostNeed, configs: dict[str, Agent], guarded: bool) -> dict[str, AgentInfo]:
    found: dict[str, AgentInfo] = {}
    for name in need.agents:
        config = configs.get(name) or Agent(like=name)
        if not config.command and config.like not in PROGRAMS:
            raise SegueError(f"The local backend has no agent {name}.", "Define it under [agents.NAME].")
        words = (*(config.command or (config.like or "",)), *config.args)
        is_set_up_by_segue = not config.command or config.protocol == "acp"
        program, skips = recognise(words[0], words[1:], None if is_set_up_by_segue else config.env)
        skips |= config.bypass_permissions
        if guarded and skips:
            problem = f"The agent {name} skips permission prompts, so [permissions] would do nothing."
            raise SegueError(problem, f"Make [agents.{name}] ask, or remove [permissions].")
        sandboxed = is_configured_sandboxed(config)
        found[name] = AgentInfo(name, (name,), config.like or program, skips, config, sandboxed)
    return found


def with_reviewers(need: HostNeed, find: Callable[[HostNeed], dict[str, AgentInfo]]) -> dict[str, AgentInfo]:
    """The agents that are needed, and those of the reviewers that can be had."""
    found = find(need)
    for name in need.metered:
        if not channel_for(found[name]).measures(found[name]):
            raise SegueError(
                f"segue cannot read what the agent {name} uses, so it cannot hold a budget on it.",
                "Name a built-in agent, or a local one with `reports_usage`, or remove the budget.",
            )
    for name in need.reviewers:
        with suppress(SegueError):
            found |= find(HostNeed(need.name, agents=(name,)))
    return found


def find_workspaces(
    need: HostNeed, label: str, workspaces: tuple[Workspace, ...], environment: RunEnvironment
) -> dict[str, Workspace]:
    """A name that matches none is for segue to make."""
    found: dict[str, Workspace] = {}
    for name in need.workspaces:
        if name == CURRENT:
            here = environment.checkout or environment.repository
            matches = [each for each in workspaces if each.id == environment.current_workspace]
            matches = matches or [each for each in workspaces if each.path == here][:1]
            if not matches:
                fix = "Run segue in a Superset terminal, or name the workspace."
                raise SegueError(f"There is no current workspace on {label}.", fix)
        else:
            matches = [each for each in workspaces if each.id == name]
            matches = matches or [each for each in workspaces if each.name == name]
        if len(matches) > 1:
            ids = ", ".join(each.id for each in matches)
            raise SegueError(
                f"Several workspaces on {label} are named {name}.", f"Name one by its id: {ids}."
            )
        if matches:
            found[name] = matches[0]
    return found
