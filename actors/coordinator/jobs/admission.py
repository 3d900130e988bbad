"""Gives queued jobs their slots: those that are under way first, then the longest chain.

A job needs a host that is up and has a slot free, an agent that can be launched there, and leave to enter
its workspace if that is shared. Jobs that need the same things wait in one lane (see `queue.py`), so only
the head of each lane is looked at, however long the plan is.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ...protocol import coordinator_events as events
from ...protocol import messages, question_keys
from ...protocol.layout import FIRST_PORT, PORT_RANGES, PORTS_PER_JOB
from ...protocol.values import Placement
from .. import job_specs
from ..context import Coordinator
from ..spending.scopes import is_capped
from ..state import CoordinatorState
from .queue import Lane, Rank
from .state import JobRow, Location


class Choice(NamedTuple):
    rank: Rank
    host: str
    agent: str


def admit(coordinator: Coordinator) -> None:
    state = coordinator.state
    while state.queue.lanes and is_open(state) and (choice := _next_choice(state)):
        _give_slot(coordinator, state.jobs[choice.rank.job], choice.host, choice.agent)


def is_open(state: CoordinatorState) -> bool:
    awaits_push = job_specs.crosses_hosts(state) and state.publishing.unpublished
    if state.run.cancelled or state.run.halted or awaits_push:
        return False
    # A mistake in the set-up of any host should stop the run before anything has started.
    return state.slots.jobs_started > 0 or all(
        host in state.hosts.ready or host in state.hosts.down for host in state.hosts.named
    )


def _next_choice(state: CoordinatorState) -> Choice | None:
    full = state.slots.used >= state.plan.max_parallel
    best: Choice | None = None
    for lane, ranks in state.queue.lanes.items():
        if (full and lane.agent is not None) or (best is not None and best.rank < ranks[0]):
            continue
        rank = _first_within_budget(state, lane, ranks) if state.spending.reached else ranks[0]
        if rank is not None and (best is None or rank < best.rank):
            best = _place(state, lane, rank) or best
    return best


def _first_within_budget(state: CoordinatorState, lane: Lane, ranks: Iterable[Rank]) -> Rank | None:
    """A task's own budget is the one thing that stops a job and not its lane."""
    if lane.agent is not None and None in state.spending.reached:
        return None
    return next((rank for rank in ranks if not is_capped(state, state.jobs[rank.job])), None)


def _place(state: CoordinatorState, lane: Lane, rank: Rank) -> Choice | None:
    """The least busy host that can take the job."""
    job, used_on = state.jobs[rank.job], state.slots.used_on
    if is_paused_for(state, job):
        return None
    best: Choice | None = None
    for host in lane.hosts:
        if not state.hosts.is_up(host) or (best is not None and used_on[best.host] <= used_on[host]):
            continue
        if lane.agent is None:
            return Choice(rank, host, "")
        if _has_free_slot(state, host) and _may_enter(state, job, host, lane.workspace):
            is_limited = (host, lane.agent) in state.hosts.usage_limits
            agent = lane.fallback if lane.fallback and is_limited else lane.agent
            if _may_launch(state, host, agent):
                best = Choice(rank, host, agent)
    return best


def is_paused_for(state: CoordinatorState, job: JobRow) -> bool:
    """A pause keeps every new job back. Failures that repeat keep only new tasks back."""
    if job.has_begun:
        return False
    return state.run.paused or (job.is_author and state.questions.is_open(question_keys.REPEATED_FAILURES))


def _has_free_slot(state: CoordinatorState, host: str) -> bool:
    limits = state.plan.hosts.get(host)
    return limits is None or limits.max_parallel is None or state.slots.used_on[host] < limits.max_parallel


def _may_launch(state: CoordinatorState, host: str, agent: str) -> bool:
    known = agent in state.hosts.ready[host].agents and host not in state.hosts.outdated
    return (
        known
        and (host, agent) not in state.hosts.usage_limits
        and not any(map(state.questions.is_open, question_keys.of_agent(host, agent)))
    )


def _may_enter(state: CoordinatorState, job: JobRow, host: str, workspace: str | None) -> bool:
    """Readers share a workspace if they need it in the same state. An editor has it alone."""
    shared = None if workspace is None else state.shared_workspaces.get((host, workspace))
    if shared is None or not shared.occupants:
        return True
    task, other = state.task_of(job), state.task_of(state.jobs[shared.occupants[0]])
    if not (task.read_only and other.read_only and task.setup_key == other.setup_key):
        return False
    return set(job_specs.sources_of(state, task)) == set(job_specs.sources_of(state, other))


def _give_slot(coordinator: Coordinator, job: JobRow, host: str, agent: str) -> None:
    state = coordinator.state
    is_new = not job.has_begun
    _, port, folder = job.location or _first_location(state, job, host)
    coordinator.emit(events.JobPlaced(job.id, host, agent, port, folder, coordinator.decision.wall_ms))
    coordinator.touch(job)
    ready_host = state.hosts.ready[host]
    if is_new:
        coordinator.emit(events.JobTried(job.id, 1, state.task_of(job).attempts, agent))
        placement = Placement(ready_host, agent, port, folder, state.permissions)
        coordinator.tell(job, messages.Begin(job_specs.spec_of(state, job), placement))
    elif job.restart is not None:
        note, by_person = job.restart
        coordinator.tell(
            job, messages.TryAgain(job_specs.spec_of(state, job), ready_host, agent, note, by_person)
        )
    else:
        coordinator.tell(job, messages.Proceed())


def _first_location(state: CoordinatorState, job: JobRow, host: str) -> Location:
    name = state.task_of(job).workspace
    shared = None if name is None else state.shared_workspaces.get((host, name))
    port = (
        FIRST_PORT + (state.environment.port_offset + state.slots.jobs_started) % PORT_RANGES * PORTS_PER_JOB
    )
    before = state.predecessor_of(state.tasks[job.task]) if job.is_author else None
    if before is not None and before.location is not None:
        if name is None:
            return before.location
        port = before.location.port  # Its agent has been told these ports.
    return Location(host, port, shared.folder if shared is not None and shared.occupants else job.id)
