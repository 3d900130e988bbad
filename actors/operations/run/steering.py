"""Gives a run a command, whether or not a process is driving it, and waits until it is on record."""

import time

from msgspec.structs import replace

from ...engine.ledger import Ledger
from ...engine.system import Delivery, System
from ...errors import SegueError
from ...protocol.commands import Command
from ...protocol.messages import Steer
from ...protocol.values import COORDINATOR
from ...store import command_queue
from ...store.folder import RunFolder, RunIsLiveError, disk_error
from ...store.trace_file import TraceReader, TraceWriter
from ...trace.codec import Encoder
from .rehearsal import mark_failing_commands, rehearsed

_PATIENCE_S = 30


def steer(folder: RunFolder, command: Command, id: str | None = None) -> Ledger:
    """Gives the run as the command left it, or raises `SegueError` with why it was refused."""
    reader = TraceReader(folder.trace)
    reader.fold()  # A damaged trace should not be left with a command in its inbox.
    id = id or command_queue.new_id()
    command_queue.drop(
        folder, rehearsed(folder, Steer(id, command)) if folder.is_live else Steer(id, command)
    )
    due = time.monotonic() + _PATIENCE_S
    while id in command_queue.waiting(folder):
        try:
            with folder.locked(patience_s=0):
                _apply_dormant(folder)
        except RunIsLiveError:
            if time.monotonic() > due:
                problem = "The run's process has not taken the command. It may be suspended."
                raise SegueError(problem, "The command is saved, and applies once the run goes on.") from None
            time.sleep(0.03)
    ledger = reader.fold()
    if refusal := ledger.overview.refusal_of(id):
        problem, _, fix = refusal.rpartition("\n")
        raise SegueError(problem, fix) if problem else SegueError(fix)
    return ledger


def await_hold(folder: RunFolder, task: str) -> None:
    """Until a command that was running in the task's workspace has ended, and its changes are undone."""
    reader, due = TraceReader(folder.trace), time.monotonic() + _PATIENCE_S
    while folder.is_live and time.monotonic() < due:
        ledger = reader.fold()
        worker = ledger.overview.workers.get(ledger.overview.tasks[task].job or "")
        if worker is None or worker.is_handed_over:
            return
        time.sleep(0.03)


def _apply_dormant(folder: RunFolder) -> None:
    """Only the Coordinator steps. What it sends and asks for stays owed until the run is resumed."""
    mark_failing_commands(folder, dormant=True)
    reader = TraceReader(folder.trace)
    ledger = reader.fold()
    system, encoder, ids = System(ledger), Encoder(), command_queue.waiting(folder)
    lines: list[bytes] = []
    for id in ids:
        if found := command_queue.read(folder, id):
            delivery = Delivery(COORDINATOR, replace(found, dormant=True))
            step = system.step(delivery, ledger.t, time.time_ns() // 1_000_000)
            assert step is not None
            lines.append(encoder.line(step))
    try:
        writer = TraceWriter(folder.trace, reader.whole_bytes)
        try:
            writer.append(lines)
            writer.sync()
        finally:
            writer.close()
    except OSError as error:
        raise disk_error(error, folder.trace, "run `segue resume`: the command is saved") from None
    for id in ids:
        command_queue.remove(folder, id)
