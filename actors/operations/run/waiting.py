"""Waits for a run that another process drives."""

import time

from ...engine.ledger import Ledger
from ...store.runs import is_live
from ...store.trace_file import TraceReader

_POLL_S = 0.2


def wait_for(reader: TraceReader, timeout_s: float | None, patient: bool) -> tuple[Ledger, bool, bool]:
    """Until its process has gone or it needs a person: for any question, or, if `patient`, to move at all.

    Gives the run, whether it is live, and whether the time ran out first.
    """
    due = None if timeout_s is None else time.monotonic() + timeout_s
    while True:
        live = is_live(reader.path)  # Before the fold, so that a process's last steps are not missed.
        ledger = reader.fold()
        if not live or ledger.waits_for_person or (ledger.overview.questions and not patient):
            return ledger, live, False
        if due is not None and time.monotonic() >= due:
            return ledger, live, ledger.overview.ending is None
        time.sleep(_POLL_S)
