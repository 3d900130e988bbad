"""`segue demo`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from ...actors.engine.summary import RunSummary
from ...actors.errors import SegueError
from ...actors.operations.clean.cleanup import clean_up
from ...actors.operations.doctor.machine_checks import examine_git, examine_tmux
from ...actors.operations.planning.plan_file import load_plan
from ...actors.operations.run import lifecycle
from ..demo.project import PLAN, make_project
from ..exits import exit_code
from ..options import Json
from ..output import notice, show, show_json
from ..progress.driving import drive_with_progress
from ..views.status.table import status_text
from ..views.text import columns_of


def demo(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="With --offline, the story to play.", show_default=False),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Play a recorded run instead. Needs no git, tmux or network.")
    ] = False,
    json: Json = False,
) -> None:
    """Run five tasks with a scripted agent in a temporary repository. Needs no account and no model.

    One worker claims DONE with a failing test, and another skips a test. Both are caught.
    """
    if name is not None and not offline:
        raise SegueError("Only the offline demo has stories by name.", f"Run `segue demo --offline {name}`.")
    missing = [] if offline else [each for each in (examine_git(), examine_tmux()) if each.status != "ok"]
    for finding in missing:
        notice(f"{finding.text} {finding.fix}")
    if missing:
        notice("Until then, here is the same story, played offline.\n")
    if offline or missing:
        from ..demo.offline import play  # The simulator is slow to import.

        play(name, json)
    else:
        _run_live(json)


def _run_live(json: bool) -> None:
    root = make_project()
    try:
        folder = lifecycle.create_run(load_plan(root / PLAN, root), root, root / PLAN, notice)
    except BaseException:
        shutil.rmtree(root, ignore_errors=True)
        raise
    notice(
        f"Five tasks build a tiny shop in {root}.\n"
        "The agent is scripted, not a model. git, tmux, the tests and segue's decisions are real.\n"
        "Watch `coupons`: its worker will claim DONE while its test fails.\n"
        "Watch `shipping`: its worker will skip a test that it broke, so that its check passes.\n"
    )
    try:
        summary = drive_with_progress(folder, no_wait=True, json=json)
    finally:
        if folder.trace.exists():
            clean_up(folder, workspaces=True, unfinished=True)
            notice("The scripted agents are closed.")
    if json:
        show_json(summary)
    else:
        show(f"\n{status_text(summary, columns_of(), None)}")
    (notice if json else show)(_what_next(summary, root))
    raise typer.Exit(exit_code(summary.state))


def _what_next(summary: RunSummary, root: Path) -> str:
    run = summary.run
    rows = [
        (f"segue replay {run}", "the run, told as a story"),
        (f"segue why coupons --run {run}", "how the false claim was caught"),
        (f"segue why shipping --run {run}", "how the skipped test was caught"),
        (f"segue report {run} --html demo.html", "the evidence, on one page"),
        ("segue init", "a first plan, in your repository"),
    ]
    width = max(len(command) for command, _ in rows)
    lines = [f"    {command:{width}}  # {what}" for command, what in rows]
    return "\n".join((f"\nThe plan and the branches are in {root}. Try next:", *lines))
