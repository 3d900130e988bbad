"""The plan and the environment that a recording implies."""

import re

from msgspec.structs import replace

from ...actors.errors import SegueError
from ...actors.plan.model import Check, Host, Integrate, Plan, Task
from ...actors.plan.names import slug
from ...actors.protocol.failure import Failure
from ...actors.protocol.sessions import ListAgents, ListHosts, ListProjects
from ...actors.protocol.values import Header, RunEnvironment
from ...actors.trace.format import FORMAT
from ...actors.version import VERSION
from ..timeline import EPOCH_MS
from .launches import Launch
from .recording import HERE, Recording
from .repository import FAILED_CHECK, modelled_commit
from .workspaces import setup_tape

PROJECT = "modelled-project"
_REPOSITORY = "/home/dev/code/project"
_HOUR_MS = 3_600_000
_OBJECTIVE = re.compile(r"^Objective:\s*(.+)", re.I | re.M)
_OBJECTIVE_CHARS_MAX = 300
_CHECKS = re.compile(r"segue (?:runs these checks|then runs them) itself.*\n((?:- .*\n)+)")
_INPUTS = re.compile(r"Results of the tasks that this one builds on.*\n((?:- .*\n)+)")


def header_of(recording: Recording, name: str, plan: Plan | None) -> Header:
    if origin := recording.origin:
        environment = replace(origin.environment, simulated=True, backend="superset")
        return Header(FORMAT, VERSION, origin.started_ms, environment, plan or origin.plan)
    plan = plan or infer_plan(recording, name)
    run = f"{slug(plan.name)[:24]}-played"
    folder = f"/home/dev/.local/state/segue/runs/{run}"
    base = modelled_commit("base")
    environment = RunEnvironment(
        run, _repository(recording), base, "superset", "superset", folder, simulated=True
    )
    return Header(FORMAT, VERSION, EPOCH_MS, environment, plan)


def infer_plan(recording: Recording, name: str) -> Plan:
    launches: dict[str, list[Launch]] = {}
    for launch in recording.playable:
        if launch.role == "work":
            launches.setdefault(launch.task, []).append(launch)
    timeout_ms = 2 * recording.end_ms + _HOUR_MS
    tasks: dict[str, Task] = {}
    for id, tries in launches.items():
        tasks[id] = _task(recording, tries, {each: launches[each][0] for each in tasks}, timeout_ms)
    for workspace, creation in recording.creations.items():
        id = recording.name_of(workspace)
        used = any(launch.workspace == workspace for launch in recording.launches)
        if id and id not in tasks and not used and setup_tape(recording, creation):
            tasks[id] = Task(
                id,
                "Not recorded.",
                "claude",
                1,
                timeout_ms,
                hosts=(_host(recording, recording.host_of(creation)),),
            )
    if not tasks:
        raise SegueError(
            f"The transcript {name} starts no agent, so it implies no plan.",
            "To play its calls to a plan of your own, use `segue simulate PLAN --transcript FILE`.",
        )
    hosts = {task.hosts[0] for task in tasks.values()}
    return Plan(
        name,
        len(tasks),
        tuple(tasks.values()),
        Integrate(next(iter(tasks.values())).agent, 1, timeout_ms),
        backend="superset",
        remote="origin" if len(hosts) > 1 and any(task.after for task in tasks.values()) else None,
        hosts={
            _host(recording, host): Host(project=project)
            for host, project in projects_of(recording).items()
            if host != HERE
        },
    )


def _task(recording: Recording, tries: list[Launch], earlier: dict[str, Launch], timeout_ms: int) -> Task:
    first, prompt = tries[0], tries[0].prompt
    objective = found[1] if (found := _OBJECTIVE.search(prompt)) else " ".join(prompt.split())
    agents = list(dict.fromkeys(_agent(recording, launch.agent) for launch in tries))
    creation = recording.creations.get(first.workspace)
    base = creation.words.flag("base-branch") if creation else ""
    inputs = _bullets(_INPUTS, prompt)
    after = (
        id
        for id, launch in earlier.items()
        if any(each.startswith(f"{id}: ") for each in inputs) or (base and base == _branch(recording, launch))
    )
    tapes = [recording.tapes[launch.terminal] for launch in tries if launch.terminal]
    sends = [stretch.send for tape in tapes for stretch in tape.stretches if stretch.send]
    return Task(
        first.task,
        objective[:_OBJECTIVE_CHARS_MAX] or "Not recorded.",
        agents[0],
        len(tries) + sum(FAILED_CHECK.search(send.words.flag("text")) is not None for send in sends),
        timeout_ms,
        tuple(after),
        checks=tuple(Check(command, _HOUR_MS) for command in _bullets(_CHECKS, prompt)),
        allow_empty=True,
        hosts=(_host(recording, first.host),),
        fallback=agents[1] if len(agents) > 1 else None,
    )


def _bullets(section: re.Pattern[str], prompt: str) -> list[str]:
    found = section.search(prompt)
    return [row[2:] for row in found[1].rstrip("\n").split("\n")] if found else []


def _branch(recording: Recording, launch: Launch) -> str:
    creation = recording.creations.get(launch.workspace)
    return creation.field("workspace", "branch") if creation else ""


def _agent(recording: Recording, given: str) -> str:
    for call in recording.by_command["agents list"]:
        agents = call.reply(ListAgents(""))
        for agent in () if isinstance(agents, Failure) else agents:
            if agent.id == given and agent.names:
                return agent.names[-1].lower()
    return given


def host_names(recording: Recording) -> dict[str, str]:
    """By id."""
    replies = (call.reply(ListHosts()) for call in recording.by_command["hosts list"])
    return {host.id: host.name for hosts in replies if not isinstance(hosts, Failure) for host in hosts}


def _host(recording: Recording, id: str) -> str:
    names = host_names(recording)
    return names[id] if id in names and list(names.values()).count(names[id]) == 1 else id


def projects_of(recording: Recording) -> dict[str, str]:
    """For each host, the project in which the recording first makes a workspace."""
    creations = reversed(recording.creations.values())
    return {recording.host_of(call): call.field("workspace", "projectId") or PROJECT for call in creations}


def _repository(recording: Recording) -> str:
    wanted = projects_of(recording).get(HERE)
    for call in recording.by_command["projects list"]:
        projects = call.reply(ListProjects(""))
        if recording.host_of(call) == HERE and not isinstance(projects, Failure):
            for project in projects:
                if wanted in (None, project.id):
                    return project.path
    return _REPOSITORY
