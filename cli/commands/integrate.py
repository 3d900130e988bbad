"""`segue integrate`."""

import time
from typing import Annotated, NoReturn

import msgspec
import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import RunSummary
from ...actors.errors import SegueError
from ...actors.operations.report.offers import current_summary
from ...actors.operations.report.pull_request import PullRequest
from ...actors.operations.run.catching_up import catch_up_command
from ...actors.operations.run.steering import steer
from ...actors.operations.run.waiting import wait_for
from ...actors.protocol.commands import Integrate
from ...actors.store.folder import RunFolder
from ...actors.store.runs import find_run
from ...actors.store.trace_file import TraceReader
from ..exits import FAILED, NEEDS_PERSON, SUCCESS, exit_code
from ..options import Json, NoWait, RunArgument, Yes
from ..output import notice, show, show_json
from ..progress.driving import detached, drive_with_progress
from ..views.status.printing import note_shown, print_status
from .proposing import propose

_LOOK_GAP_S = 0.2
_ROUNDS = 5


def integrate(
    run: RunArgument = None,
    pr: Annotated[
        bool,
        typer.Option("--pr", help="Then push that branch and open a pull request with `gh`. Asks first."),
    ] = False,
    base: Annotated[
        str | None,
        typer.Option(metavar="BRANCH", help="The pull request's target. Default: where the run started."),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The pull request's title. Default: from its commits.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Then answer its failing CI and its reviews, and push again.")
    ] = False,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"The most rounds of that. Default: {_ROUNDS}.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Follow it in the background.")] = False,
    onto: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Bring the work onto this branch or commit, and check it there."),
    ] = None,
    yes: Yes = False,
    no_wait: NoWait = False,
    json: Json = False,
) -> None:
    """Merge a run's verified commits into one new branch, which moves only when the plan's checks pass.

    A stopped run is resumed for this, and a live one is waited for. Tasks that were left out are tried again.
    A deleted branch is made again, and commits that you have added to it are checked and kept.
    """
    if base is not None and not pr:
        raise SegueError("`--base` is the target of a pull request.", "Add `--pr`.")
    if (follow or title is not None) and not pr:
        raise SegueError(f"`{'--follow' if follow else '--title'}` is for a pull request.", "Add `--pr`.")
    if (detach or rounds is not None) and not follow:
        raise SegueError(
            f"`{'--detach' if detach else '--rounds'}` is for `--follow`.", "Add `--pr --follow`."
        )
    folder = find_run(run)
    before = TraceReader(folder.trace).fold()
    overview = before.overview
    if all(row.task.read_only for row in overview.tasks.values()):
        problem = f"Run {folder.path.name} has only read-only tasks, so there is nothing to merge."
        raise SegueError(problem, "`segue report` shows their findings, and `segue runs` lists other runs.")
    command = Integrate() if onto is None else catch_up_command(folder, overview, onto)
    request = PullRequest(folder, before, base) if pr else None
    if follow and overview.is_following and request is not None and request.done.url is not None:
        notice(f"The run follows {request.done.url} already, and goes on under that consent.")
        if onto is not None:
            steer(folder, command)
        _follow(folder, request.done.url, detach, no_wait, json)
    if not overview.plan.integration.checks:
        notice("The plan has no [integrate] checks, so the merged result is unchecked.")
    if overview.ending is None and not overview.tasks_are_settled:
        notice("The run is not finished. It goes on, and each task is merged once it is completed.")
    summary = _driven(folder, steer(folder, command), no_wait, json)
    ended = exit_code(summary.state) != NEEDS_PERSON
    if ended and command.onto and (summary.integration and summary.integration.onto) != command.onto:
        print_status(summary, folder, live=folder.is_live, json=json)
        raise typer.Exit(FAILED)
    if request is None or not json:
        print_status(summary, folder, live=folder.is_live, json=json)
    if request is None:
        raise typer.Exit(exit_code(summary.state))
    url = propose(request, folder, summary, title, (rounds or _ROUNDS) if follow else None, yes)
    if follow and url is not None:
        notice(f"\nFollowing {url}")
        _follow(folder, url, detach, no_wait, json)
    if json:
        _show_json(folder, summary, url)
    elif url is not None:
        show(f"\nPull request: {url}")
    raise typer.Exit(exit_code(summary.state))


def _follow(folder: RunFolder, url: str, detach: bool, no_wait: bool, json: bool) -> NoReturn:
    ledger = TraceReader(folder.trace).fold()
    if not detach:
        summary = _driven(folder, ledger, no_wait, json)
    else:
        ledger = ledger if folder.is_live else detached(folder, no_wait=no_wait, keep=True)
        summary = current_summary(ledger, folder.trace, live=True)
    if json:
        _show_json(folder, summary, url)
    elif detach:
        show(f"Pull request: {url}")
    else:
        print_status(summary, folder, live=folder.is_live, json=False)
    raise typer.Exit(SUCCESS if detach else exit_code(summary.state))


def _show_json(folder: RunFolder, summary: RunSummary, url: str | None) -> None:
    show_json({**msgspec.to_builtins(summary), "pull_request": url})
    note_shown(folder, summary.questions)


def _driven(folder: RunFolder, ledger: Ledger, no_wait: bool, json: bool) -> RunSummary:
    if not folder.is_live and not ledger.overview.paused:
        return drive_with_progress(folder, no_wait=no_wait, json=json)
    if folder.is_live:
        notice("Another process drives this run. Waiting for it; `segue watch` shows progress and questions.")
    reader = TraceReader(folder.trace)
    while True:
        ledger, live, _ = wait_for(reader, None, patient=True)
        if no_wait or not live:
            return current_summary(ledger, folder.trace, live)
        time.sleep(_LOOK_GAP_S)
