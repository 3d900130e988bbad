"""Tells a simulated run: its story, then its table."""

import shutil
from io import BytesIO

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import RunSummary
from ...actors.trace.codec import Decoder, decode_header
from ..output import show
from .history.story import tell
from .status.table import status_text


def show_run(trace: bytes, summary: RunSummary) -> None:
    lines = BytesIO(trace)
    ledger = Ledger(decode_header(lines.readline(), "the trace"))
    for step in Decoder("the trace").steps(lines):
        ledger.fold(step)
        for line in tell(step, ledger):
            show(line)
    print(f"\n{status_text(summary, shutil.get_terminal_size().columns, ledger.at)}", flush=True)
