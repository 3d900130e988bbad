"""`segue transcript`."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from ...actors.store.runs import find_trace
from ...actors.store.trace_file import TraceReader
from ...simulator.player.export import export_transcript
from ...simulator.player.transcript import encode_transcript
from ..options import Json, RunArgument
from ..output import notice, show_json
from ..saving import save

Destination = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here, not to stdout.")
]


def transcript(run: RunArgument = None, output: Destination = None, json: Json = False) -> None:
    """Export a Superset run as a transcript, which `simulate --transcript` plays.

    It has one `superset` call a line, with the plan, the results of git and checks, and a person's commands.
    """
    trace = find_trace(run)
    reader = TraceReader(trace)
    lines = export_transcript(reader.header, reader.steps())
    if output is None and json:
        show_json(msgspec.to_builtins(lines))
    elif output is None:
        sys.stdout.buffer.write(encode_transcript(lines))
        sys.stdout.buffer.flush()
    else:
        save(output, encode_transcript(lines))
        notice(f"Wrote {len(lines)} calls. To play them: segue simulate --transcript {output}")
        if json:
            show_json({"run": reader.header.environment.run, "transcript": str(output), "calls": len(lines)})
