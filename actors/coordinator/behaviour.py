"""The Coordinator's behaviour: it owns the task table, and alone decides what is finished.

Every step has the same shape. The message goes to the part that it concerns, which records what has
happened. Then each part does what has become possible: push, give out slots, integrate. Statuses are worked
out from the result, and last of all the run ends if nothing is left.
"""

from typing import assert_never

from ..protocol import coordinator_events as events
from ..protocol import messages
from . import from_workers, tickets
from .context import Coordinator
from .following import rounds
from .from_workers import WorkerMessage
from .hosts import availability, usage_limits
from .integration import batches, branch
from .jobs import admission
from .publishing import pushing
from .repairs import sharing
from .run import start_and_end, steering
from .spending import budgets
from .tasks import found, locked_out, statuses

_Received = (
    messages.Start
    | messages.Steer
    | messages.HostUp
    | messages.HostDown
    | messages.Outcome
    | messages.Alarm
    | messages.Round
    | messages.DoneFollowing
    | WorkerMessage
)


def handle(coordinator: Coordinator, message: messages.Message) -> None:
    assert isinstance(message, _Received), message
    _dispatch(coordinator, message)
    found.add_tasks(coordinator)
    if isinstance(message, messages.Steer) and message.dormant:
        statuses.refresh(coordinator)
    else:
        _move_on(coordinator)
        while rounds.advance(coordinator):
            _move_on(coordinator)
    budgets.ask(coordinator)
    start_and_end.end_if_done(coordinator)


def _move_on(coordinator: Coordinator) -> None:
    for job in sharing.release(coordinator):
        if job.for_integration:
            batches.merge_again(coordinator)
        else:
            coordinator.queue(job, again=True)
    pushing.advance(coordinator)
    admission.admit(coordinator)
    locked_out.fail_tasks(coordinator)
    statuses.refresh(coordinator)
    if not batches.is_idle(coordinator.state):
        batches.advance(coordinator)
        admission.admit(coordinator)
        statuses.refresh(coordinator)


def _dispatch(coordinator: Coordinator, message: _Received) -> None:
    match message:
        case messages.Start():
            start_and_end.start(coordinator)
        case messages.Steer():
            steering.steer(coordinator, message)
        case messages.HostUp(ready_host):
            availability.host_up(coordinator, ready_host)
        case messages.HostDown():
            availability.host_down(coordinator, message)
        case messages.Outcome(ticket, result):
            _outcome(coordinator, tickets.call_named(ticket), result)
        case messages.Alarm(key):
            _alarm(coordinator, tickets.timer_named(key))
        case messages.Round():
            coordinator.emit(events.RoundTaken(message))
        case messages.DoneFollowing(ending):
            coordinator.emit(events.FollowingEnded(ending))
        case _:
            from_workers.handle(coordinator, message)


def _outcome(coordinator: Coordinator, call: tickets.Call, result: object) -> None:
    match call:
        case tickets.PUSH:
            pushing.pushed(coordinator, result)
        case tickets.MOVE_BRANCH:
            branch.moved(coordinator, result)
        case tickets.INSPECT_BRANCH:
            branch.inspected(coordinator, result)
        case _:
            assert_never(call)


def _alarm(coordinator: Coordinator, timer: tickets.TimerKey) -> None:
    match timer:
        case tickets.PUSH:
            pushing.push(coordinator)
        case tickets.MOVE_BRANCH:
            branch.move(coordinator)
        case tickets.INSPECT_BRANCH:
            branch.inspect_again(coordinator)
        case tickets.LIFT_LIMITS:
            usage_limits.lift_limits(coordinator)
        case tickets.GATHER:
            batches.end_gathering(coordinator)
        case _:
            assert_never(timer)
