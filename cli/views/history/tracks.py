"""A run at every one of its steps, from one pass over its trace: what `why`, `watch` and the page look up.

Nothing is folded twice. Each thing that changes has a track of its values, and a step is found by bisection.
"""

import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Set
from itertools import islice
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from ....actors.backends.choice import backend_for
from ....actors.engine.activity import INTEGRATION, Doing, doing_of
from ....actors.engine.facts import WorkerFacts
from ....actors.engine.summary import (
    QuestionSummary,
    RepairSummary,
    RunState,
    TaskSummary,
    open_questions,
    state_of,
    summarize_repair,
    summarize_task,
)
from ....actors.engine.usage_summary import UsageSummary, usage_so_far
from ....actors.operations.report.run_report import Proof, proof_of, secrets_of
from ....actors.protocol import coordinator_events as c
from ....actors.protocol import worker_events as w
from ....actors.protocol.acp import ReadStatus
from ....actors.protocol.failure import Failure
from ....actors.protocol.messages import Outcome, Rejected, Start
from ....actors.protocol.sessions import Output, ReadScreen, ReadTranscript, Screen, Terminal
from ....actors.protocol.step import Step
from ....actors.protocol.values import COORDINATOR, WORKER_PREFIX, Log
from ....actors.store.playback import Playback
from ..phrasing import last_lines
from ..status.warnings import Raised
from .steps import message_in_brief, tasks_of
from .story import Line, lines_of

Value = TypeVar("Value")

_SCREEN_ROWS_MAX = 80
_GAP_MS_MIN = 2_000
_STIRS_THE_QUEUE = (
    c.HostCameUp,
    c.HostWentDown,
    c.AgentLimited,
    c.RunPaused,
    c.PlanAmended,
    c.QuestionOpened,
    c.QuestionClosed,
    c.BudgetReached,
    c.BudgetLifted,
)


class Track(Generic[Value]):
    def __init__(self) -> None:
        self.seqs: list[int] = []
        self.values: list[Value] = []

    def put(self, seq: int, value: Value) -> bool:
        """False when nothing has changed."""
        if self.values and self.values[-1] == value:
            return False
        self.seqs.append(seq)
        self.values.append(value)
        return True

    def at(self, seq: int) -> Value | None:
        index = bisect_right(self.seqs, seq)
        return self.values[index - 1] if index else None

    def since(self, seq: int) -> int:
        """The step that set the value which holds at `seq`."""
        index = bisect_right(self.seqs, seq)
        return self.seqs[index - 1] if index else 0


class Moment(NamedTuple):
    seq: int
    t: int
    elapsed_ms: int
    """The run's clock, and the time for which it stood still."""
    actor: str
    cause: str | None
    message: str
    lines: tuple[Line, ...] = ()
    output: str = ""
    """Of a command that failed, or the details of a fault."""
    logs: tuple[Log, ...] = ()
    looked: bool = False
    """It read an agent's screen or words."""
    sent_back: bool = False
    """It gave the agent a turn that cost no attempt."""
    skimmed: bool = False
    """It is out of focus, so nothing is known of its message or what came of it."""


class Frame(NamedTuple):
    summary: TaskSummary
    proof: Proof


class Sighting(NamedTuple):
    packed: bytes
    exact: bool
    """It is what the agent said, not its screen."""

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed).decode()


