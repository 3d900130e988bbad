"""`segue run` and `segue resume`."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from ...actors.errors import SegueError
from ...actors.operations.planning.plan_file import PLAN_SUFFIXES, load_plan
from ...actors.operations.report.offers import current_summary
from ...actors.operations.run import lifecycle, resuming
from ...actors.operations.run.steering import steer
from ...actors.operations.run.unfinished import unfinished_run
from ...actors.plan import advice, select
from ...actors.plan.model import Plan
from ...actors.plan.problems import printable
from ...actors.policy.command_lines import shell_line
from ...actors.protocol.commands import Amend
from ...actors.store.folder import RunFolder
from ...actors.store.runs import find_run
from ...actors.store.trace_file import TraceReader
from ..exits import SUCCESS, exit_code
from ..options import Json, NoWait, RunArgument, Yes
from ..output import notice, show_json
from ..progress.driving import detach_and_report, drive_and_report
from ..views.status.next_steps import resume_line
from ..views.status.plan_edits import point_out_edits, point_out_what_stays
from ..views.status.printing import print_status
from ..views.text import counted


class Backend(StrEnum):
    auto = "auto"
    superset = "superset"
    local = "local"


Detach = Annotated[bool, typer.Option("--detach", help="Go on in the background, and print the run's id.")]


def run(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A TOML, YAML or JSON plan.", readable=False)],
    more: Annotated[list[str] | None, typer.Argument(metavar="ID", hidden=True)] = None,
    backend: Annotated[Backend | None, typer.Option(help="Instead of the plan's `backend`.")] = None,
    no_wait: NoWait = False,
    detach: Detach = False,
    new: Annotated[bool, typer.Option("--new", help="Start afresh, beside an unfinished run.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID...", help="Run only these tasks, and those they need.")
    ] = None,
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Run a plan. Ctrl-C leaves the workers running, and `segue resume` takes them up again."""
    _refuse_a_sentence(str(plan), [] if only else more or [])
    plan, ids = _plan_and_ids(plan, only or [], more or [])
    whole = load_plan(plan)
    chosen = select.only(whole, ids) if ids else whole
    if backend is not None:
        chosen = replace(chosen, backend=backend.value)
    if not new and (earlier := unfinished_run(plan)) and _wants_to_resume(earlier, plan, chosen):
        resume(str(earlier.trace), no_wait, detach, None, json, yes)
    _warn(chosen)
    folder = lifecycle.create_run(chosen, Path.cwd(), plan, notice, backend and whole.backend)
    left = len(whole.tasks) - len(chosen.tasks)
    some = f"{len(chosen.tasks)} of " if left else ""
    notice(f"Run {folder.path.name}: {some}{counted(len(whole.tasks), 'task')}.")
    code = _go(folder, no_wait, detach, json, yes, keep=False)
    if left:
        rest = resume_line(folder.path.name, "--plan", str(plan))
        notice(f"\nTo go on with the other {counted(left, 'task')}, keeping this work:\n    {rest}")
    raise typer.Exit(code)


def resume(
    run: RunArgument = None,
    no_wait: NoWait = False,
    detach: Detach = False,
    plan: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take new tasks, and edits to unfinished ones.", readable=False),
    ] = None,
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Take a run up where it stopped, or lift its pause. A finished run only prints its result."""
    folder = find_run(run)
    ledger = TraceReader(folder.trace).fold()
    if plan is not None:
        amendment = resuming.load_amendment(Path(os.path.expanduser(plan)), ledger)
        _warn(amendment)
        ledger = steer(folder, Amend(amendment))
        notice(f"Run {folder.path.name} has taken the plan: {counted(len(ledger.overview.tasks), 'task')}.")
        point_out_what_stays(resuming.completed_edits(ledger, amendment))
    else:
        point_out_edits(ledger)
    if lifted := resuming.lift_pause(folder, ledger):
        ledger = lifted
        notice("The pause is lifted.")
    if resuming.is_finished(folder, ledger):
        summary = current_summary(ledger, folder.trace, live=False)
        print_status(summary, folder, live=False, json=json)
        raise typer.Exit(exit_code(summary.state))
    if (lifted or plan is not None) and folder.is_live:
        notice("The run goes on in its own process.")
        if json:
            show_json(current_summary(ledger, folder.trace, live=True))
        raise typer.Exit(SUCCESS)
    with folder.locked():
        notice(f"Resuming run {folder.path.name}.")
    raise typer.Exit(_go(folder, no_wait, detach, json, yes, keep=True))


def _go(folder: RunFolder, no_wait: bool, detach: bool, json: bool, yes: bool, keep: bool) -> int:
    if detach:
        detach_and_report(folder, no_wait=no_wait, json=json, yes=yes, keep=keep)
        return SUCCESS
    return exit_code(drive_and_report(folder, no_wait=no_wait, json=json, yes=yes, keep=keep).state)


def _refuse_a_sentence(first: str, more: list[str]) -> None:
    text = " ".join((first, *more))
    if " " in text and not os.path.lexists(os.path.expanduser(first)):
        fix = f"To run it as one task, with no plan file: {shell_line(('segue', 'do', text))}"
        if text.lower().endswith(PLAN_SUFFIXES):
            fix = f"Check the path. {fix}"
        raise SegueError(f"The plan {printable(first)} does not exist.", fix)


def _plan_and_ids(plan: Path, only: list[str], more: list[str]) -> tuple[Path, list[str]]:
    """An option takes one value, so the further ids of `--only a b` arrive as arguments."""
    if more and not only:
        raise SegueError(
            f"`run` takes one plan, and {more[0]} is a second.", "To pick tasks, use `--only ID...`."
        )
    if more and not plan.is_file() and Path(more[-1]).is_file():
        plan, more = Path(more[-1]), [str(plan), *more[:-1]]
    return Path(os.path.expanduser(plan)), [*only, *more]


def _warn(plan: Plan) -> None:
    for warning in advice.warnings(plan):
        notice(f"Warning: {warning}")


def _wants_to_resume(earlier: RunFolder, path: Path, plan: Plan) -> bool:
    name = earlier.path.name
    if earlier.is_live:
        fix = f"Follow it with `segue watch {name}`, or start another beside it with `--new`."
        raise SegueError(f"This plan is running now, as {name}. It needs no `segue resume`.", fix)
    problem = f"This plan has an unfinished run, {name}."
    run = TraceReader(earlier.trace).fold().overview
    if run.plan.tasks != run.with_found_tasks(plan).tasks:
        problem += (
            f" Its tasks differ from these: `{resume_line(name, '--plan', str(path))}` takes the edits."
        )
    refusal = SegueError(problem, f"Go on with `{resume_line(name)}`, or start afresh with `--new`.")
    if not sys.stdin.isatty():
        raise refusal
    notice(problem)
    print("[r]esume it, start a [n]ew run, or [q]uit? ", end="", file=sys.stderr, flush=True)
    choice = sys.stdin.readline().strip().lower()
    if choice not in ("r", "resume", "n", "new"):
        raise SegueError("Nothing was started.", refusal.fix)
    return choice.startswith("r")
