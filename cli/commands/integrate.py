"""`segue integrate`."""

import time
from typing import Annotated

import msgspec
import typer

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
from ..exits import FAILED, NEEDS_PERSON, exit_code
from ..options import Json, NoWait, RunArgument, Yes
from ..output import consent, harmless, notice, show, show_json
from ..progress.driving import drive_with_progress
from ..views.status.printing import note_shown, print_status
from ..views.status.warnings import kinds_in_brief
from ..views.text import counted

_LOOK_GAP_S = 0.2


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
    folder = find_run(run)
    before = TraceReader(folder.trace).fold()
    overview = before.overview
    if all(row.task.read_only for row in overview.tasks.values()):
        problem = f"Run {folder.path.name} has only read-only tasks, so there is nothing to merge."
        raise SegueError(problem, "`segue report` shows their findings, and `segue runs` lists other runs.")
    command = Integrate() if onto is None else catch_up_command(folder, overview, onto)
    request = PullRequest(folder, before, base) if pr else None
    if not overview.plan.integration.checks:
        notice("The plan has no [integrate] checks, so the merged result is unchecked.")
    if overview.ending is None and not overview.tasks_are_settled:
        notice("The run is not finished. It goes on, and each task is merged once it is completed.")
    summary = _integrated(folder, command, no_wait, json)
    ended = exit_code(summary.state) != NEEDS_PERSON
    if ended and command.onto and (summary.integration and summary.integration.onto) != command.onto:
        print_status(summary, folder, live=folder.is_live, json=json)
        raise typer.Exit(FAILED)
    if request is None or not json:
        print_status(summary, folder, live=folder.is_live, json=json)
    if request is not None:
        url = _propose(request, folder, summary, overview.plan.name, yes)
        if json:
            show_json({**msgspec.to_builtins(summary), "pull_request": url})
            note_shown(folder, summary.questions)
        elif url is not None:
            show(f"\nPull request: {url}")
    raise typer.Exit(exit_code(summary.state))


def _integrated(folder: RunFolder, command: Integrate, no_wait: bool, json: bool) -> RunSummary:
    paused = steer(folder, command).overview.paused
    if not folder.is_live and not paused:
        return drive_with_progress(folder, no_wait=no_wait, json=json)
    if folder.is_live:
        notice("Another process drives this run. Waiting for it; `segue watch` shows progress and questions.")
    reader = TraceReader(folder.trace)
    while True:
        ledger, live, _ = wait_for(reader, None, patient=True)
        if no_wait or not live:
            return current_summary(ledger, folder.trace, live)
        time.sleep(_LOOK_GAP_S)


def _propose(
    request: PullRequest, folder: RunFolder, summary: RunSummary, name: str, yes: bool
) -> str | None:
    from ..views.markdown import markdown_report

    landing = summary.integration
    if exit_code(summary.state) == NEEDS_PERSON or not (landing and landing.branch and landing.commit):
        why = "the run has not ended" if exit_code(summary.state) == NEEDS_PERSON else "nothing was merged"
        notice(f"No pull request is opened, since {why}.")
        return None
    if any(each.branch == landing.branch and each.state == "moved" for each in summary.stale_branches):
        notice(f"{landing.branch} has moved. Only its verified commit, {landing.commit[:12]}, is proposed.")
    if request.done.url is not None and request.done.commit == landing.commit:
        return request.done.url
    if missing := [task.id for task in summary.tasks if not task.commit or task.id in landing.left_out]:
        notice(f"The branch lacks {counted(len(missing), 'task')}: {', '.join(missing)}.")
    if unpushed := request.unpushed_commits():
        notice(f"It also holds {counted(unpushed, 'commit')} of yours that {request.remote} does not have.")
    if summary.warnings:
        notice(f"The run has {kinds_in_brief(summary.warnings)}, which the report gives.")
    opening = (
        f"open a pull request against {request.base or 'its default branch'}, with the report as its body"
    )
    then = f"update {request.done.url}" if request.done.url else opening
    if not consent(f"Push {landing.branch} to {request.remote}, and {then}?", yes):
        notice("Nothing was pushed.")
        return None
    request.push(landing.branch, landing.commit)
    title = f"{name}: {', '.join(landing.landed)}"
    return request.open(landing.branch, harmless(title), harmless(markdown_report(folder.trace)))
