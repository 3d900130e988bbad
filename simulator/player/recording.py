"""A transcript, sorted by meaning: its terminals, its launches, and when each host was away."""

from collections import defaultdict
from collections.abc import Iterator

from ...actors.protocol.failure import Failure
from ...actors.protocol.sessions import Hints, Output
from .calls import Recorded, words_of
from .launches import Launch, task_in
from .tape import Seen, Tape, screen_in
from .transcript import Aside, Line

HERE = ""
_MODELLED_HOST = "0" * 32
_GAP_MS_MAX = 15 * 60_000
"""A longer pause in a recording that was made by hand is cut to this."""
_SCREEN_ROWS = 32
_AWAY = ("unreachable", "auth")
_ON_A_HOST = ("projects", "agents", "workspaces", "terminals", "snapshot")


class Recording:
    def __init__(self, lines: dict[int, Line]) -> None:
        asides = [line.segue for line in lines.values() if isinstance(line.segue, Aside)]
        self.origin = next((aside.origin for aside in asides if aside.origin), None)
        self.exported = self.origin is not None
        """segue made it, so every call is one that segue makes, and nothing else went on."""
        self.operations = [each for aside in asides for each in aside.operations]
        self.commands = [each for aside in asides for each in aside.commands]
        self.epochs = [each for aside in asides for each in aside.epochs]
        self.calls = list(_calls(lines, self.exported))
        self.end_ms = max(call.end_ms for call in self.calls)
        self.by_command: dict[str, list[Recorded]] = defaultdict(list)
        for call in self.calls:
            self.by_command[call.words.command].append(call)
        self.this_host = self._this_host()
        self.tapes: dict[str, Tape] = {}
        self.launches: list[Launch] = []
        self.creations: dict[str, Recorded] = {}
        """The call that first made each workspace."""
        self.health: dict[str, list[Seen]] = defaultdict(list)
        """For each host, the calls that reached it and those that could not."""
        self._last_launch: dict[str, int] = {}
        for call in self.calls:
            if not call.is_misspelt:
                self._take(call)
        self._name_tasks()

    @property
    def playable(self) -> list[Launch]:
        """A launch that failed by hand was a slip, unless it was for a task that no later one started."""
        started = {launch.task for launch in self.launches if launch.terminal}
        refused = {
            launch.task: launch
            for launch in self.launches
            if launch.task not in started and task_in(launch.prompt)[0] and launch.call.failure != "unknown"
        }
        return [
            each for each in self.launches if self.exported or each.terminal or refused.get(each.task) is each
        ]

    def host_of(self, call: Recorded) -> str:
        host = call.words.flag("host")
        return HERE if host == self.this_host else host

    def _this_host(self) -> str:
        made_here = [call for call in self.by_command["workspaces create"] if "host" not in call.words.flags]
        ids = (
            *(call.field("hostId") for call in self.by_command["status"]),
            *(call.field("workspace", "hostId") for call in made_here),
        )
        return next(filter(None, ids), _MODELLED_HOST)

    def _take(self, call: Recorded) -> None:
        command, failure = call.words.command, call.failure
        if command.startswith(_ON_A_HOST) and (failure is None or failure in _AWAY):
            self.health[self.host_of(call)].append(Seen(call.at_ms, call))
        if command == "workspaces create":
            self._created(call)
        elif command == "agents create":
            self._launched(call, call.words.flag("workspace"), call.field("sessionId"))
        elif command == "terminals create" and (id := call.field("terminalId")):
            self._open(id, call.words.flag("workspace"), call.at_ms)
        elif command == "workspaces delete" and failure is None:
            for tape in self.tapes.values():
                if tape.workspace in call.words.positionals and tape.ends_ms is None:
                    tape.ends_ms = call.at_ms
        elif command == "snapshot":
            self._snapshot(call)
        elif call.words.flag("terminal") and command.startswith(("terminals", "agents")):
            tape = self._tape(call)
            if tape.ends_ms is None:
                self._on_terminal(tape, call)

    def _created(self, call: Recorded) -> None:
        workspace = call.field("workspace", "id")
        if workspace:
            self.creations.setdefault(workspace, call)
        if terminal := call.field("terminals", 0, "terminalId"):
            self._open(terminal, workspace, call.at_ms)
        if call.words.flag("agent"):
            self._launched(call, workspace, call.field("agents", 0, "sessionId"))

    def _launched(self, call: Recorded, workspace: str, terminal: str) -> None:
        task, role = task_in(call.words.flag("prompt"))
        self._last_launch[workspace] = len(self.launches)
        self.launches.append(Launch(call, self.host_of(call), workspace, terminal, task, role))
        if terminal:
            self._open(terminal, workspace, call.at_ms).task = task

    def _open(self, id: str, workspace: str, from_ms: int) -> Tape:
        return self.tapes.setdefault(id, Tape(id, workspace, from_ms))

    def _tape(self, call: Recorded) -> Tape:
        """A terminal that no reply has named belongs to a launch whose reply was lost, if there is one."""
        id, workspace = call.words.flag("terminal"), call.words.flag("workspace")
        if id not in self.tapes:
            tape = self._open(id, workspace, call.at_ms)
            index = self._last_launch.get(workspace)
            launch = None if index is None else self.launches[index]
            if index is not None and launch and not launch.terminal and launch.call.may_have_launched:
                self.launches[index], tape.task = launch._replace(terminal=id), launch.task
        return self.tapes[id]

    def _on_terminal(self, tape: Tape, call: Recorded) -> None:
        command, failure = call.words.command, call.failure
        if command == "terminals read":
            rows = call.words.flag("max-lines")
            # Blank rows count, so a short read can miss all that the screen shows.
            short = rows.isdecimal() and len(rows) < 3 and int(rows) < _SCREEN_ROWS
            if not short or (len(call.field("text").split("\n")) > 1 and not tape.stretches[-1].screens):
                tape.add_screen(call)
        elif command == "terminals send":
            if self.exported or failure in (None, "unknown", "waited"):
                tape.add_send(call)
            if not self.exported and (word := call.field("state")):
                tape.add_state(Seen(call.end_ms, call, word))
        elif command == "terminals close":
            tape.closes.append(call)
            tape.ends_ms = call.at_ms if failure is None else None
        elif command == "agents read":
            tape.stretches[-1].answers.append(Seen(call.at_ms, call))
        elif command in ("agents wait", "agents explain") and (word := _state_in(call)):
            tape.add_state(Seen(call.end_ms, call, word))

    def _snapshot(self, call: Recorded) -> None:
        words = call.reply(Hints(""))
        for id, word in () if isinstance(words, Failure) else words.items():
            if id in self.tapes:
                self.tapes[id].add_state(Seen(call.at_ms, call, word))

    def _name_tasks(self) -> None:
        """A prompt that names no task is for the one that its reports name, or else for its workspace's."""
        for index, launch in enumerate(self.launches):
            tape = self.tapes.get(launch.terminal)
            task = launch.task or (tape and _task_on(tape)) or self._task_by_place(index)
            self.launches[index] = launch._replace(task=task)
            if tape is not None:
                tape.task = task

    def _task_by_place(self, index: int) -> str:
        launch = self.launches[index]
        for earlier in reversed(self.launches[:index]):
            tape = self.tapes.get(earlier.terminal)
            # Another agent in the place of one that died.
            if earlier.workspace == launch.workspace and tape and _ends_at_shell(tape):
                return earlier.task
        name = self.name_of(launch.workspace) or "task"
        taken = {each.task for each in self.launches}
        return next(
            each
            for number in range(len(taken) + 1)
            if (each := f"{name}-{number + 1}" if number else name) not in taken
        )

    def name_of(self, workspace: str) -> str:
        creation = self.creations.get(workspace)
        return creation.field("workspace", "name") if creation else ""


