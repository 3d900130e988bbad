"""One step of a Worker: its state, and the few ways in which its machines act.

A Worker has one call under way at most. Entering a phase makes that phase's call, under a ticket that
any later move voids, so a late result can never be taken for a current one.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..backends.backend import Backend
from ..plan import layout
from ..protocol import messages as m
from ..protocol import worker_events as e
from ..protocol.decision import Decision
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.repository import Operation, Place, Run
from ..protocol.sessions import AgentInfo, Feature, Request, Terminal
from ..protocol.values import COORDINATOR, HOSTS, Fault, Note, Question, RoomHistory, RunWarning, Setting
from .phases import NEXT
from .state.root import WorkerState

WAKE = "wake"
_BACKOFF_MS_MAX = 60_000
_FAILURES_BEFORE_ASKING = 8

Call = Request[object] | tuple[Place, Operation]


class Phase(NamedTuple):
    call: Callable[["Worker", int], Call | None]
    """Takes the phase's index. Gives None when the job does not need this phase."""
    done: Callable[["Worker", Any], None]
    failed: Callable[["Worker", Failure], None] | None = None


def unless_final(give_up: Callable[["Worker", Failure], None]) -> Callable[["Worker", Failure], None]:
    """For a phase that has its own way on from a call that would only fail again."""
    return lambda w, failure: give_up(w, failure) if failure.is_final else w.recover(failure)


