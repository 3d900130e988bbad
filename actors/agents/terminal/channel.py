"""The channel to an agent in a terminal: it reads the screen and the hooks' log, types, and presses keys."""

from collections.abc import Callable

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.usage import Reading
from ...protocol.values import HOSTS
from ..programs import PROGRAMS, has_records
from . import adoption, dialogs, launching, looking, messages, pacing, resuming
from .context import TerminalStep

_AT_REST = ("idle", "done", "blocked", "exited")


class TerminalChannel(TerminalStep):
    PHASES = {**launching.PHASES, **adoption.PHASES, **looking.PHASES, **messages.PHASES, **resuming.PHASES}
    CAN_BE_TAKEN_OVER = True

    __slots__ = ()

    def start(self) -> None:
        launching.start(self)

    def poll(self) -> None:
        self.owner.move("look")

    def wait(self, at_most_ms: int) -> None:
        pacing.rest(self, at_most_ms)

    def sleep(self, for_ms: int | None) -> None:
        self.owner.rest("look", for_ms)

    def say(self, words: Callable[[int], str], is_news: bool) -> None:
        messages.begin_turn(self, words, is_news)

    def decide(self, verdict: e.Verdict, why: str) -> None:
        dialogs.choose_keys(self, verdict, why)

    def interrupt(self, grace_ms: int) -> None:
        if not self.can("keys"):
            self.wait(grace_ms)
            return
        program = self.owner.agent.program
        keys = PROGRAMS[program].interrupt_keys if program else ("Escape",)
        self.emit(e.Pressed(keys, "time limit", "interrupt", self.now_ms))
        self.owner.move("press")

    def close(self) -> None:
        self.owner.move("close")

    @property
    def is_at_rest(self) -> bool:
        return self.session.look.state in _AT_REST and self.session.turn.delivery == "taken"

    @property
    def may_have_stray_agent(self) -> bool:
        return bool(self.state.abandoned)

    @property
    def can_be_interrupted(self) -> bool:
        return self.can("keys") and self.owner.agent.program is not None

    @property
    def has_records(self) -> bool:
        agent = self.owner.launched_agent
        return agent is not None and has_records(agent) and self.owner.ready_host.repository.host is None

    def metered(self, readings: tuple[Reading, ...]) -> None:
        super().metered(readings)
        self.record_is_behind = any(reading.is_behind for reading in readings)

    def ready_for_message(self) -> bool:
        if self.observed.reading.draft:
            messages.await_draft(self)
        return not self.observed.reading.draft

    def is_surely_idle(self) -> bool:
        return looking.is_surely_idle(self)

    def attach(self) -> None:
        owner = self.owner
        owner.send(
            HOSTS, m.Watch(owner.job.id, owner.ready_host.name, self.terminal(), owner.surroundings.branch)
        )

    def detach(self) -> None:
        self.owner.send(HOSTS, m.Unwatch(self.owner.job.id))

    def hinted(self, word: str) -> None:
        looking.hinted(self, word)
