"""Hands a run to a process that outlives this one and its terminal."""

import os
import subprocess
import time
from collections.abc import Sequence

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...store.folder import RunFolder, disk_error
from ...store.trace_file import TraceReader
from .lifecycle import HaltedError

_PATIENCE_S = 120
_POLL_S = 0.05


def detach(folder: RunFolder, argv: Sequence[str]) -> tuple[Ledger, int]:
    """Starts `argv`, which drives the run. Gives the run and the process's id once set-up cannot halt it."""
    reader = TraceReader(folder.trace)
    first_seq = reader.fold().seq
    try:
        with open(os.open(folder.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
            earlier_bytes = log.tell()
            child = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
    except OSError as error:
        raise disk_error(error, folder.log) from None
    due = time.monotonic() + _PATIENCE_S
    while child.poll() is None:
        ledger = reader.fold()
        if (ledger.seq > first_seq and ledger.overview.is_past_set_up) or time.monotonic() > due:
            return ledger, child.pid
        time.sleep(_POLL_S)
    ledger = reader.fold()
    if ledger.seq > first_seq and (halted := ledger.overview.halted) is not None:
        raise HaltedError(halted.problem, halted.fix)
    if ledger.seq > first_seq and (ledger.is_over or ledger.waits_for_person):
        return ledger, child.pid
    said = folder.log.read_bytes()[earlier_bytes:].decode(errors="replace").rpartition("Error: ")[2]
    raise SegueError(said.strip() or "The run's process stopped at once.", f"Its log is {folder.log}.")
