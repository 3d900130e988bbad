"""What a task is spending its time on, which is finer than its status."""

from typing import Literal

from .facts import JobFacts
from .ledger import Ledger
from .overview import Overview

Doing = Literal["prepare", "agent", "verify", "review", "repair", "slot", "person", "host", "limit"]

INTEGRATION = ""
"""Stands where a task's id would, for the jobs that land work. No task has this id."""


def doing_of(task: str, ledger: Ledger) -> Doing | None:
    """None before its dependencies are completed, and after its end."""
    run = ledger.overview
    if task == INTEGRATION:
        if run.asks_about_branch:
            return "person"
        job = run.integration and run.integration.job
        return _of_job(run.jobs[job], ledger) if job else None
    row = run.tasks[task]
    if row.job is None or row.status in ("pending", "completed", "failed"):
        return None
    return "person" if row.held else _of_job(run.jobs[row.job], ledger)


def _of_job(job: JobFacts, ledger: Ledger) -> Doing:
    run, worker = ledger.overview, ledger.overview.workers.get(job.id)
    if job.host in run.hosts_down or (worker and worker.waits_for_host):
        return "host"
    if job.question is not None:
        return "host" if run.questions[job.question].question.kind == "host" else "person"
    if job.phase == "queued":
        return _in_queue(job, run)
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
    return "verify" if worker.stage == "ended" else worker.stage


def _in_queue(job: JobFacts, run: Overview) -> Doing:
    task = job.spec.task if job.spec else run.tasks[job.task].task
    if run.is_paused_for(job.id):
        return "person"
    agent = job.agent or task.agent
    hosts = [host for host in (task.hosts if job.host is None else (job.host,)) if host not in run.hosts_down]
    if not hosts:
        return "host"
    if all(run.asks_about_agent(host, agent) for host in hosts):
        return "person"
    return "limit" if all((host, agent) in run.usage_limits for host in hosts) else "slot"
