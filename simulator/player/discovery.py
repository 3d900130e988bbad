"""Answers what segue asks before and between tasks: the CLI's abilities, the account, hosts and their lists.

A recording that was made by hand has few of these calls, or none. They are then made up to fit the plan.
"""

from collections import Counter

from ...actors.agents.programs import PROGRAMS
from ...actors.hosts.matching import CURRENT
from ...actors.protocol.failure import Failure
from ...actors.protocol.sessions import (
    Describe,
    ListAgents,
    ListHosts,
    ListProjects,
    ListWorkspaces,
    Output,
    ThisHost,
    WhoAmI,
)
from ..world.superset import grammar
from .calls import Recorded, Words, error, printed
from .inference import PROJECT, host_names, projects_of
from .recording import HERE
from .session import HOLD_MS_MAX, SLACK_MS, Answer, Session, as_recorded
from .tape import latest

_ONLY_IN_FULL = ("snapshot", "agents wait", "agents read", "agents explain", "terminals wait")
_HOSTLESS = ("schema", "auth whoami", "status", "hosts list")


class Discovery:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._recording = recording = session.recording
        self._wakes: Counter[str] = Counter()
        self._played: dict[tuple[str, str], int] = {}
        self._names = host_names(recording)
        self._projects = projects_of(recording)
        understood = [call.words for call in recording.calls if not call.is_misspelt]
        self._has_model = any("model" in words.flags for words in understood)
        self._full = any(
            words.command in _ONLY_IN_FULL or words.flags.keys() & {"keys", "wait"} for words in understood
        )
        # What went wrong before the first agent started was put right by a person, off the record.
        self._from_ms = min((each.call.at_ms for each in recording.launches if each.terminal), default=0)

    def answer(self, words: Words) -> Answer | None:
        session, command = self._session, words.command
        host = HERE if words.flag("host") == self._recording.this_host else words.flag("host")
        if command == "help":
            return self._help(words.positionals)
        if command == "hosts wake":
            return self._wake(words.positionals[0])
        if command == "notifications show":
            return Answer(printed({"shown": True}))
        calls = [
            call
            for call in self._recording.by_command[command]
            if command in _HOSTLESS or self._recording.host_of(call) == host
        ]
        if not self._recording.exported:
            if command not in _HOSTLESS and (away := self._absence(host)):
                return as_recorded(away)
            calls = [call for call in calls if self._fits(call, host)]
        # In an export, a call that was answered once is not asked again before its next recorded time.
        later = [call for call in calls if call.line > self._played.get((command, host), 0)]
        due = later[0] if self._recording.exported and later else None
        if due is None or not session.now_ms < due.at_ms < session.now_ms + HOLD_MS_MAX:
            due = session.at_the_time(calls)
        if due is not None:
            self._played[command, host] = due.line
            return session.on_time(due)
        made_up = self._made_up(command, host)
        return made_up and session.model(command, made_up)

    def _help(self, topic: tuple[str, ...]) -> Answer:
        for call in self._recording.by_command["help"]:
            if call.words.positionals == topic and call.output.exit == 0:
                return as_recorded(call)
        text = grammar.parse((*topic, "--help"), self._has_model and len(topic) == 2).text
        return self._session.model("--help", Output(0, text or ""))

    def _wake(self, host: str) -> Answer:
        names = (host, self._names.get(host))
        calls = [
            each
            for each in self._recording.by_command["hosts wake"]
            if each.words.positionals[:1] in [(name,) for name in names]
        ]
        self._wakes[host] += 1
        if calls:
            return as_recorded(calls[min(self._wakes[host], len(calls)) - 1])
        return self._session.model("hosts wake", error(f"No wake command set for {names[1] or host}"))

    def _moments_ms(self, host: str) -> list[int]:
        """Where the host's agents are in the recording. Before any has started, the first launch is ahead."""
        now_ms = self._session.now_ms
        launches = [each for each in self._recording.launches if each.host == host and each.terminal]
        tapes = (self._recording.tapes[launch.terminal] for launch in launches)
        moments = [tape.moment_ms(now_ms) for tape in tapes if tape.ahead_ms is not None and not tape.closed]
        return moments or [min((now_ms, *(launch.call.at_ms for launch in launches)))]

    def _absence(self, host: str) -> Recorded | None:
        """The failed call, if the host's latest was one."""
        seen = self._recording.health[host]
        indexes = (latest(seen, moment_ms + SLACK_MS) for moment_ms in self._moments_ms(host))
        failed = (seen[index].call for index in indexes if index >= 0 and seen[index].call.failure)
        return next((call for call in failed if host != HERE or call.at_ms >= self._from_ms), None)

    def _is_online(self, host: str) -> bool:
        """By the newest word on it: a list of hosts, or a call to it. Before any, by the first."""
        words = [(seen.at_ms, seen.call.failure != "unreachable") for seen in self._recording.health[host]]
        for call in self._recording.by_command["hosts list"]:
            hosts = call.reply(ListHosts())
            if not isinstance(hosts, Failure):
                words += [(call.at_ms, each.online) for each in hosts if each.id == host]
        first = min(words, default=(0, True))
        return all(
            max((word for word in words if word[0] <= moment_ms + SLACK_MS), default=first)[1]
            for moment_ms in self._moments_ms(host)
        )

    def _fits(self, call: Recorded, host: str) -> bool:
        """Whether a call that was made by hand gives all that segue needs of it."""
        project = self._projects.get(host)
        match call.words.command:
            case "schema":
                return call.is_misspelt or not isinstance(call.reply(Describe()), Failure)
            case "auth whoami":
                refused = call.failure == "auth" and not self._from_ms
                return refused or not isinstance(call.reply(WhoAmI()), Failure)
            case "status":
                return not isinstance(call.reply(ThisHost()), Failure)
            case "projects list":
                projects = call.reply(ListProjects(host))
                return not isinstance(projects, Failure) and any(project == each.id for each in projects)
            case "agents list":
                agents = call.reply(ListAgents(host))
                known = () if isinstance(agents, Failure) else [(each.id, *each.names) for each in agents]
                return {name.lower() for name in self._agents()} <= {
                    name.lower() for names in known for name in names
                }
            case "workspaces list":
                rows = call.reply(ListWorkspaces(host))
                return not isinstance(rows, Failure) and any(
                    row.main and row.project == project for row in rows
                )
            case _:
                return False

    def _agents(self) -> list[str]:
        discover = self._session.ledger.hosts.discover
        return list(
            dict.fromkeys(name for need in (discover.needs if discover else ()) for name in need.agents)
        )

    def _made_up(self, command: str, host: str) -> Output | None:
        environment, plan = self._session.ledger.header.environment, self._session.ledger.coordinator.plan
        project, path = self._projects.get(host, PROJECT), environment.repository
        match command:
            case "schema":
                return Output(0, grammar.schema()) if self._full else error("Unknown command: schema")
            case "auth whoami":
                return printed({"name": "A modelled account"})
            case "status":
                return printed({"hostId": self._recording.this_host})
            case "hosts list":
                return printed(self._hosts())
            case "projects list":
                given = (plan.hosts.get(name) for name in (host, self._names.get(host, host)))
                name = next((each.project for each in given if each and each.project), plan.project)
                return printed([{"id": project, "name": name or path.rpartition("/")[2], "path": path}])
            case "agents list":
                return printed(
                    [{"id": name, "label": name, "command": self._program(name)} for name in self._agents()]
                )
            case "workspaces list":
                main = {"id": CURRENT, "name": "main", "type": "main", "projectId": project}
                return printed([main | {"worktreePath": path}])
            case _:
                return None

    def _hosts(self) -> list[dict[str, str]]:
        """With the plan's own names for hosts that the recording knows only by id, or not at all."""
        names = dict(self._names)
        unnamed = [each.host for each in self._recording.launches if each.host not in (HERE, *names)]
        for name in self._session.ledger.coordinator.hosts.named:
            if name != HERE and name not in names and name.lower() not in map(str.lower, names.values()):
                spare = (id for id in unnamed if id not in names)
                names[name if name in unnamed else next(spare, name)] = name
        return [
            {"id": id, "name": name, "online": "yes" if self._is_online(id) else "no"}
            for id, name in names.items()
        ]

    def _program(self, agent: str) -> str:
        """The program whose frame the agent's screens show, or else the one that its name suggests."""
        for launch in self._recording.launches:
            tape = self._recording.tapes.get(launch.terminal) if launch.agent == agent else None
            for stretch in tape.stretches if tape else ():
                for seen in stretch.screens:
                    if tape and (reading := tape.reading(seen.call)) and reading.program:
                        return PROGRAMS[reading.program].executable
        return agent if agent in PROGRAMS else "agent"
