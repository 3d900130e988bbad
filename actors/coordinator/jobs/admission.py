"""Gives queued jobs their slots: those that are under way first, then the longest chain.

Jobs wait in lanes, by what could stop them, so admission looks only at the head of each lane.
"""

from typing import NamedTuple

from ...plan.layout import FIRST_PORT, PORT_RANGES, PORTS_PER_JOB
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ...protocol.values import Seat
from .. import job_specs
from ..context import Coordinator
from ..rows import JobRow, Lane, Rank
from ..state import CoordinatorState

FAILURES_KEY = "failures"


class Choice(NamedTuple):
    rank: Rank
    host: str
    agent: str


def admit(c: Coordinator) -> None:
    s = c.s
    while s.lanes and is_open(s) and (choice := _best(s)):
        _seat(c, s.jobs[choice.rank[3]], choice.host, choice.agent)


def is_open(s: CoordinatorState) -> bool:
    if s.cancelled or s.halted or (job_specs.crosses_hosts(s) and s.unpublished):
        return False
    # A mistake in the set-up of any host should stop the run before anything has started.
    return s.seatings > 0 or all(host in s.sites or host in s.down for host in s.hosts)


def _best(s: CoordinatorState) -> Choice | None:
    full = s.slots_used >= s.plan.max_parallel
    best: Choice | None = None
    for lane, ranks in s.lanes.items():
        if (full and lane[1]) or (best is not None and best.rank < ranks[0]):
            continue
        best = _place(s, lane, ranks[0]) or best
    return best


def _place(s: CoordinatorState, lane: Lane, rank: Rank) -> Choice | None:
    hosts, agent, fallback, workspace, new = lane
    job = s.jobs[rank[3]]
    if (s.paused and job.host is None) or (new and FAILURES_KEY in s.question_keys):
        return None
    best: Choice | None = None
    for host in hosts:
        if host not in s.sites or host in s.down or (best is not None and s.load[best.host] <= s.load[host]):
            continue
        if not agent:
            return Choice(rank, host, agent)
        if _has_room(s, host) and (workspace is None or _may_enter(s, job, host, workspace)):
            name = fallback if fallback and (host, agent) in s.limits else agent
            if _may_launch(s, host, name):
                best = Choice(rank, host, name)
    return best


def _has_room(s: CoordinatorState, host: str) -> bool:
    limits = s.plan.hosts.get(host)
    return limits is None or limits.max_parallel is None or s.load[host] < limits.max_parallel


def _may_launch(s: CoordinatorState, host: str, agent: str) -> bool:
    known = agent in s.sites[host].agents and host not in s.outdated
    return known and (host, agent) not in s.limits and f"login:{host}:{agent}" not in s.question_keys


def _may_enter(s: CoordinatorState, job: JobRow, host: str, workspace: str) -> bool:
    room = s.rooms.get((host, workspace))
    if room is None or not room.occupants:
        return True
    task, other = s.task_of(job), s.task_of(s.jobs[room.occupants[0]])
    alike = (task.setup, task.copy) == (other.setup, other.copy)
    readers = task.read_only and other.read_only
    return readers and alike and set(job_specs.sources_of(s, task)) == set(job_specs.sources_of(s, other))


def _seat(c: Coordinator, job: JobRow, host: str, agent: str) -> None:
    s = c.s
    new, task = job.host is None, s.task_of(job)
    room = s.rooms.get((host, task.workspace)) if task.workspace is not None else None
    port = job.port or FIRST_PORT + (s.setting.port_offset + s.seatings) % PORT_RANGES * PORTS_PER_JOB
    folder = job.folder or (room.folder if room is not None and room.occupants else job.id)
    c.emit(e.JobSeated(job.id, host, agent, port, folder, c.d.wall_ms))
    c.touch(job)
    if new:
        c.emit(e.JobTried(job.id, 1, task.attempts, agent))
        c.tell(
            job, m.Begin(job_specs.spec_of(s, job), Seat(s.sites[host], agent, port, folder, s.permissions))
        )
    elif job.again:
        c.tell(job, m.TryAgain(job_specs.spec_of(s, job), s.sites[host], agent, job.note, job.revived))
    else:
        c.tell(job, m.Proceed())