class Worker:
    __slots__ = ("backend", "d", "emit", "now_ms", "phases", "s", "setting")

    def __init__(
        self, s: WorkerState, d: Decision, setting: Setting, backend: Backend, phases: Mapping[str, Phase]
    ) -> None:
        self.s = s
        self.d = d
        self.emit = d.emit
        self.now_ms = d.now_ms
        self.setting = setting
        self.backend = backend
        self.phases = phases

    def can(self, feature: Feature) -> bool:
        return feature in self.s.site.features

    @property
    def agent(self) -> AgentInfo:
        return self.s.site.agents[self.s.agent]

    @property
    def place(self) -> Place:
        assert self.s.workspace is not None and self.s.workspace.path is not None
        return self.at(self.s.workspace.path)

    @property
    def call_name(self) -> str:
        return f"{self.s.job.id}/{self.s.ticket}"

    def at(self, path: str) -> Place:
        repository = self.s.site.repository
        return Place(path, repository.host, repository.workspace)

    def terminal(self, terminal_id: str | None = None) -> Terminal:
        assert self.s.workspace is not None
        return Terminal(self.s.site.id, self.s.workspace.id, terminal_id or self.s.talk.terminal)

    @property
    def environment(self) -> dict[str, str]:
        job = self.s.job
        return {
            "SEGUE_TASK": job.task.id,
            "SEGUE_ROLE": job.role,
            "SEGUE_PORT": str(self.s.seat.port),
            "SEGUE_FINDINGS": layout.findings_file(job.id),
            "SEGUE_INPUTS": layout.inputs_folder(job.id),
        }

    def move(self, phase: str, index: int = 0, tries: int = 0) -> None:
        self._enter(e.Moved(phase, index, tries))
        call = self.phases[phase].call(self, index)
        assert call is not None, phase
        self._make(call)

    def proceed(self, order: tuple[str, ...], phase: str, index: int = 0, tries: int = 0) -> bool:
        """Enters the first phase, from this one on, that the job needs. False when none is left."""
        for name in order[order.index(phase) :]:
            if (call := self.phases[name].call(self, index)) is not None:
                self._enter(e.Moved(name, index, tries))
                self._make(call)
                return True
            index = tries = 0
        return False

    def rest(self, phase: str, delay_ms: int | None = None, index: int = 0, tries: int = 0) -> None:
        """Enters `phase` after the delay or, without one, when a message gives cause."""
        self._enter(e.Moved(phase, index, tries, resting=True))
        if delay_ms is not None:
            self.d.alarm(WAKE, delay_ms)

    def _enter(self, moved: e.Moved) -> None:
        assert moved.phase in NEXT[self.s.phase], (self.s.phase, moved.phase)
        self.emit(moved)

    def _make(self, call: Call) -> None:
        if isinstance(call, tuple):
            place, operation = call
            if isinstance(operation, Run):
                operation = replace(operation, name=self.call_name)
            self.d.effects.append(Operate(self.s.ticket, place, operation))
        else:
            self.d.effects.append(self.backend.call(self.s.ticket, call, self.s.site.features))

    def recover(self, failure: Failure, phase: str | None = None) -> None:
        """Tries `phase` (by default this one) again when that can help, and ends the job when it cannot."""
        s = self.s
        if failure.is_final:
            self.reject(self.broken(failure))
            return
        index, tries = (0 if phase else s.index), s.tries + 1
        if tries == _FAILURES_BEFORE_ASKING and s.question is None:
            text = f"Calls to {s.site.label} keep failing: {failure.detail}"
            self.ask(Question("host", text, remedy="segue keeps trying, and goes on once a call works."))
        if failure.kind in ("unreachable", "auth"):
            self.emit(e.Stalled(True, failure.detail))
            self.d.send(HOSTS, m.Unreachable(s.job.id, s.site.name, failure.detail))
            self.rest(phase or s.phase, None, index, tries)
        else:
            self.rest(phase or s.phase, backoff_ms(tries), index, tries)

    def broken(self, failure: Failure) -> Fault:
        phase = self.s.phase
        reason = f"segue could not {_DOING.get(phase, f'go on ({phase})')}: {failure.detail}"
        return Fault("broken", reason, signature=f"broken:{phase}")

    def ask(self, question: Question, frees_slot: bool = False) -> None:
        s = self.s
        frees_slot = frees_slot and s.slot == "seated"
        if s.question is not None and replace(question, evidence=s.question.evidence) == s.question:
            question = s.question  # A screen that blinks makes no new question.
            if not frees_slot:
                return
        self.emit(e.Asked(question))
        if frees_slot:
            self.emit(e.SlotMoved("parked"))
        self.d.send(COORDINATOR, m.Ask(s.job.id, question, frees_slot))

    def withdraw(self, always: bool = False) -> None:
        s = self.s
        if s.question is None and s.slot != "parked" and not always:
            return
        if s.question is not None:
            self.emit(e.Asked(None))
        if s.slot == "parked":
            self.emit(e.SlotMoved("queued"))
        self.d.send(COORDINATOR, m.Withdraw(s.job.id))

    def leave_limit(self) -> None:
        if self.s.limited_wall_ms is not None:
            self.emit(e.Limited(None))
            self.withdraw(always=True)

    def take_settlement(self) -> m.Settle | None:
        settle = self.s.settle
        if settle is not None:
            self.emit(e.Obeyed("settle"))
        return settle

    def note(self, note: Note, cause: e.NoteCause) -> None:
        self.emit(e.Noted(note, cause))

    def warn(self, kind: str, text: str, paths: tuple[str, ...] = ()) -> None:
        self.d.send(COORDINATOR, m.Warn(self.s.job.id, RunWarning(kind, text, paths)))

    def pass_gate(self) -> None:
        s = self.s
        if s.gate:
            self._leave_gate(RoomHistory(True, True, s.soiled, s.room.haunted or bool(s.abandoned)))

    def _leave_gate(self, left: RoomHistory) -> None:
        s = self.s
        left = replace(left, head=s.start if s.advanced else s.room.head)
        self.emit(e.GateMet(None))
        self.d.send(COORDINATOR, m.GatePassed(s.job.id, left))

    def reject(self, fault: Fault, claim_stands: bool = False) -> None:
        self.end(m.Rejected(self.s.job.id, fault), claim_stands)

    def end(self, news: m.Message, claim_stands: bool = False) -> None:
        if self.s.advanced:
            self._leave_gate(self.s.room)
        if self.s.session is not None:
            self.d.send(HOSTS, m.Unwatch(self.s.job.id))
        self.rest("ended")
        self.emit(e.Ended(claim_stands))
        self.d.send(COORDINATOR, news)


def backoff_ms(tries: int) -> int:
    return min(500 << min(tries, 10), _BACKOFF_MS_MAX)


_DOING = {
    "fetch": "fetch the commits to start from",
    "merge": "merge the commits to start from",
    "branch": "make the task's branch",
    "checkout": "make a worktree",
    "create": "create a workspace",
    "locate": "find the workspace",
    "confirm": "bring the workspace to its start commit",
    "furnish": "furnish the workspace",
    "inputs": "write the task's files",
    "enclose": "write the task's files",
    "census": "list the workspace's terminals",
    "launch": "launch the agent",
    "look": "read the agent's terminal",
    "attribute": "collect the work",
    "collect": "collect the work",
    "check": "run a check",
    "push": "push the task's branch",
}
