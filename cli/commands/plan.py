"""`segue plan`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from ...actors.engine.summary import RunSummary
from ...actors.errors import SegueError
from ...actors.git.user_checkout import find_checkout
from ...actors.operations.clean.cleanup import clean_up
from ...actors.operations.planning import planning_run
from ...actors.operations.planning.goal_file import goal_from
from ...actors.operations.planning.new_files import require_toml
from ...actors.operations.planning.plan_file import load_plan
from ...actors.operations.run import lifecycle
from ...actors.plan.advice import warnings
from ...actors.plan.graph import waves
from ...actors.plan.model import Plan
from ...actors.policy.secrets import mask
from ...actors.runtime.known_secrets import known_secrets
from ...actors.store.folder import RunFolder
from ..exits import INTERRUPTED, NEEDS_PERSON, exit_code
from ..options import Json, NoWait
from ..output import notice, show, show_json
from ..progress.driving import drive_with_progress
from ..views.status.printing import print_status
from ..views.text import counted, quoted_lines
from .running import Backend

_AGAIN = "To get the plan saved, run this same command again: it takes up the same planner."


def plan(
    goal: Annotated[
        str,
        typer.Argument(
            metavar="GOAL", help="What you want done, in your own words, or a file that lists it."
        ),
    ],
    agent: Annotated[
        str | None,
        typer.Option(help="Who plans, and the plan's default agent. One of your own needs --from."),
    ] = None,
    backend: Annotated[
        Backend | None, typer.Option(help="Where the planner, and then the plan, runs.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="PLAN",
            help="Take agents, permissions, defaults and the backend from this plan. It needs no tasks.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: plan.toml, or the next free name."),
    ] = None,
    no_wait: NoWait = False,
    json: Json = False,
) -> None:
    """Have a read-only agent study the repository and write a plan. It is checked and saved, never run."""
    if output is not None:
        require_toml(output)
        if os.path.lexists(output):
            raise SegueError(f"{output} exists already.", "Name another file with `-o`.")
    checkout = find_checkout(Path.cwd())
    settings = planning_run.settings_of(source, agent, backend and backend.value)
    planner = planning_run.planning_plan(goal_from(goal), settings, checkout)
    folder = planning_run.earlier_run(planner, checkout) or lifecycle.create_run(
        planner, Path.cwd(), None, notice
    )
    notice(f"Run {folder.path.name}: {planner.tasks[0].agent} studies the repository.")
    summary = _planned(folder, no_wait, json)
    findings = Path(summary.tasks[0].findings or "").read_text("utf-8-sig", "replace")
    text = planning_run.with_settings(
        findings, planning_run.with_everyday(settings, planner, summary.backend)
    )
    try:
        path = planning_run.save(text, output or Path("plan.toml"), folder)
    except SegueError as error:
        raise SegueError(error.problem, f"{error.fix} {_AGAIN}") from None
    for item in clean_up(folder):
        if item.outcome == "refused":
            notice(f"The planner's terminal is still open: {item.note}")
    shown = mask(text, known_secrets(planner, checkout.root))
    if not json:
        show(shown)
    _remarks(summary)
    written = _loaded(path, checkout.root)
    if json:
        extra = {
            "file": str(path.absolute()),
            "plan": shown,
            "waves": waves(written),
            "warnings": warnings(written),
        }
        show_json(msgspec.to_builtins(summary) | extra)
    _advise(written, path, summary.run)


def _planned(folder: RunFolder, no_wait: bool, json: bool) -> RunSummary:
    try:
        summary = drive_with_progress(folder, no_wait=no_wait, json=json)
    except typer.Exit as leaving:
        if leaving.exit_code == INTERRUPTED:
            notice(_AGAIN)
        raise
    if summary.state != "completed":
        print_status(summary, folder, live=False, json=json)
        notice(_AGAIN if exit_code(summary.state) == NEEDS_PERSON else "No plan was saved.")
        raise typer.Exit(exit_code(summary.state))
    return summary


def _loaded(path: Path, root: Path) -> Plan:
    """Only now do its globs and attachments meet the real files."""
    try:
        return load_plan(path, root)
    except SegueError as error:
        raise SegueError(
            f"The plan is saved as {path}, but needs mending:\n{error.problem}", error.fix
        ) from None


def _remarks(summary: RunSummary) -> None:
    if (claimed := summary.tasks[0].claimed) is None:
        return
    said = {"Summary": claimed.summary, "Tried": claimed.checks, "Before you run it": claimed.handoff}
    lines = [
        f"{title}: {text}" for title, text in said.items() if text.lower().strip(". ") not in ("", "none")
    ]
    notice("\n".join(("The planner says:", *quoted_lines("\n".join(lines)))))


def _advise(written: Plan, path: Path, run: str) -> None:
    for warning in warnings(written):
        notice(f"Warning: {warning}")
    word = shlex.quote(str(path))
    notice(
        f"Saved {counted(len(written.tasks), 'task')} in {counted(len(waves(written)), 'wave')} as {path}. "
        "Nothing has been run. Read its commands, then:\n"
        f"    segue doctor {word}\n    segue run {word}\n"
        f"The planner's workspace goes with: segue clean {run} --workspaces"
    )
