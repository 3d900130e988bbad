"""`segue clean`."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from ...actors.errors import SegueError
from ...actors.operations.clean.cleanup import carry_out, surveyed
from ...actors.operations.clean.finished_runs import Selection, finished_runs
from ...actors.operations.clean.inventory import HERE, Inventory, Item
from ...actors.plan.values import span_ms
from ...actors.store.runs import find_run
from ..exits import BAD_INPUT
from ..options import Json, RunArgument, Yes
from ..output import consent, notice, show, show_json

_VERBS = {
    "terminal": {"planned": "Would close", "done": "Closed", "refused": "Cannot close"},
    "process": {"planned": "Would end", "done": "Ended", "refused": "Cannot end"},
    "workspace": {"planned": "Would delete", "done": "Deleted", "refused": "Will not delete"},
    "store": {"planned": "Would empty", "done": "Emptied", "refused": "Cannot empty"},
}
_VERBS["branch"] = _VERBS["workspace"]


def clean(
    run: RunArgument = None,
    workspaces: Annotated[
        bool,
        typer.Option(
            "--workspaces", help="Also delete the run's workspaces, except any with uncommitted work."
        ),
    ] = False,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also close the agents of tasks that are not finished.")
    ] = False,
    branches: Annotated[
        bool,
        typer.Option("--branches", help="Also delete the branches that are merged, with their workspaces."),
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="Every finished run of this repository.")] = False,
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="With --all: only those that ended so long ago, as in 7d."),
    ] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Close the terminals that a run left open, and empty set-up's store. Asks first.

    Unmerged work, findings and the trace always stay, and what only a workspace holds is saved first.
    Exits with 2 if something had to be left.
    """
    folders, passed_over = _chosen(run, every, older_than)
    with contextlib.ExitStack() as locks:
        found: dict[str, Inventory] = {}
        stores = set[tuple[str, str]]() if older_than is None else None  # Newer runs use them too.
        for folder in folders:
            survey = surveyed(
                folder, workspaces=workspaces, unfinished=unfinished, branches=branches, stores=stores
            )
            try:
                found[folder.path.name] = locks.enter_context(survey)
            except SegueError as error:
                if not every:
                    raise
                passed_over[folder.path.name] = error.problem
        planned = any(item.outcome == "planned" for each in found.values() for item in each.items)
        asking = planned and not yes and sys.stdin.isatty()
        if asking:
            _list_runs(found, every, notice)
        agreed = yes or not planned or (asking and consent("Go ahead?", False))
        for inventory in found.values() if agreed else ():
            # Named first: a `clean` that is cut short leaves the next one nothing to tell of.
            for item in () if asking else inventory.to_save:
                notice(f"Saving from the workspace of {item.task}: {item.note}")
            carry_out(inventory)
    if json:
        runs = [{"run": name, "items": inventory.items} for name, inventory in found.items()]
        show_json({"runs": runs, "passed_over": passed_over} if every else runs[0])
    elif agreed or not asking:
        _list_runs(found, every, show)
    items = [item for inventory in found.values() for item in inventory.items]
    left = (f"Leaving run {name}: {why}" for name, why in passed_over.items())
    for line in (*left, *_advice(items, None if every else folders[0].path.name, agreed)):
        (notice if json else show)(line)
    if any(item.outcome == "refused" for item in items):
        raise typer.Exit(BAD_INPUT)


def _chosen(run: str | None, every: bool, older_than: str | None) -> Selection:
    if every and run is not None:
        raise SegueError(f"`--all` takes every finished run, and {run} names one.", "Give one or the other.")
    if older_than is None:
        return finished_runs(None) if every else Selection([find_run(run)], {})
    if not every:
        raise SegueError("`--older-than` narrows `--all`.", "Add `--all`.")
    if (age_ms := 0 if older_than == "0" else span_ms(older_than)) is None:
        raise SegueError(f"`--older-than {older_than}` is not an age.", "Give a unit, as in 12h, 7d or 2w.")
    return finished_runs(age_ms)


def _list_runs(found: dict[str, Inventory], headed: bool, say: Callable[[str], None]) -> None:
    for name, inventory in found.items():
        if headed and inventory.items:
            say(f"Run {name}:")
        _list(inventory.items, lambda line: say("  " * headed + line))


def _list(items: list[Item], say: Callable[[str], None]) -> None:
    for item in items:
        if item.kind == "host":
            say(f"Cannot reach {item.name}: {item.note}\nClean again once it is back.")
            continue
        task = f" of {item.task}" if item.task else ""
        host = "" if item.host == HERE else f" on {item.host}"
        note = f" ({item.note})" if item.note else ""
        say(f"{_VERBS[item.kind].get(item.outcome, 'Keeping')} {item.kind}{task}{host}: {item.name}{note}")


def _advice(items: list[Item], run: str | None, agreed: bool) -> Iterator[str]:
    seen = {(item.outcome, item.kind) for item in items if item.task}
    if not items:
        yield (
            f"Run {run} has nothing to clean." if run else "There is no finished run with anything to clean."
        )
    if not agreed:
        yield "Nothing was changed. `--yes` does it without asking."
    if run and any(outcome == "kept" for outcome, _ in seen):
        yield f"`segue resume {run}` finishes those tasks, and `segue cancel --run {run}` gives them up."
    if ("kept", "terminal") in seen:
        yield "`--unfinished` closes their agents all the same."
    if any(
        item.outcome == "refused" and (item.note or "").startswith(("it holds", "a git")) for item in items
    ):
        yield "Commit, push or remove what is left in those workspaces, and clean again."
    if ("done", "workspace") in seen:
        has_branches = any(item.kind == "branch" for item in items)
        yield f"The {'' if has_branches else 'branches, the '}findings and the trace are kept."
