"""`segue read-screen`."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...actors.agents.programs import PROGRAMS
from ...actors.agents.terminal.screen import reader
from ...actors.errors import SegueError
from ...actors.protocol.reports import Report
from ..options import Json
from ..output import notice, show, show_json
from ..views.text import aligned, one_line

_FIELDS = {"done": ("summary", "files", "checks", "handoff"), "blocked": ("reason", "needs")}


def read_screen(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A captured screen, or - for stdin.")],
    task: Annotated[str, typer.Option(metavar="ID", help="The task whose report counts.")],
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"The program, if known: {', '.join(PROGRAMS)}.")
    ] = None,
    json: Json = False,
) -> None:
    """Say what segue makes of a captured screen: the agent's state, its report, and what it asks for."""
    if agent is not None and agent not in PROGRAMS:
        notice(f"{agent} is not one of {', '.join(PROGRAMS)}, so the screen alone decides.")
    reading = reader.read_screen(_text_of(file), task, agent if agent in PROGRAMS else None)
    dialog, fields = reading.dialog, _fields(reading.report, task)
    command = dialog.subject if dialog and reading.state == "permission" else None
    found = {
        "state": reading.state,
        "report": reading.report.kind,
        "fields": fields,
        "command": command,
        "whole": dialog.whole if dialog and command else None,
        "program": reading.program,
        "dialog": dialog and dialog.title,
        "notice": reading.notice or None,
        "draft": reading.draft or None,
    }
    if json:
        show_json(found)
        return
    named = {
        f"  {key}": value if isinstance(value, str) else ", ".join(value) for key, value in fields.items()
    }
    rest = {key: value for key, value in found.items() if isinstance(value, str)}
    if command and not found["whole"]:
        rest["command"] = f"{command} (the screen may not show all of it)"
    rows = {"state": reading.state, "report": reading.report.kind, **named, **rest}
    show("\n".join(aligned([(f"{key}:", one_line(value)) for key, value in rows.items() if value])))


def _fields(report: Report, task: str) -> dict[str, str | tuple[str, ...]]:
    if report.kind not in _FIELDS:
        return {}
    turn = {"turn": report.turn} if report.turn else {}
    return {"task": task, **turn, **{key: getattr(report, key) for key in _FIELDS[report.kind]}}


def _text_of(file: str) -> str:
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        fix = "Name a file that holds a screen, or give - and pipe it in."
        raise SegueError(f"segue cannot read {file}: {error.strerror}.", fix) from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")
