"""Runs the production actors against a transcript, until the run ends or the recording has no more to say."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...actors.engine.ledger import Ledger
from ...actors.engine.system import Delivery
from ...actors.plan.model import Plan
from ...actors.protocol.effects import Exec, Operate
from ...actors.protocol.step import Step
from ...actors.protocol.values import WORKER_PREFIX, Header
from ..driver import Driver
from ..timeline import Timeline
from .inference import header_of
from .person import Person
from .player import Player
from .recording import Recording
from .session import SLACK_MS, Session
from .transcript import read_transcript

_AFTER_THE_END_MS = 3 * 3_600_000
"""Longer than segue waits for an absent host before it asks a person."""
_SPARE_STEPS = 20_000
_STEPS_PER_CALL = 50
_LINES_NAMED_MAX = 8


class Played(NamedTuple):
    ledger: Ledger
    trace: bytes
    notes: list[str]
    """What was modelled rather than recorded, what a person did, and what was not played."""
    unanswered: str | None
    """The first call that the recording could not answer."""


def play_transcript(path: Path, plan: Plan | None = None, seed: int = 0) -> Played:
    """Without a plan, an export's own is used, and any other recording's is inferred."""
    recording = Recording(read_transcript(path))
    playing = _Playing(recording, header_of(recording, path.stem, plan), seed)
    if plan is None and not recording.exported:
        tasks = ", ".join(task.id for task in playing.header.plan.tasks)
        playing.session.remark(f"The plan is inferred from the recording: {tasks}.")
    return playing.play()


class _Playing(Driver):
    def __init__(self, recording: Recording, header: Header, seed: int) -> None:
        timeline = Timeline(header.started_ms)
        self.session = Session(recording, Ledger(header), timeline)
        self.player = Player(self.session)
        super().__init__(header, self.player, timeline, seed)
        self.ledger = self.session.ledger
        self.kills_late_calls = not recording.exported  # An export says which calls were killed.
        self._person = Person(self.session, self.player.workspaces, self.steer)
        self._steps_max = _SPARE_STEPS + _STEPS_PER_CALL * len(recording.calls)
        self._ended = False
        self.on_step.append(self._stepped)
        for at_ms, epoch_ms in recording.epochs:
            timeline.after(at_ms, partial(setattr, timeline, "epoch_ms", epoch_ms))

    def play(self) -> Played:
        self.start()
        recording = self.session.recording
        last_ms = max((recording.end_ms, *(each.at_ms for each in recording.commands)))
        limit_ms = 2 * last_ms + _AFTER_THE_END_MS
        while self.timeline.run(lambda: self._ended, limit_ms) and self._was_resumed():
            self.session.remark("The run could not start, and a person resumed it.")
            self._ended = False
            self.kill()
            self.session.ledger = self.ledger
            self.start()
        calls = [self.player.unanswered[id] for id in self._stuck()]
        if not calls and not self.is_over and not self.waits_for_person:
            calls = [self.player.last_call]
        return Played(self.ledger, bytes(self.disk), self._notes(calls[1:]), calls[0] if calls else None)

    def _was_resumed(self) -> bool:
        """Whether an export goes on past a halt."""
        recording, halted = self.session.recording, self.ledger.coordinator.run.halted
        if halted is None or not recording.exported or self.ledger.seq >= self._steps_max:
            return False
        return recording.calls[-1].at_ms > self.now_ms + SLACK_MS

    def _take(self, delivery: Delivery) -> None:
        """A call that the recording cannot answer does not time out: that would be a made-up failure."""
        if delivery.cause not in self.player.unanswered:
            super()._take(delivery)

    def _call(self, actor: str, id: str, call: Exec | Operate) -> None:
        super()._call(actor, id, call)
        self._ended = self._ended or (id in self.player.unanswered and self._is_at_an_end())

    def _stepped(self, step: Step) -> None:
        self._person.act()
        self._ended = step.seq >= self._steps_max or self._is_at_an_end()

    def _stuck(self) -> list[str]:
        """The calls without an answer that their actors still wait for."""
        calls = ((id, self.ledger.calls[id]) for id in self.player.unanswered)
        return [id for id, owed in calls if self.ledger.awaits(owed.actor, owed.call.ticket)]

    def _is_at_an_end(self) -> bool:
        commands_to_come = self._person.has_commands and self.ledger.coordinator.run.halted is None
        if self._from_outside or self.ledger.sends or commands_to_come:
            return False
        if self.is_over:
            return True
        session, ledger = self.session, self.ledger
        stuck = {ledger.calls[id].actor.removeprefix(WORKER_PREFIX) for id in self._stuck()}
        jobs = [job for job in ledger.coordinator.live_jobs.values() if job.id not in stuck]
        if not (self.waits_for_person or (stuck and all(job.question for job in jobs))):
            return False
        workers = [ledger.workers[job.id] for job in jobs if job.id in ledger.workers]
        if not all(worker.progress.resting for worker in workers):
            return False
        tapes = map(session.tape_of, workers)
        more = any(tape and tape.has_unseen for tape in tapes) or self._person.may_type_to(jobs)
        return not more and session.now_ms >= session.recording.end_ms

    def _notes(self, unanswered: list[str]) -> list[str]:
        session = self.session
        notes = list(session.remarks)
        if session.modelled:
            notes.append(f"Not recorded, so modelled: {', '.join(session.modelled)}.")
        tapes = [tape for tape in session.recording.tapes.values() if tape.ahead_ms is not None]
        sends = [each.send.line for tape in tapes for each in tape.stretches[tape.index + 1 :] if each.send]
        launches = [launch.call.line for launch in self.player.workspaces.unplayed]
        for what, lines in (("sends", sorted(sends)), ("launches", launches)):
            if lines:
                named = ", ".join(map(str, lines[:_LINES_NAMED_MAX])) + "…" * (len(lines) > _LINES_NAMED_MAX)
                notes.append(f"Recorded {what} that this run had no cause to make: line {named}.")
        return notes + [f"Also not answered: {call}" for call in unanswered]
