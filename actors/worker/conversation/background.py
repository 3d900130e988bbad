"""An agent that has stopped while a command runs on, or whose background work has ended unnoticed."""

from ...agents.channel import AwaitsCommand, BackgroundEnded
from ...protocol.values import Note
from ..context import Worker
from . import notes, time_limit

_PATIENCE_MS_MIN, _PATIENCE_MS_MAX = 2 * 60_000, 10 * 60_000
_STILL_RUNS = (
    "A command of yours still runs in the background. If you need its result, say that you are waiting for "
    "it, and give no report yet. If it will not end by itself, go on without it."
)
_ENDED = "Your work in the background has ended. Look at its result, and go on with the task."


def wait(worker: Worker, event: AwaitsCommand) -> None:
    """The wait counts as work. The agent is asked now and then, since it may wait for a server to end."""
    patience_ms = min(max(worker.job.task.timeout_ms // 4, _PATIENCE_MS_MIN), _PATIENCE_MS_MAX)
    if event.still_ms < patience_ms:
        time_limit.let_it_work(worker, event)
        worker.channel.wait(patience_ms - event.still_ms)
    else:
        _tell(worker, _STILL_RUNS)


def tell_of_the_end(worker: Worker, _: BackgroundEnded) -> None:
    _tell(worker, _ENDED)


def _tell(worker: Worker, text: str) -> None:
    worker.note(Note(text, reminder=True), "background")
    notes.deliver(worker)
