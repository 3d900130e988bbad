"""`segue init`."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ...actors.agents.programs import PROGRAMS
from ...actors.errors import SegueError
from ...actors.git.user_checkout import find_checkout
from ...actors.operations.planning.new_files import create, require_toml
from ...actors.operations.planning.project_commands import guess_commands
from ...actors.operations.planning.shared_setup import with_sharing
from ...actors.operations.run.preflight import find_superset
from ...actors.plan.schema import json_schema
from ...actors.plan.starter import starter_plan
from ..options import Json
from ..output import notice, show, show_json

_SKILLED = [program for program in PROGRAMS.values() if program.skills_folder]
_TITLES = " and ".join(program.title for program in _SKILLED)
SKILL_FILES = tuple(dict.fromkeys(f"{program.skills_folder}/segue/SKILL.md" for program in _SKILLED))


def init(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Default: plan.toml.", show_default=False)
    ] = None,
    skill: Annotated[
        bool,
        typer.Option(
            "--skill",
            help=f"Install the skill that teaches {_TITLES} to use segue. "
            "A plan is then written only if FILE is given.",
        ),
    ] = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="Only print the JSON Schema of a plan, for editors.")
    ] = False,
    json: Json = False,
) -> None:
    """Write a commented starter plan, with this repository's set-up and test command. Never overwrites."""
    if schema:
        if skill or file is not None:
            raise SegueError("`--schema` only prints.", "Save it with `segue init --schema > FILE`.")
        show_json(json_schema())
        return
    root, say = _root(), notice if json else show
    written: list[Path] = []
    if file is not None or not skill:
        file = file or Path("plan.toml")
        require_toml(file)
        setup, tests = guess_commands(root)
        entries = with_sharing(root, setup)
        starter = starter_plan(root.name, tests, entries, agents_ask=find_superset()[0] is None)
        if not create(file, starter.encode(errors="replace")):
            raise SegueError(f"{file} exists already.", "Name another file: `segue init FILE`.")
        written.append(file)
        say(f"Wrote {file}, with " + (f"`{tests}` as its check." if tests else "no check: add your tests."))
        if setup:
            say(f"Each workspace is set up with `{' && '.join(setup)}`.")
        word = shlex.quote(str(file))
        say(f"Describe your tasks in it. Then: `segue doctor {word}` and `segue run {word}`.")
    text = files("segue.cli").joinpath("data/SKILL.md").read_bytes()
    for path in (root / name for name in SKILL_FILES if skill):
        if create(path, text):
            written.append(path)
            say(f"Wrote {path}.")
        else:
            say(f"Left {path} as it is. To get today's version, remove it first.")
    if json:
        show_json({"written": [str(path.absolute()) for path in written]})


def _root() -> Path:
    try:
        return find_checkout(Path.cwd()).root
    except SegueError:
        return Path.cwd()
