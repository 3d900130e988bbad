"""Plays what a person did in a recording, as theirs.

An export has their commands. A recording that was made by hand has only what they typed. That becomes a
command when it answers the question that segue has open, and is otherwise typed at the terminal itself.
"""

from collections.abc import Callable

from msgspec.structs import replace

from ...actors.coordinator.jobs.state import JobRow
from ...actors.coordinator.questions.state import OpenQuestion
from ...actors.protocol import commands
from ...actors.worker.state.root import WorkerState
from .sends import said_in, typed_by
from .session import Session
from .tape import Stretch, Tape
from .transcript import Commanded
from .workspaces import Workspaces

_SEGUE_FIRST_MS = 40_000
"""How long segue has to make a recorded send itself, before it is taken to be a person's."""
_DRIFT_MS = 10_000
_PATIENCE_MS = 15 * 60_000
_TEXT_CHARS_MAX = 80


class Person:
    def __init__(
        self, session: Session, workspaces: Workspaces, steer: Callable[[commands.Command], object]
    ) -> None:
        self._session = session
        self._workspaces = workspaces
        self._steer = steer
        self._commands = list(session.recording.commands)
        self._answered: set[str] = set()
        """Questions, by id."""
        self._commanded: dict[int, int] = {}
        """When each line became a command."""
        for commanded in self._commands:
            for delay_ms in (0, _DRIFT_MS, _PATIENCE_MS):
                session.timeline.after(commanded.at_ms + delay_ms, self.act)

    @property
    def has_commands(self) -> bool:
        return bool(self._commands)

    def may_type_to(self, jobs: list[JobRow]) -> bool:
        session = self._session
        tapes = (
            ()
            if session.recording.exported
            else (session.tape_of(session.ledger.workers.get(job.id)) for job in jobs)
        )
        return any(tape and (tape.following or self._is_replaced(tape)) for tape in tapes)

    def act(self) -> None:
        session = self._session
        if session.recording.exported:
            self._give_commands()
            return
        for job in session.ledger.coordinator.live_jobs.values():
            worker = session.ledger.workers.get(job.id)
            tape = session.tape_of(worker)
            if (
                worker
                and tape
                and worker.progress.phase == "look"
                and worker.progress.resting
                and not tape.has_unseen
            ):
                self._type(worker, tape, session.ledger.coordinator.questions.open.get(job.question or ""))

    # In an export.

    def _give_commands(self) -> None:
        """Each comes at its time, once the run stands as it did, and after earlier ones for the same task."""
        session, held_up = self._session, set[object]()
        for commanded in list(self._commands):
            if commanded.at_ms > session.now_ms:
                return
            target = getattr(commanded.command, "target", None)
            command = None if target in held_up else self._addressed(commanded)
            if command is not None:
                self._commands.remove(commanded)
                self._give(command, f"At {commanded.at_ms / 1000:g} s")
                return  # The next one is judged by what this one leaves.
            held_up.add(target)
            if session.now_ms >= commanded.at_ms + _PATIENCE_MS:
                self._commands.remove(commanded)
                session.remark(f"Not played, since it found no occasion: {_spelt(commanded.command)}")

    def _addressed(self, commanded: Commanded) -> commands.Command | None:
        state, command = self._session.ledger.coordinator, commanded.command
        target = getattr(command, "target", None)
        if isinstance(command, commands.Answer | commands.Approve | commands.Deny):
            for asked in state.questions.open.values():
                tasks = [state.jobs[job].task for job in asked.jobs] or [""]
                if (
                    asked.question.kind == commanded.question
                    and target in tasks
                    and asked.id not in self._answered
                ):
                    self._answered.add(asked.id)
                    return command if target in state.tasks else replace(command, target=asked.id)
            return None
        if self._session.now_ms >= commanded.at_ms + _DRIFT_MS and not isinstance(command, commands.Retry):
            return command
        status = state.tasks[target].status if target in state.tasks else None
        return (
            command
            if status == commanded.status and (state.run.ending is not None) >= commanded.ended
            else None
        )

    def _give(self, command: commands.Command, when: str) -> None:
        self._session.remark(f"{when}, a person: {_spelt(command)}")
        self._steer(command)

    # In a recording that was made by hand.

    def _type(self, worker: WorkerState, tape: Tape, asked: OpenQuestion | None) -> None:
        session, stretch = self._session, tape.following
        moment_ms = tape.moment_ms(session.now_ms)
        if stretch is None or stretch.send is None:
            if self._is_replaced(tape) and moment_ms >= (tape.ends_ms or 0) + _SEGUE_FIRST_MS:
                tape.closed = True
                session.remark(f"A person closed the terminal of {tape.task}, to start another agent.")
            return
        line = stretch.send.line
        if moment_ms < stretch.from_ms or (asked and asked.id in self._answered):
            return
        if line in self._commanded:
            # segue may have to wait for a slot before it passes the answer on.
            if worker.progress.slot != "seated" or session.now_ms < self._commanded[line] + _SEGUE_FIRST_MS:
                return
        elif asked and (command := _command(worker.job.task.id, stretch, asked)):
            self._commanded[line] = session.now_ms
            self._answered.add(asked.id)
            self._give(command, f"Line {line}")
            return
        elif asked is None and moment_ms < stretch.from_ms + _SEGUE_FIRST_MS:
            return
        session.remark(f"Line {line}, a person at the terminal of {tape.task}: {_deed(stretch)}")
        tape.enter(tape.index + 1, session.now_ms)

    def _is_replaced(self, tape: Tape) -> bool:
        return any(launch.task == tape.task for launch in self._workspaces.unplayed)


def _command(task: str, stretch: Stretch, asked: OpenQuestion) -> commands.Command | None:
    assert stretch.send is not None
    question = asked.question
    if stretch.intent == "message" and question.kind in ("blocked", "silent"):
        return commands.Answer(task, said_in(typed_by(stretch.send.words).text))
    if stretch.intent == "approve" and question.approvable:
        return commands.Approve(task, asked.id)
    return commands.Deny(task, asked.id) if stretch.intent == "deny" and question.deniable else None


def _deed(stretch: Stretch) -> str:
    assert stretch.send is not None
    typed = typed_by(stretch.send.words)
    if typed.text:
        return f"typed {_quoted(typed.text)}"
    pressed = f"pressed {', '.join(typed.keys)}" if typed.keys else "pasted a control character"
    return pressed + {"approve": ", to accept", "deny": ", to refuse"}.get(stretch.intent, "")


def _spelt(command: commands.Command) -> str:
    name = str(command.__struct_config__.tag)
    match command:
        case commands.Pause(False):
            name = "resume"
        case commands.Hold(_, False):
            name = "release"
        case commands.Say():
            name = "send"
        case _:
            pass
    text = getattr(command, "text", "") or getattr(command, "rule", "")
    return " ".join(filter(None, (name, getattr(command, "target", None), text and _quoted(text))))


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _TEXT_CHARS_MAX else f'"{line[:_TEXT_CHARS_MAX]}…"'
