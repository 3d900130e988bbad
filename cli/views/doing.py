"""What a task is spending its time on, which is finer than its status."""

from typing import Literal

from ...actors.coordinator.jobs.admission import is_paused_for
from ...actors.coordinator.jobs.state import JobRow
from ...actors.coordinator.state import CoordinatorState
from ...actors.engine.ledger import Ledger
from ...actors.protocol import question_keys
from ...actors.worker.phases import VERIFY
from .story import INTEGRATION

Doing = Literal["prepare", "agent", "verify", "review", "repair", "slot", "person", "host", "limit"]

WORDS: dict[Doing, str] = {
    "prepare": "preparing",
    "agent": "agent at work",
    "verify": "verifying",
    "review": "in review",
    "repair": "repairing",
    "slot": "queued",
    "person": "waiting on a person",
    "host": "waiting on a host",
    "limit": "waiting on a limit",
}
WAITS: tuple[Doing, ...] = ("person", "host", "limit")


def doing_of(task: str, ledger: Ledger) -> Doing | None:
    """None before its dependencies are completed, and after its end."""
    s = ledger.coordinator
    if task == INTEGRATION:
        if s.questions.is_open(question_keys.BRANCH_IN_USE):
            return "person"
        batch = s.integration and s.integration.batch
        return batch and _of_job(s.jobs[batch.job], ledger)
    row = s.tasks[task]
    if row.current_job is None or row.status in ("pending", "completed", "failed"):
        return None
    return "person" if row.held else _of_job(s.jobs[row.current_job], ledger)


def _of_job(job: JobRow, ledger: Ledger) -> Doing:
    s, worker = ledger.coordinator, ledger.workers.get(job.id)
    if job.host in s.hosts.down or (
        worker and worker.progress.host_away is not None and worker.progress.phase != "ended"
    ):
        return "host"
    if job.question is not None:
        return "host" if s.questions.open[job.question].question.kind == "host" else "person"
    if job.phase == "queued":
        return _in_queue(job, s)
    if job.limited:
        return "limit"
    if job.phase == "parked":
        return "slot"
    if job.role == "review" or job.role == "repair":
        return job.role
    if job.role == "merge":
        return "verify"
    if worker is None or not worker.workspace.prepared:
        return "prepare"
    if worker.progress.phase in VERIFY or worker.progress.phase == "ended":
        return "verify"
    return "prepare" if not worker.has_agent else "agent"


def _in_queue(job: JobRow, s: CoordinatorState) -> Doing:
    task = s.task_of(job)
    if is_paused_for(s, job):
        return "person"
    agent = job.agent or task.agent
    hosts = [host for host in (task.hosts if job.host is None else (job.host,)) if host not in s.hosts.down]
    if not hosts:
        return "host"
    if all(s.questions.is_open(question_keys.login(host, agent)) for host in hosts):
        return "person"
    return "limit" if all((host, agent) in s.hosts.usage_limits for host in hosts) else "slot"
