"""An agent at work, perhaps for too long. It is interrupted first, and closed if it does not stop."""

from ...agents.channel import AwaitsCommand, BackgroundEnded, Idle, Working
from ...protocol import worker_events as e
from ...protocol.values import Fault
from ..context import Worker
from ..verify import pipeline as verify
from . import launch

_GRACE_MS_MIN, _GRACE_MS_MAX = 2_000, 30_000
_POLL_MS = 5_000


def is_over(worker: Worker) -> bool:
    return worker.conversation.worked_ms >= worker.job.task.timeout_ms


def let_it_work(worker: Worker, _: Working | AwaitsCommand) -> None:
    worker.withdraw()
    worker.take_answer()


def interrupt(worker: Worker, _: Working | AwaitsCommand) -> None:
    worker.emit(e.Interrupted(worker.now_ms))
    worker.channel.interrupt(_grace_ms(worker))


def await_the_stop(worker: Worker, event: Working | AwaitsCommand) -> None:
    interrupted_ms = worker.conversation.interrupted_ms
    assert interrupted_ms is not None
    if not is_over(worker):  # An edit of the plan has given it more time.
        let_it_work(worker, event)
    elif (left_ms := interrupted_ms + _grace_ms(worker) - worker.now_ms) > 0:
        worker.channel.wait(min(left_ms, _POLL_MS))
    else:
        close_the_agent(worker)


def end_the_attempt(worker: Worker, _: Idle | BackgroundEnded) -> None:
    verify.conclude(worker, _fault(worker))


def close_the_agent(worker: Worker) -> None:
    """It would go on changing the workspace."""
    launch.dismiss(worker, e.AgentLeaving("replaced", fault=_fault(worker)))


def _grace_ms(worker: Worker) -> int:
    return min(max(worker.job.task.timeout_ms // 4, _GRACE_MS_MIN), _GRACE_MS_MAX)


def _fault(worker: Worker) -> Fault:
    ms = worker.job.task.timeout_ms
    limit = f"{ms / 60_000:g} min" if ms % 60_000 == 0 else f"{ms / 1000:g} s"
    reason = f"The agent ran past its time limit of {limit}."
    return Fault("timeout", reason, signature=f"timeout:{worker.conversation.agent}")
