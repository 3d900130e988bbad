"""Tries a person's command on a copy of the run, so that one that raises cannot stop the real one.

Behaviours are pure, and the trace gives a fresh copy of every state. So the command can be delivered, with
every message that follows from it, and the result thrown away. No call is made.
"""

import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ...engine.system import Delivery, System
from ...protocol.messages import Start, Steer
from ...protocol.values import COORDINATOR
from ...store import command_queue
from ...store.folder import RunFolder
from ...store.trace_file import TraceReader


def rehearsed(folder: RunFolder, steer: Steer, earlier: Sequence[Steer] = ()) -> Steer:
    """The command, with its `error` if it has one. `earlier` are those that will come before it."""
    error = None if steer.error else _error_of(folder, [*earlier, steer])
    # A run that fails without the command too is no reason to drop it: it may be the way out.
    if error is None or _error_of(folder, [*earlier, replace(steer, error=error)]):
        return steer
    return replace(steer, error=error)


def mark_failing_commands(folder: RunFolder, dormant: bool = False) -> bool:
    """For the holder of the run's lock. Says whether the inbox held one that was not marked yet."""
    earlier: list[Steer] = []
    marked = False
    for found in filter(None, (command_queue.read(folder, id) for id in command_queue.waiting(folder))):
        steer = rehearsed(folder, replace(found, dormant=dormant), earlier)
        if steer.error != found.error:
            command_queue.drop(folder, steer)
            marked = True
        earlier.append(steer)
    return marked


def _error_of(folder: RunFolder, steers: Sequence[Steer]) -> str | None:
    ledger = TraceReader(folder.trace).fold()
    system, wall_ms = System(ledger), time.time_ns() // 1_000_000
    first = [Start()] if not ledger.seq and not steers[0].dormant else []
    last = [Start()] if steers[0].dormant else []
    try:
        for message in (*first, *steers, *last):
            system.step(Delivery(COORDINATOR, message), ledger.t, wall_ms)
        while ledger.sends:
            id, send = next(iter(ledger.sends.items()))
            system.step(Delivery(send.to, send.message, id), ledger.t, wall_ms)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        # Its words are left out: they could quote a secret from the plan.
        return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    return None
