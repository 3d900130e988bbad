"""What the Coordinator asks of hosts, and what it does when they come and go."""

from collections.abc import Container

from ...plan.model import HUMAN, THIS_MACHINE, Plan
from ...protocol import coordinator_events as events
from ...protocol import messages, question_keys
from ...protocol.values import HOSTS, HostNeed, Question, ReadyHost
from .. import job_specs
from ..context import Coordinator
from ..jobs.state import JobRow


def discover(coordinator: Coordinator) -> None:
    state = coordinator.state
    plan = state.plan
    needs = needs_of(plan, state.integration and state.integration.host, set(state.tally.completed))
    coordinator.decision.send(HOSTS, messages.Discover(needs, plan.agents, plan.permissions is not None))


def needs_of(
    plan: Plan, integration_host: str | None, completed: Container[str] = ()
) -> tuple[HostNeed, ...]:
    """A completed task cannot be edited, so what it asked for must not keep its host unfit."""
    agents: dict[str, dict[str, None]] = {}
    workspaces: dict[str, dict[str, None]] = {}
    models: set[str] = set()
    for task in plan.tasks:
        for host in task.hosts:
            names = agents.setdefault(host, {})
            if task.workspace is not None:
                workspaces.setdefault(host, {})[task.workspace] = None
            if task.id not in completed:
                names.update(dict.fromkeys(task.agents))
                models.update([host] if task.model else [])
    if integration_host is not None:
        agents.setdefault(integration_host, {})[plan.integration.agent] = None
    reviewers = dict.fromkeys(
        task.review for task in plan.tasks if task.review and task.review != HUMAN and not task.read_only
    )
    metered = {
        name for task in plan.tasks if task.budget and task.id not in completed for name in task.agents
    }
    return tuple(
        HostNeed(
            host,
            (plan.hosts[host].project if host in plan.hosts else None) or plan.project,
            tuple(names),
            tuple(workspaces.get(host, ())),
            host in models,
            tuple(name for name in reviewers if name not in names),
            tuple(name for name in names if host == THIS_MACHINE and (plan.budget or name in metered)),
        )
        for host, names in agents.items()
    )


def host_up(coordinator: Coordinator, ready_host: ReadyHost) -> None:
    state = coordinator.state
    changed = state.hosts.ready.get(ready_host.name, ready_host) != ready_host
    coordinator.emit(events.HostCameUp(ready_host))
    for job in state.jobs.values() if changed else ():
        if job.host == ready_host.name and job.phase != "ended":
            send_revised_job(coordinator, job)
    coordinator.close_question(question_keys.host_down(ready_host.name))
    _touch_jobs_on(coordinator, ready_host.name)


def send_revised_job(coordinator: Coordinator, job: JobRow) -> None:
    state = coordinator.state
    assert job.host is not None
    coordinator.tell(job, messages.Revise(job_specs.spec_of(state, job), state.hosts.ready[job.host]))


def host_down(coordinator: Coordinator, down: messages.HostDown) -> None:
    state = coordinator.state
    coordinator.emit(events.HostWentDown(down))
    _touch_jobs_on(coordinator, down.host)
    if down.unfit and not state.slots.jobs_started:
        if state.run.halted is None:
            coordinator.emit(events.RunHalted(down.reason, down.remedy))
    elif down.remedy and state.run.ending is None:
        key = question_keys.host_down(down.host)
        coordinator.ask(Question("host", down.reason, remedy=down.remedy, request=down.host, key=key))


def _touch_jobs_on(coordinator: Coordinator, host: str) -> None:
    for job in coordinator.state.live_jobs.values():
        if job.host == host:
            coordinator.touch(job)
