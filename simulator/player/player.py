"""A recording in the place of the outside world."""

from collections.abc import Callable
from functools import lru_cache, partial

from ...actors.policy.secrets import mask
from ...actors.protocol.effects import Exec, Operate
from ...actors.protocol.repository import AwaitTips, Result, Run
from ...actors.protocol.sessions import Output
from ...actors.protocol.values import WORKER_PREFIX
from ...actors.worker.state.root import WorkerState
from . import keyboard
from .calls import Words, error, printed, spelt, words_of
from .discovery import Discovery
from .repository import Repository
from .screens import Screens, gone
from .session import Answer, Session
from .tape import Tape, latest
from .workspaces import Workspaces

_WAIT_POLL_MS = 1000

_masked = lru_cache(maxsize=64)(mask)


class Player:
    """Implements `Outside`. A call that the recording cannot answer gets no reply, and is named."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.workspaces = Workspaces(session)
        self.unanswered: dict[str, str] = {}
        """Each such call in words, by its effect's id."""
        self.last_call = ""
        self._discovery = Discovery(session)
        self._screens = Screens(session)
        self._repository = Repository(session)

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        id, worker = self._caller(call)
        words, self.last_call = words_of(call.argv), spelt(call.argv)
        tape = self.session.recording.tapes.get(words.flag("terminal"))
        if words.command == "agents wait" and tape is not None:
            self._await_agent(tape, int(words.flag("timeout")), self.session.now_ms, reply)
        elif answer := self._answer(words, worker):
            code, stdout, stderr = answer.output.exit, answer.output.stdout, answer.output.stderr
            self.session.timeline.after(
                answer.after_ms, partial(reply, Output(code, _masked(stdout), _masked(stderr)))
            )
        else:
            self.unanswered[id] = self.last_call + (f" (for {worker.job.task.id})" if worker else "")

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None:
        id, worker = self._caller(call)
        operation, timeline = call.operation, self.session.timeline
        if isinstance(operation, AwaitTips):
            self._repository.await_tips(operation, reply, timeline.now_ms + operation.wait_ms)
        elif outcome := self._repository.perform(operation, worker):
            timeline.after(outcome[1], partial(reply, outcome[0]))
        else:
            what = (
                f"the check `{operation.command}`" if isinstance(operation, Run) else "git: collect the work"
            )
            self.unanswered[id] = what + (f" (for {worker.job.task.id})" if worker else "")

    def _caller(self, call: Exec | Operate) -> tuple[str, WorkerState | None]:
        ledger = self.session.ledger
        id, actor = next((id, each.actor) for id, each in reversed(ledger.calls.items()) if each.call is call)
        return id, ledger.workers[actor.removeprefix(WORKER_PREFIX)] if actor.startswith(
            WORKER_PREFIX
        ) else None

    def _answer(self, words: Words, worker: WorkerState | None) -> Answer | None:
        if words.command == "snapshot":
            return self._screens.snapshot(words)
        if worker is None:
            return self._discovery.answer(words)
        match words.command:
            case "workspaces create":
                return self.workspaces.create(words, worker)
            case "workspaces get":
                return self.workspaces.get(words)
            case "terminals list":
                return self.workspaces.list_terminals(words, worker)
            case "agents create":
                return self.workspaces.launch(words, worker)
            case _:
                return self._on_terminal(words, worker)

    def _on_terminal(self, words: Words, worker: WorkerState) -> Answer | None:
        tape = self.session.recording.tapes.get(words.flag("terminal"))
        if tape is None:
            return None
        tape.start(self.session.now_ms)
        if words.command == "terminals close":
            return keyboard.close(self.session, tape)
        if tape.closed:
            return Answer(gone(tape.id))
        match words.command:
            case "terminals read":
                return self._screens.read(
                    tape, patient=worker.progress.question is not None or worker.progress.slot != "seated"
                )
            case "agents read":
                return self._screens.transcript(tape)
            case "terminals send":
                return keyboard.send(self.session, tape, words)
            case _:
                return None

    def _await_agent(self, tape: Tape, seconds: int, from_ms: int, reply: Callable[[Output], None]) -> None:
        now_ms, states = self.session.now_ms, tape.stretch.states
        state, left_ms = self._screens.state(tape, 0), from_ms + seconds * 1000 - now_ms
        if state != "working" and now_ms > from_ms:
            reply(printed({"terminalId": tape.id, "state": state}))
        elif left_ms <= 0:
            reply(error(f"Timed out after {seconds}s; agent is {state}"))
        else:
            moment_ms = tape.moment_ms(now_ms)
            changes = [seen.at_ms - moment_ms for seen in states[latest(states, moment_ms) + 1 :][:1]]
            delay_ms = min(left_ms, _WAIT_POLL_MS, *changes)
            self.session.timeline.after(delay_ms, partial(self._await_agent, tape, seconds, from_ms, reply))
