"""`segue replay`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from ...actors.engine.replay import first_divergence
from ...actors.engine.summary import summarize
from ...actors.operations.report.run_report import secrets_of
from ...actors.store.playback import Playback
from ...actors.store.runs import find_trace, is_live
from ...actors.store.trace_file import TraceReader
from ..exits import FAILED
from ..options import Json, RunArgument
from ..output import notice, show, show_json
from ..views.history.divergence import divergence_json, divergence_text
from ..views.history.story import tell
from ..views.phrasing import clock
from ..views.status.table import status_text
from ..views.text import columns_of, counted

Until = Annotated[
    int | None,
    typer.Option("--until", metavar="SEQ", min=0, help="Stop after this step, with the table as it stood."),
]
Check = Annotated[
    bool,
    typer.Option("--check", help="Name the first step that today's code decides differently (exit 1)."),
]


def replay(run: RunArgument = None, until: Until = None, check: Check = False, json: Json = False) -> None:
    """Tell a run as a story, from its trace alone. Nothing is run again."""
    trace = find_trace(run)
    live = is_live(trace)
    playback = Playback(trace)
    ledger = playback.ledger
    secrets = secrets_of(ledger)
    for step in islice(playback.steps(), until):
        for line in () if check or json else tell(step, ledger, secrets):
            show(line)
    cut = until is not None and next(playback.reader.steps(), None) is not None
    summary = summarize(ledger, str(trace), live or cut)
    if playback.reader.torn_bytes and not live:
        notice(f"The trace ends in a torn line, so it is read up to step {ledger.seq}.")
    elif until is not None and until > ledger.seq:
        notice(f"The trace ends at step {ledger.seq}.")
    if check:
        _check(trace, ledger.seq, msgspec.to_builtins(summary) if json else None)
    elif json:
        show_json(summary)
    else:
        show(f"\nAfter step {ledger.seq}, at {clock(ledger.t)}:\n" if cut else "")
        show(status_text(summary, columns_of(), ledger.at))


def _check(trace: Path, steps: int, summary: dict[str, object] | None) -> None:
    reader = TraceReader(trace)
    divergence = first_divergence(reader.header, islice(reader.steps(), steps))
    if summary is not None:
        show_json(summary | {"divergence": divergence and divergence_json(divergence)})
    elif divergence is None:
        show(f"Today's code makes the same decisions: {counted(steps, 'step')} checked.")
    else:
        show(divergence_text(divergence, reader.header))
    if divergence is not None:
        raise typer.Exit(FAILED)
