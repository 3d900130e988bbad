"""One step of a Worker: its state, and the few ways in which its parts act.

A Worker has one call under way at most. Entering a phase makes that phase's call, under a ticket that
any later move voids, so a late result can never be taken for a current one.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ..agents.channel import Channel
from ..backends.backend import Backend
from ..protocol import layout
from ..protocol import messages as m
from ..protocol import worker_events as e
from ..protocol.decision import Decision
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.phase import Call, Phase
from ..protocol.repository import Place, Run
from ..protocol.sessions import Feature
from ..protocol.values import (
    COORDINATOR,
    HOSTS,
    Fault,
    Job,
    Note,
    Question,
    ReadyHost,
    RunEnvironment,
    RunWarning,
    SharedWorkspaceHistory,
)
from .phases import AWAITING_LOCK, ENDED
from .prompt import Terms
from .state.root import WorkerState

WAKE = "wake"
_BACKOFF_MS_MAX = 60_000
_FAILURES_BEFORE_ASKING = 8

Phases = Mapping[str, Phase["Worker"]]


class Worker(ABC):
    def __init__(
        self,
        state: WorkerState,
        decision: Decision,
        environment: RunEnvironment,
        backend: Backend,
        phases: Phases,
    ) -> None:
        self.state = state
        self.progress = state.progress
        self.workspace = state.workspace
        self.conversation = state.conversation
        self.notes = state.conversation.notes
        self.verification = state.verification
        self.proof = state.verification.proof
        self.orders = state.orders
        self.now_ms = decision.now_ms
        self.wall_ms = decision.wall_ms
        self.environment = environment
        self.backend = backend
        self._decision = decision
        self._phases = phases

    @property
    @abstractmethod
    def channel(self) -> Channel[Any]: ...

    @property
    def job(self) -> Job:
        return self.state.job

    @property
    def ready_host(self) -> ReadyHost:
        return self.state.ready_host

    def can(self, feature: Feature) -> bool:
        return feature in self.ready_host.features

    @property
    def place(self) -> Place:
        found = self.workspace.found
        assert found is not None and found.path is not None
        return self.at(found.path)

    def at(self, path: str) -> Place:
        repository = self.ready_host.repository
        return Place(path, repository.host, repository.workspace)

    @property
    def terms(self) -> Terms:
        """Those that hold for every agent that may take the job, since its files outlast each."""
        agents = map(self.ready_host.agents.get, (self.job.task.agent, self.job.task.fallback or ""))
        sandboxed = any(agent.sandboxed for agent in agents if agent)
        terms = Terms(self.state.placement.port, sandboxed)
        if not self.can("workspaces"):
            return terms
        return terms._replace(attachments="uploaded" if self.ready_host.repository.host else "in place")

    @property
    def call_name(self) -> str:
        return f"{self.job.id}/{self.progress.ticket}"

    @property
    def variables(self) -> dict[str, str]:
        job = self.job
        return {
            "SEGUE_TASK": job.task.id,
            "SEGUE_ROLE": job.role,
            "SEGUE_PORT": str(self.state.placement.port),
            "SEGUE_FINDINGS": layout.findings_file(job.id),
            "SEGUE_INPUTS": layout.inputs_folder(job.id),
            **({"SEGUE_ITEMS": job.listing.path} if job.listing else {}),
        }

    def emit(self, event: e.WorkerEvent) -> None:
        self._decision.emit(event)

    def send(self, to: str, message: m.Message) -> None:
        self._decision.send(to, message)

    # Phases.

    def phase_named(self, name: str) -> tuple[Phase[Any], object]:
        """With what its functions take: the Worker, or its channel."""
        if own := self._phases.get(name):
            return own, self
        channel = self.channel
        return channel.PHASES[name], channel

    def move(self, phase: str, index: int = 0, tries: int = 0) -> None:
        self.emit(e.Moved(phase, index, tries))
        entered, context = self.phase_named(phase)
        call = entered.call(context, index)
        assert call is not None, phase
        self._make(call, entered.metered and self.channel.has_records)

    def proceed(self, order: tuple[str, ...], phase: str, index: int = 0, tries: int = 0) -> bool:
        """Enters the first phase, from this one on, that the job needs. False when none is left."""
        for name in order[order.index(phase) :]:
            if (call := self._phases[name].call(self, index)) is not None:
                self.emit(e.Moved(name, index, tries))
                self._make(call)
                return True
            index = tries = 0
        return False

    def rest(self, phase: str, delay_ms: int | None = None, index: int = 0, tries: int = 0) -> None:
        """Enters `phase` after the delay or, without one, when a message gives cause."""
        self.emit(e.Moved(phase, index, tries, resting=True))
        if delay_ms is not None:
            self._decision.alarm(WAKE, delay_ms)

    def _make(self, call: Call, metered: bool = False) -> None:
        ticket, effects = self.progress.ticket, self._decision.effects
        if isinstance(call, tuple):
            place, operation = call
            if isinstance(operation, Run):
                operation = replace(operation, name=self.call_name)
            effects.append(Operate(ticket, place, operation))
        else:
            made = self.backend.call(ticket, call, self.ready_host.features)
            effects.append(replace(made, meter=self.job.id) if metered else made)

    def recover(self, failure: Failure, phase: str | None = None) -> None:
        """Tries `phase` (by default this one) again when that can help, and ends the job when it cannot."""
        progress = self.progress
        if failure.is_final:
            self.reject(self.broken(failure))
            return
        index, tries = (0 if phase else progress.index), progress.tries + 1
        if tries == _FAILURES_BEFORE_ASKING and progress.question is None:
            text = f"Calls to {self.ready_host.label} keep failing: {failure.detail}"
            self.ask(Question("host", text, remedy="segue keeps trying, and goes on once a call works."))
        if failure.kind in ("unreachable", "auth"):
            self.emit(e.Stalled(True, failure.detail))
            self.send(HOSTS, m.Unreachable(self.job.id, self.ready_host.name, failure.detail))
            self.rest(phase or progress.phase, None, index, tries)
        else:
            self.rest(phase or progress.phase, backoff_ms(tries), index, tries)

    def broken(self, failure: Failure) -> Fault:
        name = self.progress.phase
        purpose = self.phase_named(name)[0].purpose or f"go on ({name})"
        return Fault("broken", f"segue could not {purpose}: {failure.detail}", signature=f"broken:{name}")

    # People.

    def ask(self, question: Question, frees_slot: bool = False) -> None:
        asked = self.progress.question
        frees_slot = frees_slot and self.progress.has_slot
        if asked is not None and replace(question, evidence=asked.evidence) == asked:
            question = asked  # A screen that blinks makes no new question.
            if not frees_slot:
                return
        self.emit(e.Asked(question))
        if frees_slot:
            self.emit(e.SlotMoved("parked"))
        self.send(COORDINATOR, m.Ask(self.job.id, question, frees_slot))

    def withdraw(self, always: bool = False) -> None:
        progress = self.progress
        if progress.question is None and progress.slot != "parked" and not always:
            return
        if progress.question is not None:
            self.emit(e.Asked(None))
        if progress.slot == "parked":
            self.emit(e.SlotMoved("queued"))
        self.send(COORDINATOR, m.Withdraw(self.job.id))

    def take_answer(self) -> m.Settle | None:
        answer = self.orders.answer
        if answer is not None:
            self.emit(e.Obeyed("settle"))
        return answer

    def note(self, note: Note, cause: e.NoteCause) -> None:
        self.emit(e.Noted(note, cause))

    def warn(self, kind: str, text: str, paths: tuple[str, ...] = ()) -> None:
        self.send(COORDINATOR, m.Warn(self.job.id, RunWarning(kind, text, paths)))

    # The lock on a shared workspace.

    @property
    def lacks_lock(self) -> bool:
        return self.job.task.workspace is not None and not self.workspace.sharing.holds_lock

    def await_lock(self) -> None:
        self.rest(AWAITING_LOCK)
        self.send(COORDINATOR, m.WorkspaceLockWanted(self.job.id))

    def release_lock(self) -> None:
        sharing = self.workspace.sharing
        if sharing.holds_lock:
            stray = sharing.history.may_have_stray_agent or self.channel.may_have_stray_agent
            self._release_lock(SharedWorkspaceHistory(True, True, sharing.has_unowned_edits, stray))

    def _release_lock(self, left: SharedWorkspaceHistory) -> None:
        sharing = self.workspace.sharing
        left = replace(left, head=self.workspace.start if sharing.advanced else sharing.history.head)
        self.emit(e.WorkspaceLockChanged(None))
        self.send(COORDINATOR, m.WorkspaceLockReleased(self.job.id, left))

    # The end of an attempt.

    def reject(self, fault: Fault, claim_stands: bool = False) -> None:
        self.end(m.Rejected(self.job.id, fault), claim_stands)

    def end(self, news: m.Message, claim_stands: bool = False) -> None:
        if self.workspace.sharing.advanced:
            self._release_lock(self.workspace.sharing.history)
        if self.state.has_agent:
            self.channel.detach()
        self.rest(ENDED)
        self.emit(e.Ended(claim_stands))
        self.send(COORDINATOR, news)


def backoff_ms(tries: int) -> int:
    return min(500 << min(tries, 10), _BACKOFF_MS_MAX)
