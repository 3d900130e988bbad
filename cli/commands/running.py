"""`segue run` and `segue resume`."""

from pathlib import Path

import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import summarize
from ...actors.protocol.coordinator_events import TaskMoved
from ...actors.protocol.step import Step
from ...actors.runtime import lifecycle
from ...actors.runtime.folder import RunFolder
from ...actors.runtime.plan_file import load_plan
from ...actors.runtime.runs import find_run
from ..exits import exit_code
from ..options import Json, NoWait, RunArgument
from ..output import notice, show_json


def run(plan: Path, no_wait: NoWait = False, json: Json = False) -> None:
    """Run a plan."""
    _drive(lifecycle.create_run(load_plan(plan), Path.cwd(), plan, notice), no_wait, json)


def resume(run: RunArgument = None, no_wait: NoWait = False, json: Json = False) -> None:
    """Take a run up where it stopped."""
    _drive(find_run(run), no_wait, json)


def _drive(folder: RunFolder, no_wait: bool, json: bool) -> None:
    def observe(step: Step, _: Ledger) -> None:
        for event in step.events:
            if isinstance(event, TaskMoved):
                notice(f"{event.task}: {event.status} {event.reason or ''}")

    ledger = lifecycle.drive(folder, not no_wait, observe, notify=notice)
    summary = summarize(ledger, str(folder.trace), live=True)
    if json:
        show_json(summary)
    raise typer.Exit(exit_code(summary.state))
