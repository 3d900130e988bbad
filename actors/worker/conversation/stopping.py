"""Stops a turn at a budget.

It is interrupted as a person would do it, which keeps the conversation. An agent that works on is closed, and
its successor finds the workspace as it was. Neither costs an attempt.

A turn is not interrupted before the model's first reply: Claude Code would put the message back into its
input box, and Gemini CLI would forget it. The request is paid for by then anyway.
"""

from ...agents.channel import AwaitsCommand, BackgroundEnded, Idle, Working
from ...protocol import worker_events as e
from ...protocol.values import Note
from ..context import Worker
from . import launch, notes

_GRACE_MS, _REPLY_MS = 20_000, 60_000
_AGAIN_MS = 5_000
"""A program that is still starting takes no interrupt."""
_GO_ON = "segue paused you at its budget. Go on with the task now."


def stop_the_turn(worker: Worker, _: Working) -> None:
    spending, channel, now_ms = worker.conversation.spending, worker.channel, worker.now_ms
    stopping = spending.stopping
    is_too_soon = channel.can_be_interrupted and channel.has_records and not spending.has_replied
    worker.withdraw()
    if stopping is not None and now_ms - stopping.latest_ms < _AGAIN_MS:
        channel.wait(_AGAIN_MS)
    elif stopping is not None and now_ms - stopping.first_ms >= (_REPLY_MS if is_too_soon else _GRACE_MS):
        if is_too_soon and worker.notes.turn == 1 and worker.conversation.session_id:
            worker.emit(e.SessionDropped("it was stopped before its first reply."))
        launch.dismiss(worker, e.AgentLeaving("replaced"))
    else:
        worker.emit(e.TurnStopping(now_ms))
        if is_too_soon or not channel.can_be_interrupted:
            channel.wait(_AGAIN_MS)
            return
        if not worker.notes.waiting:
            worker.note(Note(_GO_ON, reminder=True), "budget")
        channel.interrupt(_AGAIN_MS)


def let_it_go_on(worker: Worker, _: Working) -> None:
    """The budget has been raised meanwhile. An interrupt may still take effect."""
    stopping = worker.conversation.spending.stopping
    if stopping is not None and worker.now_ms - stopping.latest_ms >= _AGAIN_MS:
        worker.emit(e.TurnStopped())


def stopped(worker: Worker, event: Idle | AwaitsCommand | BackgroundEnded) -> None:
    worker.emit(e.TurnStopped())
    if worker.notes.waiting:
        notes.deliver(worker, event)
