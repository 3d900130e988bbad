"""One step of the Coordinator: its state, and the ways in which it acts on jobs and questions."""

from ..protocol import coordinator_events as events
from ..protocol import messages
from ..protocol.decision import Decision
from ..protocol.values import HOSTS, WORKER_PREFIX, Job, Note, Question, RunWarning
from . import notices
from .jobs.state import JobRow
from .state import CoordinatorState

_WARNING_PATHS_MAX = 100


class Coordinator:
    __slots__ = ("decision", "emit", "stale_statuses", "state")

    def __init__(self, state: CoordinatorState, decision: Decision) -> None:
        self.state = state
        self.decision = decision
        self.emit = decision.emit
        self.stale_statuses: dict[str, None] = {}
        """The tasks whose status is worked out again at the end of the step, in order."""

    def touch(self, job: JobRow) -> None:
        """Marks the status of the job's task as stale."""
        if not job.for_integration:
            self.stale_statuses[job.task] = None

    def tell(self, job: JobRow, message: messages.Message) -> None:
        if isinstance(message, messages.Order):
            self.emit(events.JobOrdered(job.id))
        self.decision.send(WORKER_PREFIX + job.id, message)

    def announce(self, event: str, text: str) -> None:
        self.decision.send(HOSTS, messages.Announce(event, text, self.state.plan.notify))

    def warn(self, warning: RunWarning, task: str | None = None) -> None:
        """Jobs that run side by side can all notice one thing. It is said once, with all its paths."""
        earlier = self.state.run.warned.get((warning.kind, warning.text))
        if earlier is None:
            self.add_warning(warning, task)
            return
        paths = tuple(dict.fromkeys((*earlier.warning.paths, *warning.paths)))[:_WARNING_PATHS_MAX]
        if len(paths) > len(earlier.warning.paths):
            self.emit(events.Warned(RunWarning(warning.kind, warning.text, paths), earlier.task))

    def add_warning(self, warning: RunWarning, task: str | None) -> None:
        self.emit(events.Warned(warning, task))
        if self.state.plan.notify is not None:
            self.decision.send(HOSTS, notices.of_warning(self.state, warning, task))

    def close_agent(self, job: JobRow) -> None:
        """Of a job that has ended for good."""
        if job.has_agent and job.has_begun:
            self.tell(job, messages.Stop())

    def start_job(self, spec: Job, task: str, for_integration: bool = False) -> None:
        self.emit(events.JobMade(spec.id, task, spec.role, spec, for_integration))
        self.queue(self.state.jobs[spec.id])

    def queue(
        self, job: JobRow, again: bool = False, note: Note | None = None, by_person: bool = False
    ) -> None:
        self.emit(events.JobQueued(job.id, again, note, by_person))
        self.touch(job)

    def move_job(self, job: JobRow, phase: events.JobPhase) -> None:
        if job.phase != phase:
            self.emit(events.JobMoved(job.id, phase))
        self.touch(job)

    def end_job(self, job: JobRow, phase: events.JobPhase = "ended") -> None:
        self.leave_question(job)
        self.leave_limit(job)
        self.move_job(job, phase)
        shared = self.state.shared_workspace_of(job)
        if (
            phase == "ended"
            and shared is not None
            and (shared.lock_holder == job.id or job.id in shared.lock_queue)
        ):
            self.emit(events.WorkspaceLockMoved(job.id, "left"))
            self.grant_workspace_lock(job)

    def grant_workspace_lock(self, neighbour: JobRow) -> None:
        """Of the workspace that `neighbour` is in, to the job that has waited longest, if it is free."""
        shared = self.state.shared_workspace_of(neighbour)
        if shared is not None and shared.lock_holder is None and shared.lock_queue:
            job = self.state.jobs[shared.lock_queue[0]]
            self.emit(events.WorkspaceLockMoved(job.id, "holding"))
            self.tell(job, messages.WorkspaceLockGranted(shared.history))

    def ask(self, question: Question, job: JobRow | None = None) -> None:
        """A job waits on one question at most, and joins an open one that has the same key."""
        state = self.state
        if job is not None and job.question is not None:
            if state.questions.open[job.question].question == question:
                return
            self.leave_question(job)
        id = state.questions.id_by_key.get(question.key or "")
        if id is None:
            id = f"q{state.questions.asked + 1}"
            while id in state.tasks:  # Commands take either kind of id, and a task's comes first.
                id = f"q{id}"
            self.emit(events.QuestionOpened(id, question, self.decision.wall_ms))
            self.decision.send(HOSTS, notices.of_question(state, id, question, job and job.task))
        if job is not None:
            self.emit(events.QuestionJoined(id, job.id))
            self.touch(job)

    def leave_question(self, job: JobRow) -> None:
        if (id := job.question) is None:
            return
        self.emit(events.QuestionLeft(id, job.id))
        self.touch(job)
        if not self.state.questions.open[id].jobs:
            self.emit(events.QuestionClosed(id))

    def leave_limit(self, job: JobRow) -> None:
        if job.limited:
            self.emit(events.JobLimited(job.id, False))
            self.touch(job)

    def close_question(self, key: str) -> None:
        if id := self.state.questions.id_by_key.get(key):
            self.emit(events.QuestionClosed(id))
