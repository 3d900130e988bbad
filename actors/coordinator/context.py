"""One step of the Coordinator: its state, and the ways in which it acts on jobs and questions."""

from ..protocol import coordinator_events as e
from ..protocol import messages as m
from ..protocol.decision import Decision
from ..protocol.values import HOSTS, WORKER_PREFIX, Job, Note, Question, RunWarning
from .rows import JobRow
from .state import CoordinatorState

_WARNING_PATHS_MAX = 100


class Coordinator:
    __slots__ = ("d", "emit", "s", "touched")

    def __init__(self, s: CoordinatorState, d: Decision) -> None:
        self.s = s
        self.d = d
        self.emit = d.emit
        self.touched: dict[str, None] = {}
        """The tasks whose status is worked out again at the end of the step."""

    def touch(self, job: JobRow) -> None:
        if not job.landing:
            self.touched[job.task] = None

    def tell(self, job: JobRow, message: m.Message) -> None:
        if isinstance(message, m.Order):
            self.emit(e.JobOrdered(job.id))
        self.d.send(WORKER_PREFIX + job.id, message)

    def announce(self, event: str, text: str) -> None:
        self.d.send(HOSTS, m.Announce(event, text, self.s.plan.notify))

    def warn(self, warning: RunWarning, task: str | None = None) -> None:
        """Jobs that run side by side can all notice one thing. It is said once, with all its paths."""
        earlier = self.s.warned.get((warning.kind, warning.text))
        if earlier is None:
            self.emit(e.Warned(warning, task))
            return
        paths = tuple(dict.fromkeys((*earlier.paths, *warning.paths)))[:_WARNING_PATHS_MAX]
        if len(paths) > len(earlier.paths):
            self.emit(e.Warned(RunWarning(warning.kind, warning.text, paths), self.s.warnings[earlier]))

    def start(self, spec: Job, task: str, landing: bool = False) -> None:
        self.emit(e.JobMade(spec.id, task, spec.role, spec, landing))
        self.queue(self.s.jobs[spec.id])

    def queue(
        self, job: JobRow, again: bool = False, note: Note | None = None, revived: bool = False
    ) -> None:
        self.emit(e.JobQueued(job.id, again, note, revived))
        self.touch(job)

    def move(self, job: JobRow, phase: e.JobPhase) -> None:
        if job.phase != phase:
            self.emit(e.JobMoved(job.id, phase))
        self.touch(job)

    def end(self, job: JobRow, phase: e.JobPhase = "ended") -> None:
        self.leave_question(job)
        self.leave_limit(job)
        self.move(job, phase)
        room = self.s.room_of(job)
        if phase == "ended" and room is not None and (room.gate == job.id or job.id in room.waiting):
            self.emit(e.GateMoved(job.id, "left"))
            self.open_gate(job)

    def open_gate(self, neighbour: JobRow) -> None:
        room = self.s.room_of(neighbour)
        if room is not None and room.gate is None and room.waiting:
            job = self.s.jobs[room.waiting[0]]
            self.emit(e.GateMoved(job.id, "holding"))
            self.tell(job, m.GateOpen(room.history))

    def ask(self, question: Question, job: JobRow | None = None) -> None:
        s = self.s
        if job is not None and job.question is not None:
            if s.questions[job.question].question == question:
                return
            self.leave_question(job)
        id = s.question_keys.get(question.key or "")
        if id is None:
            id = f"q{s.questions_asked + 1}"
            while id in s.tasks:  # Commands take either kind of id, and a task's comes first.
                id = f"q{id}"
            self.emit(e.QuestionOpened(id, question, self.d.wall_ms))
            self.announce("question", f"{job.task}: {question.text}" if job else question.text)
        if job is not None:
            self.emit(e.QuestionJoined(id, job.id))
            self.touch(job)

    def leave_question(self, job: JobRow) -> None:
        if (id := job.question) is None:
            return
        self.emit(e.QuestionLeft(id, job.id))
        self.touch(job)
        if not self.s.questions[id].jobs:
            self.emit(e.QuestionClosed(id))

    def leave_limit(self, job: JobRow) -> None:
        if job.limited:
            self.emit(e.JobLimited(job.id, False))
            self.touch(job)

    def close_question(self, key: str) -> None:
        if id := self.s.question_keys.get(key):
            self.emit(e.QuestionClosed(id))