class History:
    """With `focus`, only those tasks are followed, and a step that names none of them is only skimmed."""

    def __init__(self, trace: Path, focus: Set[str] | None = None) -> None:
        self.trace = trace
        self._folder = str(trace.parent)
        self._focus = focus
        self._playback = Playback(trace)
        self.ledger = self._playback.ledger
        self.secrets = secrets_of(self.ledger)
        self._backend = backend_for(self.ledger.header.environment)
        self.moments = [Moment(0, 0, 0, COORDINATOR, None, "nothing yet")]
        """By step number."""
        self.notable: list[int] = []
        """The steps that are told, or that show a new screen."""
        self.gaps: list[tuple[int, int]] = []
        """When segue was stopped or the machine slept, in elapsed time."""
        self.frames: defaultdict[str, Track[Frame]] = defaultdict(Track)
        self.doings: defaultdict[str, Track[Doing | None]] = defaultdict(Track)
        self.sightings: defaultdict[str, Track[Sighting]] = defaultdict(Track)
        self.tasks = Track[tuple[str, ...]]()
        self.questions = Track[tuple[QuestionSummary, ...]]()
        self.repairs: defaultdict[str, Track[RepairSummary]] = defaultdict(Track)
        self.warnings: list[tuple[int, Raised]] = []
        """Each with its step."""
        self.states = Track[RunState]()
        self.usage = Track[UsageSummary]()
        self.rejected_claims = 0
        self._workers: dict[str, WorkerFacts] = {}
        self._stood_still_ms = 0
        self._at = self.ledger.at
        self._note_run()
        self._note_plan()

    @classmethod
    def of(cls, trace: Path, focus: Set[str] | None = None) -> "History":
        history = cls(trace, focus)
        history.advance()
        return history

    @property
    def last(self) -> Moment:
        return self.moments[-1]

    def advance(self, steps_max: int | None = None) -> int:
        """Reads on from where it stopped, and gives the number of steps read."""
        before = len(self.moments)
        for step in islice(self._playback.steps(), steps_max):
            self._note(step)
        return len(self.moments) - before

    def _note(self, step: Step) -> None:
        ledger = self.ledger
        touched = tasks_of(step, ledger)
        if step.actor == COORDINATOR:
            self._note_run()
            warned = (event for event in step.events if isinstance(event, c.Warned))
            self.warnings += ((step.seq, Raised(event.warning, event.task)) for event in warned)
            touched.add(INTEGRATION)
            if any(isinstance(event, c.UsageCounted) for event in step.events):
                self.usage.put(step.seq, usage_so_far(ledger.overview))
            if any(isinstance(each, c.PlanAmended | c.FollowUpAdded | c.ItemsAdded) for each in step.events):
                self._note_plan()
            elif any(isinstance(event, _STIRS_THE_QUEUE) for event in step.events):
                tasks = ledger.overview.tasks
                touched |= {id for id, row in tasks.items() if row.job and row.ended_wall_ms is None}
        if self._focus is not None and self._focus.isdisjoint(touched):
            elapsed_ms = self._elapsed_ms(step)
            self.moments.append(
                Moment(step.seq, step.t, elapsed_ms, step.actor, step.cause, "", skimmed=True)
            )
            return
        for task in touched if self._may_show(step) else ():
            self._note_task(task)
        self.rejected_claims += self._rejects_a_claim(step)
        sighting = self._sighting(step)
        is_new = sighting is not None and self.sightings[touched.pop()].put(step.seq, sighting)
        lines = tuple(lines_of(step, ledger, self.secrets))
        if lines or is_new:
            self.notable.append(step.seq)
        message, looked = message_in_brief(step.message), sighting is not None
        self.moments.append(
            Moment(
                step.seq,
                step.t,
                self._elapsed_ms(step),
                step.actor,
                step.cause,
                message,
                lines,
                *_output(step),
                looked,
                any(isinstance(event, w.SentBack) for event in step.events),
            )
        )

    def _may_show(self, step: Step) -> bool:
        """Most of a Worker's steps are polls, which change nothing that a view reads."""
        if not step.actor.startswith(WORKER_PREFIX):
            return step.actor == COORDINATOR  # A task's summary reads nothing of the other actors.
        facts = self.ledger.overview.workers[step.actor.removeprefix(WORKER_PREFIX)]
        before, self._workers[step.actor] = self._workers.get(step.actor), facts
        return facts != before

    def _elapsed_ms(self, step: Step) -> int:
        lost_ms = (step.at - self._at) - (step.t - self.last.t)
        self._at = step.at
        if lost_ms >= _GAP_MS_MIN or (lost_ms > 0 and isinstance(step.message, Start) and step.seq > 1):
            start_ms = step.t + self._stood_still_ms
            self.gaps.append((start_ms, start_ms + lost_ms))
            self._stood_still_ms += lost_ms
        return step.t + self._stood_still_ms

    def _note_run(self) -> None:
        ledger = self.ledger
        self.questions.put(ledger.seq, tuple(open_questions(ledger)))
        self.states.put(ledger.seq, state_of(ledger, live=True))
        for id in (repairs := ledger.overview.repairs):
            track = self.repairs[id]
            if not track.values or track.values[-1].commit is None:
                track.put(ledger.seq, summarize_repair(ledger, repairs[id], self._folder))

    def _note_plan(self) -> None:
        self.tasks.put(self.ledger.seq, tuple(self.ledger.overview.tasks))
        for task in self.ledger.overview.tasks:
            self._note_task(task)

    def _note_task(self, task: str) -> None:
        if self._focus is not None and task not in self._focus:
            return
        ledger = self.ledger
        self.doings[task].put(ledger.seq, doing_of(task, ledger))
        if (row := ledger.overview.tasks.get(task)) is not None:
            summary = summarize_task(ledger, row, self._folder)
            self.frames[task].put(ledger.seq, Frame(summary, proof_of(ledger, row)))

    def _rejects_a_claim(self, step: Step) -> bool:
        faults = (event.fault for event in step.events if isinstance(event, w.Concluded))
        if not any(fault.kind not in ("setup", "broken") for fault in faults):
            return False
        return self.ledger.overview.workers[step.actor.removeprefix(WORKER_PREFIX)].job.has_agent

    def _sighting(self, step: Step) -> Sighting | None:
        message = step.message
        if not (step.actor.startswith(WORKER_PREFIX) and step.events and isinstance(message, Outcome)):
            return None
        phase, output = message.ticket.partition(".")[0], message.result
        if phase not in ("look", "scroll", "transcript", "status") or not isinstance(output, Output):
            return None
        worker = self.ledger.overview.workers[step.actor.removeprefix(WORKER_PREFIX)]
        agent, workspace = worker.agent, worker.workspace.current
        if workspace is None or not agent.known_terminals:
            return None
        # The step may have dismissed the agent whose screen it read.
        terminal = agent.terminal or Terminal(worker.ready_host.id, workspace.id, agent.known_terminals[-1])
        exact = phase in ("transcript", "status")
        if (seen := self._text_in(output, phase, terminal)) is None:
            return None
        return Sighting(zlib.compress(last_lines(seen, _SCREEN_ROWS_MAX).encode(), 1), exact)

    def _text_in(self, output: Output, phase: str, terminal: Terminal) -> str | None:
        if phase == "status":
            read = self._backend.parse(ReadStatus(terminal), output)
            return (
                None
                if isinstance(read, Failure)
                else f"{read.status.said}\n{read.status.stderr}".strip() or None
            )
        request = ReadTranscript(terminal) if phase == "transcript" else ReadScreen(terminal)
        seen = self._backend.parse(request, output)
        return None if isinstance(seen, Failure) else seen.text if isinstance(seen, Screen) else seen


def _output(step: Step) -> tuple[str, tuple[Log, ...]]:
    if isinstance(step.message, Rejected):
        return step.message.fault.details, step.message.fault.logs
    results = (event.result for event in step.events if isinstance(event, w.Checked))
    failed = next((each for each in results if each.exit or each.timed_out), None)
    return (f"$ {failed.command}\n{failed.output}", failed.logs) if failed else ("", ())
