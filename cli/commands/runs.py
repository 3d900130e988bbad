"""`segue runs`."""

import time
from typing import Annotated

import typer

from ...actors.operations.run.listing import RunEntry, list_runs
from ..options import Json
from ..output import show, show_json
from ..views.text import aligned, counted, one_line


def runs(
    everywhere: Annotated[bool, typer.Option("--all", "-a", help="Those of every repository.")] = False,
    json: Json = False,
) -> None:
    """List this repository's runs, newest first."""
    entries = list_runs(everywhere)
    if json:
        show_json(entries)
    elif not entries:
        others = "" if everywhere else " here. `segue runs --all` lists those of every repository"
        show(f"There is no run{others}. `segue do TEXT` or `segue run PLAN` starts one.")
    else:
        rows = [("RUN", "STATE", "STARTED", "TASKS", "HOLDS", "REPOSITORY"), *map(_row, entries)]
        show("\n".join(aligned(rows if everywhere else [row[:-1] for row in rows])))
        for entry in entries:
            if entry.problem:
                show(one_line(f"{entry.run}: {entry.problem}"))


def _holds(entry: RunEntry) -> str:
    if (held := entry.holds) is None:
        return ""
    parts = [
        *([counted(held.agents, "agent")] if held.agents else []),
        *([counted(held.workspaces, "workspace")] if held.workspaces else []),
        *([f"{held.branches} branch{'es' * (held.branches > 1)}"] if held.branches else []),
    ]
    return ", ".join(parts) or "-"


def _row(entry: RunEntry) -> tuple[str, ...]:
    started = entry.started_ms and time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.started_ms / 1000))
    tasks = [
        *([f"{entry.completed}/{entry.tasks} completed"] if entry.tasks else []),
        *([f"{entry.failed} failed"] if entry.failed else []),
        *([counted(entry.questions, "question")] if entry.questions else []),
        *([counted(entry.warnings, "warning")] if entry.warnings else []),
    ]
    return tuple(
        map(
            one_line,
            (entry.run, entry.state, started or "", ", ".join(tasks), _holds(entry), entry.repository or ""),
        )
    )
