"""Stops a turn at a budget.

It is interrupted as a person would do it, which keeps the conversation. An agent that works on is closed, and
its successor finds the workspace as it was. Neither costs an attempt.
"""

from ...agents.channel import AwaitsCommand, BackgroundEnded, Idle, Working
from ...protocol import worker_events as e
from ...protocol.values import Note
from ..context import Worker
from . import launch, notes

_GRACE_MS = 20_000
_AGAIN_MS = 5_000
"""A program that is still starting takes no interrupt."""
_GO_ON = "segue paused you at its budget. Go on with the task now."


def stop_the_turn(worker: Worker, _: Working) -> None:
    spending, channel = worker.conversation.spending, worker.channel
    worker.withdraw()
    if spending.stopping is None or worker.now_ms - spending.stopping.latest_ms >= _AGAIN_MS:
        if spending.stopping is not None and worker.now_ms - spending.stopping.first_ms >= _GRACE_MS:
            launch.dismiss(worker, e.AgentLeaving("replaced"))
            return
        worker.emit(e.TurnStopping(worker.now_ms))
        if channel.can_be_interrupted:
            if not worker.notes.waiting:
                worker.note(Note(_GO_ON, reminder=True), "budget")
            channel.interrupt(_AGAIN_MS)
            return
    channel.wait(_AGAIN_MS)


def let_it_go_on(worker: Worker, _: Working) -> None:
    """The budget has been raised meanwhile. An interrupt may still take effect."""
    stopping = worker.conversation.spending.stopping
    if stopping is not None and worker.now_ms - stopping.latest_ms >= _AGAIN_MS:
        worker.emit(e.TurnStopped())


def stopped(worker: Worker, event: Idle | AwaitsCommand | BackgroundEnded) -> None:
    worker.emit(e.TurnStopped())
    if worker.channel.can_be_interrupted and worker.channel.has_draft:
        # Before its first reply, a program puts an interrupted message back into its input box.
        worker.emit(e.SessionDropped("It was stopped before it had taken its message."))
        launch.dismiss(worker, e.AgentLeaving("replaced"))
    elif worker.notes.waiting:
        notes.deliver(worker, event)
