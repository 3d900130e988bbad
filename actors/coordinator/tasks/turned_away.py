"""An agent that keeps exiting at once with the same words, in several tasks, is stopped by its service.

More attempts would go the same way. So they wait, with all new launches of it there, on one question.
"""

from ...policy import retry
from ...protocol import coordinator_events as events
from ...protocol import question_keys
from ...protocol.values import Fault, Note, Question
from ..context import Coordinator
from ..jobs.state import JobRow
from ..state import CoordinatorState
from . import retrying
from .state import Failed

_NOTE = Note("The last agent was turned away by its service. That cost no attempt.")


def waits(coordinator: Coordinator, job: JobRow, fault: Fault) -> bool:
    """True if the job now waits for a person, at the cost of no attempt."""
    state = coordinator.state
    if not fault.notice or job.host is None:
        return False
    if retry.next_agent(state.task_of(job), job.agent, job.attempts, job.attempts_max, fault) not in (
        None,
        job.agent,
    ):
        return False
    key, is_repeat = question_keys.exits(job.host, job.agent), _is_alike(job.fault, fault)
    others = [other for other in state.jobs.values() if _stopped_alike(state, other, job, fault)]
    failed = [other for other in others if _has_failed_of_it(state, other)]
    if not (state.questions.is_open(key) or failed or (others and is_repeat)):
        return False
    question = Question(
        "stalled",
        f"The agent {job.agent} exits at once in every task on {state.hosts.ready[job.host].label}.",
        fault.notice,
        "Settle that, and answer this question to launch it again.",
        key=key,
    )
    coordinator.emit(events.JobFaulted(job.id, fault))
    coordinator.queue(job, again=True, note=_NOTE)
    coordinator.ask(question, job)
    for other in failed:
        retrying.retry_task(coordinator, state.tasks[other.task])
        coordinator.ask(question, other)
    return True


def _is_alike(earlier: Fault | None, fault: Fault) -> bool:
    return earlier is not None and question_keys.gist(earlier.notice) == question_keys.gist(fault.notice)


def _stopped_alike(state: CoordinatorState, other: JobRow, job: JobRow, fault: Fault) -> bool:
    if not other.is_author or other.task == job.task or (other.host, other.agent) != (job.host, job.agent):
        return False
    return _is_alike(other.fault, fault) and state.tasks[other.task].commit is None


def _has_failed_of_it(state: CoordinatorState, job: JobRow) -> bool:
    outcome = state.tasks[job.task].outcome
    return isinstance(outcome, Failed) and job.fault is not None and outcome.reason == job.fault.reason
