"""`segue clean`."""

import sys
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from ...actors.operations.clean.cleanup import carry_out, surveyed
from ...actors.operations.clean.inventory import HERE, Item
from ...actors.store.runs import find_run
from ..exits import BAD_INPUT
from ..options import Json, RunArgument, Yes
from ..output import consent, notice, show, show_json

_VERBS = {
    "planned": {
        "terminal": "Would close",
        "process": "Would end",
        "workspace": "Would delete",
        "store": "Would empty",
    },
    "done": {"terminal": "Closed", "process": "Ended", "workspace": "Deleted", "store": "Emptied"},
    "refused": {
        "terminal": "Cannot close",
        "process": "Cannot end",
        "workspace": "Will not delete",
        "store": "Cannot empty",
    },
    "kept": {"terminal": "Keeping", "process": "Keeping", "workspace": "Keeping"},
}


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
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Close the terminals that a run left open, and empty set-up's store. Asks first.

    Branches, findings and the trace always stay, and what only a workspace holds is saved first.
    Exits with 2 if something had to be left.
    """
    folder = find_run(run)
    with surveyed(folder, workspaces=workspaces, unfinished=unfinished) as inventory:
        items = inventory.items
        planned = any(item.outcome == "planned" for item in items)
        asking = planned and not yes and sys.stdin.isatty()
        if asking:
            _list(items, notice)
        agreed = yes or not planned or (asking and consent("Go ahead?", False))
        if agreed:
            # Named first: a `clean` that is cut short leaves the next one nothing to tell of.
            for item in () if asking else inventory.to_save:
                notice(f"Saving from the workspace of {item.task}: {item.note}")
            carry_out(inventory)
    if json:
        show_json({"run": folder.path.name, "items": items})
    elif agreed or not asking:
        _list(items, show)
    for line in _advice(items, folder.path.name, agreed):
        (notice if json else show)(line)
    if any(item.outcome == "refused" for item in items):
        raise typer.Exit(BAD_INPUT)


def _list(items: list[Item], say: Callable[[str], None]) -> None:
    for item in items:
        if item.kind == "host":
            say(f"Cannot reach {item.name}: {item.note}\nClean again once it is back.")
            continue
        task = f" of {item.task}" if item.task else ""
        host = "" if item.host == HERE else f" on {item.host}"
        note = f" ({item.note})" if item.note else ""
        say(f"{_VERBS[item.outcome][item.kind]} {item.kind}{task}{host}: {item.name}{note}")


def _advice(items: list[Item], run: str, agreed: bool) -> Iterator[str]:
    seen = {(item.outcome, item.kind) for item in items if item.task}
    if not items:
        yield f"Run {run} has nothing to clean."
    if not agreed:
        yield "Nothing was changed. `--yes` does it without asking."
    if any(outcome == "kept" for outcome, _ in seen):
        yield f"`segue resume {run}` finishes those tasks, and `segue cancel --run {run}` gives them up."
    if ("kept", "terminal") in seen:
        yield "`--unfinished` closes their agents all the same."
    if any(
        item.outcome == "refused" and (item.note or "").startswith(("it holds", "a git")) for item in items
    ):
        yield "Commit, push or remove what is left in those workspaces, and clean again."
    if ("done", "workspace") in seen:
        yield "The branches, the findings and the trace are kept."
