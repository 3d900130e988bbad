"""`segue do`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ...actors.engine.summary import RunSummary
from ...actors.errors import SegueError
from ...actors.git.user_checkout import find_checkout
from ...actors.operations.planning import planning_run
from ...actors.operations.planning.plan_file import PLAN_SUFFIXES
from ...actors.operations.report.changes import Changes, changes_of_run
from ...actors.operations.run import lifecycle, single_task
from ...actors.plan import advice
from ...actors.plan.model import Plan
from ...actors.policy.command_lines import command_line
from ...actors.runtime.known_secrets import run_secrets
from ...actors.store.folder import RunFolder
from ...actors.store.trace_file import TraceReader
from ..exits import exit_code
from ..options import Json, NoWait
from ..output import notice
from ..progress.driving import detach_and_report, drive_with_progress
from ..views.status.next_steps import resume_line
from ..views.status.printing import print_status
from ..views.text import aligned, counted, one_line
from .running import Backend, Detach

_FILES_LISTED_MAX = 20


def do(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="What you want done, in your own words.")],
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="CMD", help="Must pass on the result. Repeatable. Default: the test command."),
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="What it may change, from the repository's root. Repeatable."),
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the first built-in one that is installed.")
    ] = None,
    backend: Annotated[Backend | None, typer.Option(help="Default: local, where it can run.")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="PLAN", help="Take agents and other settings from this plan."),
    ] = None,
    no_wait: NoWait = False,
    detach: Detach = False,
    json: Json = False,
) -> None:
    """Run one verified task, with no plan file. It finds the repository's set-up and test command."""
    objective = _objective(text, has_options=bool(check or files))
    checkout = find_checkout(Path.cwd())
    settings = planning_run.settings_of(source, agent, backend and backend.value, single_task.SHARED_KEYS)
    task = single_task.single_task(objective, check or (), files or (), settings, checkout)
    for warning in advice.warnings(task.plan):
        notice(f"Warning: {warning}")
    folder = lifecycle.create_run(task.plan, Path.cwd(), None, notice)
    single_task.save(task, folder)
    notice("\n".join([f"Run {folder.path.name}:", *aligned(list(_choices(task.plan, is_guessed=not check)))]))
    if detach:
        detach_and_report(folder, no_wait=no_wait, json=json)
        return
    summary = drive_with_progress(folder, no_wait=no_wait, json=json)
    more = [] if json else [*_changed(summary, folder), *_ways_on(summary, folder)]
    print_status(summary, folder, live=False, json=json, more=more)
    raise typer.Exit(exit_code(summary.state))


def _objective(words: list[str], has_options: bool) -> str:
    if len(words) > 1 and has_options:  # They may be the rest of a command, or of a pattern's matches.
        fix = 'Put the text, each command and each pattern in quotes: segue do "TEXT" --files "src/*".'
        raise SegueError(f"`do` takes one text, and {words[1]} is a second.", fix)
    text = " ".join(words)
    if text.lower().endswith(PLAN_SUFFIXES) and os.path.isfile(text):
        raise SegueError(f"{text} is a file, not a task.", f"To run a plan: segue run {shlex.quote(text)}")
    return text


def _choices(plan: Plan, is_guessed: bool) -> Iterator[tuple[str, str]]:
    task = plan.tasks[0]
    yield "  agent", one_line(task.agent)
    yield from (("  set-up", one_line(each.run)) for each in task.setup)
    hint = "   (--check names another)" * is_guessed
    yield from (("  check", one_line(each.run) + hint) for each in task.checks)
    if not task.checks:
        yield "  check", "none was found, so the work will be unchecked. Name one with --check."
    if task.files:
        yield "  files", one_line(", ".join(task.files))
    if plan.permissions is None:
        yield "  permissions", "the agent's own: the everyday ones need a local agent that asks"
    elif plan.permissions.everyday:
        yield "  permissions", "everyday work is approved; `segue inbox` has the rest"


def _changed(summary: RunSummary, folder: RunFolder) -> Iterator[str]:
    ledger = TraceReader(folder.trace).fold()
    secrets = run_secrets(ledger.header.environment, ledger.overview.plan)
    for change in changes_of_run(summary):
        try:
            diff = Changes(ledger, folder.trace).excerpt(change, secrets, 0)
        except SegueError as error:
            yield str(error)
            continue
        rows = [
            (f"  {one_line(file.path)}", "binary" if file.added is None else f"+{file.added} -{file.removed}")
            for file in diff.files[:_FILES_LISTED_MAX]
        ]
        total = (
            f"{counted(len(diff.files), 'file')} changed, {counted(diff.added, 'insertion')}(+), "
            f"{counted(diff.removed, 'deletion')}(-):"
        )
        rest = len(diff.files) - len(rows)
        yield "\n".join([total, *aligned(rows), *[f"  … and {rest} more"] * bool(rest)])


def _ways_on(summary: RunSummary, folder: RunFolder) -> Iterator[str]:
    run, saved = summary.run, str(folder.path / single_task.PLAN_FILE)
    if summary.state == "failed":
        edit = f"If the set-up or the check is wrong, edit {saved}, and then:"
        yield f"{edit}\n    {resume_line(run, '--plan', saved)}"
    elif summary.state == "completed":
        rows = [
            ("To read it:", command_line("diff", run)),
            ("To ask for more:", command_line("send", run, single_task.TASK, "what else")),
            ("Once it is merged:", shlex.join(("segue", "clean", run, "--branches"))),
        ]
        yield "\n".join(aligned(rows))