def _calls(lines: dict[int, Line], exported: bool) -> Iterator[Recorded]:
    cut_ms, busy_until_ms = 0, 0
    for number, line in sorted(lines.items(), key=lambda entry: entry[1].at):
        at_ms, took_ms = round(line.at * 1000) - cut_ms, round(line.took * 1000)
        if not exported and (excess_ms := at_ms - busy_until_ms - _GAP_MS_MAX) > 0:
            cut_ms, at_ms = cut_ms + excess_ms, at_ms - excess_ms
        busy_until_ms = max(busy_until_ms, at_ms + took_ms)
        yield Recorded(
            number, at_ms, took_ms, words_of(line.argv), Output(line.exit, line.stdout, line.stderr)
        )


def _state_in(call: Recorded) -> str:
    if call.failure == "waited":
        return call.output.stderr.partition("agent is ")[2].partition("\n")[0].strip(". ")
    return "none" if call.failure == "gone" else call.field("state")


def _task_on(tape: Tape) -> str:
    shown = (seen for stretch in tape.stretches for seen in (*stretch.screens, *stretch.answers))
    return next((task for seen in shown if (task := task_in(seen.call.field("text"))[0])), "")


def _ends_at_shell(tape: Tape) -> bool:
    screens = [seen.call for stretch in tape.stretches for seen in stretch.screens if screen_in(seen.call)]
    reading = tape.reading(screens[-1]) if screens else None
    return reading is not None and reading.state == "exited"
