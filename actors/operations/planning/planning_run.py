"""`segue plan` as a run: one read-only task, whose findings are a plan."""

import itertools
import json
import os
import shutil
from pathlib import Path
from typing import Any, cast

import tomlkit
from msgspec.structs import replace

from ...agents.programs import PROGRAMS
from ...errors import SegueError
from ...git.user_checkout import Checkout, pin_base
from ...hosts.matching import local_agents
from ...plan.document import read_document
from ...plan.foreign import refuse_foreign
from ...plan.guide import PLAN_GUIDE
from ...plan.limits import FILE_BYTES_MAX
from ...plan.model import THIS_MACHINE, Plan
from ...plan.parse import parse_plan
from ...plan.problems import Problems
from ...protocol.values import HostNeed
from ...store.folder import RunFolder, write_durably
from ...store.runs import runs_here
from ...store.trace_file import TraceReader
from .new_files import create
from .project_commands import guess_commands

Settings = dict[str, Any]
"""Top-level keys of a plan, as they are written."""

_KEPT = ("backend", "base", "project", "remote", "notify", "defaults", "agents", "permissions", "hosts")
_PLANNERS_OWN = ("agent", "model", "effort", "fallback", "timeout", "attempts")
_HANDED_OVER = "handed-over"
_OBJECTIVE = """\
Study this repository, and write a segue plan for the goal below. Do none of the work yourself.
Your findings file must hold the plan in TOML and nothing else, not even a Markdown fence. \
Leave out agents, permissions and the backend: the user sets those.
{tests}
Try the set-up and every check before you write them down, in a copy, so that this workspace stays as it is: \
`git clone -q . "$(mktemp -d)"`. A check may fail there only because the work is not done yet.
The user reads your report beside the plan. Say under checks what you tried and what you could not, and \
under handoff what you assumed and what they should decide or know before they run it.

The goal:
{goal}"""


def settings_of(
    source: Path | None, agent: str | None, backend: str | None, more: tuple[str, ...] = ()
) -> Settings:
    """What both the planner and its plan run with. `source` needs no tasks. `more` are further keys."""
    document = {} if source is None else _document(source)
    settings: Settings = {key: document[key] for key in (*_KEPT, *more) if document.get(key) is not None}
    defaults = settings.setdefault("defaults", {})
    if not isinstance(defaults, dict):
        raise SegueError(f"`defaults` in {source} is not a table.", f"`segue validate {source}` says more.")
    if backend is not None:
        settings["backend"] = backend
    own: Settings = settings["agents"] if isinstance(settings.get("agents"), dict) else {}
    installed = (name for name, program in PROGRAMS.items() if shutil.which(program.executable))
    if (
        chosen := agent
        or cast("Settings", defaults).get("agent")
        or next(itertools.chain(own, installed), None)
    ):
        defaults["agent"] = chosen
    return settings


def _document(source: Path) -> Settings:
    try:
        with open(os.path.expanduser(source), "rb") as file:
            data = file.read(FILE_BYTES_MAX + 1)
    except OSError as error:
        raise SegueError(f"Cannot read {source}: {error.strerror}.", "Give `--from` a plan's file.") from None
    refuse_foreign(data, str(source))
    document = read_document(data, str(source), Problems(str(source)))
    if not isinstance(document, dict):
        raise SegueError(f"{source} is not a plan.", f"`segue validate {source}` says more.")
    return cast("Settings", document)


def planning_plan(goal: str, settings: Settings, checkout: Checkout) -> Plan:
    if not goal.strip():
        raise SegueError("The goal is empty.", 'Say what you want done: segue plan "Add an orders API".')
    setup, command = guess_commands(checkout.root)
    tests = f"Its tests seem to run with `{command}`." if command else "Find out how its tests are run."
    if setup:
        tests += f" A fresh checkout seems to need `{' && '.join(setup)}`."
    document = settings | {
        "name": "plan",
        "defaults": {key: value for key, value in settings["defaults"].items() if key in _PLANNERS_OWN},
        "tasks": [{"id": "plan", "objective": "Plan.", "read_only": True}],
    }
    plan = parse_plan(json.dumps(document, default=str).encode(), "the planner's settings")
    objective = _OBJECTIVE.format(tests=tests, goal=goal.strip().encode(errors="replace").decode())
    # The guide is a section of its own, so that a prompt has room for both.
    return replace(
        plan, context=PLAN_GUIDE, tasks=(replace(plan.tasks[0], objective=objective, planning=True),)
    )


def with_everyday(settings: Settings, planner: Plan, backend: str) -> Settings:
    """Unless the user has rules of their own, or the agents would not ask and the plan be refused."""
    if "permissions" in settings or backend != "local":
        return settings
    try:
        local_agents(
            HostNeed(THIS_MACHINE, agents=tuple(planner.tasks[0].agents)), planner.agents, guarded=True
        )
    except SegueError:
        return settings
    return settings | {"permissions": {"everyday": True}}


def earlier_run(plan: Plan, checkout: Checkout) -> RunFolder | None:
    """One for the same goal and commit that was left before its plan could be saved."""
    base = pin_base(checkout, plan.base)
    for folder, _, environment in runs_here(checkout.root):
        if (
            environment.base == base
            and environment.plan_path is None
            and not (folder.path / _HANDED_OVER).exists()
        ):
            reader = TraceReader(folder.trace)
            if reader.header.plan == plan and reader.fold().overview.ending in (None, "completed"):
                return folder
    return None


def with_settings(text: str, settings: Settings) -> str:
    """The planner's TOML with the user's settings, which win. Its comments and its other defaults stay."""
    try:
        plan: Any = tomlkit.parse(text)
    except ValueError:
        return text  # Loading it will say what is wrong.
    for key, value in _without_nulls(settings).items():
        if key == "defaults" and key in plan:
            plan[key].update(value)
        elif value != {}:
            plan[key] = value
    return plan.as_string()


def _without_nulls(table: Settings) -> Settings:
    return {
        key: _without_nulls(cast("Settings", value)) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }


def save(text: str, wanted: Path, folder: RunFolder) -> Path:
    """Under the first free name: plan.toml, plan-2.toml, and so on."""
    others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    path = next(path for path in itertools.chain([wanted], others) if create(path, text.encode()))
    write_durably(folder.path / _HANDED_OVER, b"")
    return path
