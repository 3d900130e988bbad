"""Answers the calls that make a task's workspace, list its terminals and start its agent."""

from collections import Counter

from ...actors.protocol.sessions import Output
from ...actors.worker.state.root import WorkerState
from .calls import Recorded, Words, error, printed
from .launches import Launch, task_in
from .recording import Recording
from .session import SLACK_MS, Answer, Session, as_recorded, duration_ms
from .tape import Tape


def setup_tape(recording: Recording, creation: Recorded) -> Tape | None:
    """The project's set-up script, if the recording asks for its exit code as segue does."""
    tape = recording.tapes.get(creation.field("terminals", 0, "terminalId"))
    later = (seen.call for stretch in (tape.stretches[1:] if tape else ()) for seen in stretch.screens)
    return tape if any("SETUP_EXIT=" in call.output.stdout for call in later) else None


class Workspaces:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._recording = recording = session.recording
        self.unplayed = recording.playable
        self._asked: Counter[tuple[str, str]] = Counter()
        self._terminals: dict[str, list[str]] = {}
        """By job."""
        self._ahead_ms: dict[str, int] = {}
        self._changed_ms: dict[str, int] = {}
        """By workspace: recorded time less virtual time, and the recorded time of its latest launch."""

    def create(self, words: Words, worker: WorkerState) -> Answer | None:
        branch, recording = words.flag("branch"), self._recording
        if recording.exported:
            calls = [
                call
                for call in recording.by_command["workspaces create"]
                if call.words.flag("branch") == branch
            ]
            if call := self._in_turn(calls, words.command, branch):
                return self._created(call, self._session.on_time(call))
            return None
        task = worker.job.task.id
        workspace = next((each.workspace for each in self.unplayed if each.task == task), "")
        workspace = workspace or next((id for id in recording.creations if recording.name_of(id) == task), "")
        row = {"id": workspace or f"modelled-{worker.job.id}", "name": words.flag("name"), "branch": branch}
        call = recording.creations.get(workspace)
        if call is None:
            return self._session.model(words.command, printed({"workspace": row}))
        script = setup_tape(recording, call)
        if script is None and call.field("terminals", 0, "label") == "Workspace Setup":
            self._session.remark(
                f"The end of the set-up script for {task} is not recorded. Modelled: it passed."
            )
        terminals = self._terminals[worker.job.id] = [script.id] if script else []
        # The branch is segue's own: the recorded one was named by someone else.
        reply = {
            "workspace": call.value("workspace") | row,
            "terminals": [{"terminalId": id} for id in terminals],
        }
        return self._created(call, Answer(printed(reply), duration_ms(call.took_ms)))

    def _created(self, call: Recorded, answer: Answer) -> Answer:
        now_ms = self._session.now_ms + self._session.early_ms(call)
        if tape := self._recording.tapes.get(call.field("terminals", 0, "terminalId")):
            tape.start(now_ms)
        self._ahead_ms[call.field("workspace", "id")] = call.at_ms - now_ms
        return answer

    def get(self, words: Words) -> Answer:
        id, recording = words.positionals[0], self._recording
        calls = [call for call in recording.by_command[words.command] if call.words.positionals[:1] == (id,)]
        if not recording.exported:
            calls = [call for call in calls if call.field("worktreePath")][:1]
        if call := self._in_turn(calls, words.command, id):
            return as_recorded(call)
        return self._session.model(words.command, printed({"id": id, "worktreePath": f"/modelled/{id}"}))

    def _in_turn(self, calls: list[Recorded], command: str, subject: str) -> Recorded | None:
        """For a call that is made again until it works: its recorded outcomes in order, then the last."""
        self._asked[command, subject] += 1
        return calls[min(self._asked[command, subject], len(calls)) - 1] if calls else None

    def list_terminals(self, words: Words, worker: WorkerState) -> Answer:
        workspace, recording = words.flag("workspace"), self._recording
        if recording.exported and (call := self._listing(workspace, worker.progress.phase == "census")):
            return as_recorded(call)
        tapes = (recording.tapes[id] for id in self._terminals.get(worker.job.id, ()))
        sessions = [{"terminalId": tape.id} for tape in tapes if not tape.closed]
        return self._session.model(words.command, printed({"sessions": sessions}))

    def _listing(self, workspace: str, before_launch: bool) -> Recorded | None:
        """The list of this moment, from between the latest launch that was played and the next."""
        until_ms = min(
            (each.call.at_ms for each in self.unplayed if each.workspace == workspace), default=None
        )
        calls = [
            call
            for call in self._recording.by_command["terminals list"]
            if call.words.flag("workspace") == workspace and (until_ms is None or call.at_ms <= until_ms)
        ]
        calls = [call for call in calls if call.at_ms >= self._changed_ms.get(workspace, 0)] or calls[-1:]
        if before_launch and until_ms is not None and calls:
            return calls[-1]
        moment_ms = self._session.now_ms + self._ahead_ms.get(workspace, 0) + SLACK_MS
        return next(
            (call for call in reversed(calls) if call.at_ms <= moment_ms), calls[0] if calls else None
        )

    def launch(self, words: Words, worker: WorkerState) -> Answer | None:
        session, wanted = self._session, task_in(words.flag("prompt"))
        launch = next((each for each in self.unplayed if (each.task, each.role) == wanted), None)
        if launch is None:
            return None
        self.unplayed.remove(launch)
        call = launch.call
        early_ms = session.early_ms(call)
        self._ahead_ms[launch.workspace] = call.at_ms - session.now_ms - early_ms
        self._changed_ms[launch.workspace] = call.at_ms
        if launch.terminal:
            self._terminals.setdefault(worker.job.id, []).append(launch.terminal)
            tape = self._recording.tapes[launch.terminal]
            tape.ahead_ms = self._ahead_ms[launch.workspace]
        return Answer(_reply_to(launch), early_ms + duration_ms(call.took_ms))


def _reply_to(launch: Launch) -> Output:
    """As `agents create` gives it, also when `workspaces create --agent` did the launch."""
    call = launch.call
    if call.words.command == "agents create" or not call.value("agents", 0):
        return call.output
    return printed(call.value("agents", 0)) if launch.terminal else error(call.field("agents", 0, "error"))
