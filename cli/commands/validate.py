"""`segue validate`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from ...actors.errors import SegueError
from ...actors.operations.planning.plan_file import load_plan
from ...actors.operations.planning.preview import matches_here, prompts
from ...actors.plan import advice, graph
from ...actors.plan.model import Plan
from ...actors.program_names import SUPERSET_NAMES
from ..options import Json
from ..output import show, show_json
from ..views.outline import outline


def validate(
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A TOML, YAML or JSON plan.", readable=False)],
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="With --prompt: only this task's.")
    ] = None,
    prompt: Annotated[bool, typer.Option("--prompt", help="Print what each worker would be told.")] = False,
    json: Json = False,
) -> None:
    """Check a plan, and show its waves, its longest chain and what its patterns match. Starts nothing."""
    if task is not None and not prompt:
        raise SegueError(
            f"`validate` takes one plan, and {task} is a second.", "For a prompt, add `--prompt`."
        )
    if task is not None and not plan.is_file() and Path(task).is_file():
        plan, task = Path(task), str(plan)  # As in `validate --prompt TASK PLAN`.
    loaded = _load(plan, json)
    told = prompts(loaded, task) if prompt else None
    if told is not None and not json:
        texts = [text if len(told) == 1 else f"===== {id} =====\n{text}" for id, text in told.items()]
        show("\n\n".join(texts))
        return
    waves, chain, warnings = graph.waves(loaded), graph.longest_chain(loaded), advice.warnings(loaded)
    warnings += advice.unknown_agents(loaded, has_superset=any(map(shutil.which, SUPERSET_NAMES)))
    matches = matches_here(loaded, Path.cwd())
    if json:
        tasks = [
            {"id": each.id, "agent": each.agent, "after": each.after}
            | ({"items_from": each.items_from} if each.items_from else {})
            for each in loaded.tasks
        ]
        shape = {"tasks": tasks, "waves": waves, "longest_chain": chain, "matches": matches}
        show_json({"valid": True, "name": loaded.name, **shape, "warnings": warnings, "prompts": told})
    else:
        show(outline(loaded, waves, chain, matches, warnings))


def _load(plan: Path, json: bool) -> Plan:
    try:
        return load_plan(plan)
    except SegueError as error:
        if json:
            show_json({"valid": False, "error": str(error)})
        raise
