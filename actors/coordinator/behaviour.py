"""The Coordinator's behaviour: it owns the task table, and alone decides what is finished."""

from ..protocol import coordinator_events as e
from ..protocol import messages as m
from .context import Coordinator
from .hosts import availability
from .integration import batches, branch
from .jobs import admission
from .publishing import pushing
from .rows import JobRow
from .run import steering
from .state import CoordinatorState
from .tasks import lifecycle, statuses

News = (
    m.Conflicted
    | m.Verified
    | m.Deferred
    | m.Rejected
    | m.Ask
    | m.Withdraw
    | m.LimitHit
    | m.GateWanted
    | m.GatePassed
)
_OUTCOMES = {
    pushing.TICKET: pushing.pushed,
    branch.MOVE: branch.moved,
    branch.INSPECT: branch.inspected,
}
_ALARMS = {
    availability.LIMITS: availability.lift_limits,
    pushing.TICKET: pushing.push,
    branch.MOVE: branch.move,
    branch.INSPECT: branch.inspect_again,
}


def handle(c: Coordinator, message: m.Message) -> None:
    _dispatch(c, message)
    if isinstance(message, m.Steer) and message.dormant:
        statuses.refresh(c)
    else:
        _move_on(c)
    _end_if_done(c)


def _move_on(c: Coordinator) -> None:
    pushing.advance(c)
    admission.admit(c)
    _fail_the_locked_out(c)
    statuses.refresh(c)
    if not batches.is_idle(c.s):
        batches.advance(c)
        admission.admit(c)
        statuses.refresh(c)


def _dispatch(c: Coordinator, message: m.Message) -> None:
    match message:
        case m.Start():
            _start(c)
        case m.Steer():
            steering.steer(c, message)
        case m.HostUp(site):
            availability.host_up(c, site)
        case m.HostDown():
            availability.host_down(c, message)
        case m.Outcome(ticket, result):
            _OUTCOMES[ticket](c, result)
        case m.Alarm(key):
            _ALARMS[key](c)
        case m.Warn(id, warning):
            job = c.s.jobs[id]
            c.warn(warning, None if job.landing else job.task)
        case m.Stopped(id):
            if (job := c.s.jobs[id]).phase == "stopping":
                c.end(job)
        case _:
            assert isinstance(message, News), message
            job = c.s.jobs[message.job]
            if job.phase in ("stopping", "ended") and not isinstance(message, m.GatePassed):
                c.emit(e.Ignored(f"Job {job.id} has been stopped."))
            else:
                _hear(c, job, message)


def _start(c: Coordinator) -> None:
    s = c.s
    if s.started:
        if s.halted is not None:
            c.emit(e.RunReopened())
            availability.discover(c)
        availability.lift_limits(c)
        branch.inspect_again(c)
        return
    c.emit(e.RunStarted())
    if s.plan.integrate:
        batches.begin(c)
    availability.discover(c)
    for row in s.tasks.values():
        if not row.unmet:
            lifecycle.make_ready(c, row)


def _hear(c: Coordinator, job: JobRow, news: News) -> None:
    s = c.s
    match news:
        case m.Verified(orders=orders) if orders != job.orders or (
            not job.landing and s.tasks[job.task].held
        ):
            _hear(c, job, m.Deferred(job.id))
        case m.Deferred():
            c.end(job)
            c.queue(job, again=True)
        case m.Verified(_, evidence, claim):
            c.end(job)
            if job.landing:
                batches.verified(c, job, evidence)
            else:
                lifecycle.verified(c, job, evidence, claim)
        case m.Rejected(_, fault):
            c.end(job)
            if not lifecycle.try_again(c, job, fault):
                (batches.rejected if job.landing else lifecycle.rejected)(c, job, fault)
        case m.Conflicted(_, merged):
            c.end(job)
            if job.landing:
                batches.conflicted(c, merged)
            else:
                lifecycle.conflicted(c, job, merged)
        case m.Ask(_, question, frees_slot):
            if question.key in s.excused and s.excused[question.key or ""] == question.request:
                c.tell(job, m.Settle(question, approved=True))
            else:
                c.ask(question, job)
            if frees_slot:
                c.move(job, "parked")
        case m.Withdraw():
            c.leave_question(job)
            availability.limit_left(c, job)
            if job.phase == "parked":
                c.queue(job)
        case m.LimitHit():
            availability.limit_hit(c, job, news)
        case m.GateWanted():
            c.emit(e.GateMoved(job.id, "waiting"))
            c.open_gate(job)
        case m.GatePassed(_, history):
            c.emit(e.GateMoved(job.id, "passed", history))
            c.open_gate(job)


def _fail_the_locked_out(c: Coordinator) -> None:
    """A workspace that holds a failed editor's work is no place to start from."""
    s = c.s
    if not s.rooms:
        return
    for (hosts, _, _, workspace, _), ranks in list(s.lanes.items()):
        blockers = [_failed_occupant(s, host, workspace) for host in hosts]
        if all(blockers):
            reason = (
                f"The workspace {workspace} holds the unverified work of {blockers[0]}, which has failed."
            )
            for rank in list(ranks):
                lifecycle.cancel(c, s.tasks[s.jobs[rank[3]].task], reason)


def _failed_occupant(s: CoordinatorState, host: str, workspace: str | None) -> str | None:
    room = s.rooms.get((host, workspace or ""))
    row = s.tasks[s.jobs[room.occupants[0]].task] if room and room.occupants else None
    return row.task.id if row is not None and row.failure is not None else None


def _end_if_done(c: Coordinator) -> None:
    s = c.s
    if s.ending is not None or not s.started or not s.tasks_are_settled:
        return
    # An agent on a host that is away cannot be closed, and must not keep the run from ending.
    if any(job.phase != "stopping" or job.host not in s.down for job in s.live.values()):
        return
    if not (batches.is_idle(s) or (s.cancelled and s.landing is not None and s.landing.batch is None)):
        return
    for id in list(s.questions):
        c.emit(e.QuestionClosed(id))
    done, left_out = s.statuses["completed"], len(s.landing.left_out) if s.landing else 0
    ending = (
        "cancelled" if s.cancelled else "completed" if done == len(s.tasks) and not left_out else "failed"
    )
    c.emit(e.RunEnded(ending))
    rest = f", {left_out} left out of the integration" if left_out else ""
    c.announce("ended", f"Run {s.setting.run} {ending}: {done} of {len(s.tasks)} tasks completed{rest}.")
